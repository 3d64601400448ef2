/* SIGINT, SIGTERM and SIGHUP, for the commands that have something to settle before they end. */
#ifndef STOP_H
#define STOP_H

#include <signal.h>

/* The last such signal or 0, and how many have come. */
extern volatile sig_atomic_t stop_signal, stop_signal_count;

/* From the first signal on, no call waits on the descriptor @queue_fd. */
void catch_stop_signals(int queue_fd);
/* Returns once the descriptor is readable or a signal has come, even one before the call. */
void wait_for_input_or_stop(int fd);
/* If a signal has come, dies of it, so that the shell sees it. */
void obey_stop_signal(void);

#endif
