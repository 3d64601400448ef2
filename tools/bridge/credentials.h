/* SPDX-License-Identifier: GPL-2.0 */
/* The keys that sign requests: where they come from, and when they are read again. */
#ifndef CREDENTIALS_H
#define CREDENTIALS_H

#include <stdbool.h>

struct credentials {
	char *key_id, *secret;
	char *token;		/* or NULL */
};

/* Exits if there is no source of credentials. */
void start_credentials(void);
/* Reads the credentials again if that is due. If it takes a while, the bridge is woken later. */
bool credentials_are_ready(void);
/* Returns the latest credentials. credentials_are_ready() must have returned true before. */
const struct credentials *current_credentials(void);
/* Call this when the server refuses them. They are read again before the next batch or retry. */
void expire_credentials(void);

#endif /* CREDENTIALS_H */
