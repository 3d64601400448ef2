/* SPDX-License-Identifier: GPL-2.0 */
/* What the suites that save to disk need: a folder, a keeper, and a clock that skips waits. */
#ifndef DISK_H
#define DISK_H

#include "channel.h"

/* From --disk, or NULL. */
extern const char *disk_folder;

/* Returns false, having reported the row as skipped, if the contender cannot be on disk here. */
bool disk_is_usable(const struct contender *contender);
char *disk_make_folder(void);
/* Frees the name too. NULL is harmless. */
void disk_remove_folder(char *folder);
/* Returns once all that the channel has taken is on disk. */
void disk_flush(struct channel *channel);
void disk_drop_caches(void);

/* Returns once it has restored the queues. */
pid_t keeper_start(const char *folder);
void keeper_stop(pid_t pid);

/* The time that the CPUs have not been idle, to about 10 ms. */
uint64_t busy_ns(void);

#endif /* DISK_H */
