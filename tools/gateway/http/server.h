/* SPDX-License-Identifier: GPL-2.0 */
/* The HTTP server. */
#ifndef SERVER_H
#define SERVER_H

/* Serves the @listener's connections from the loop, or ends the program. */
void start_server(int listener, unsigned int max_connections);
/* Answers the long polls, and sends what can be sent without waiting. */
void stop_server(void);

#endif /* SERVER_H */
