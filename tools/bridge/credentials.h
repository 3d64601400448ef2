/* SPDX-License-Identifier: GPL-2.0 */
/* The keys that sign requests: where they come from, and when they are read again. */
#ifndef CREDENTIALS_H
#define CREDENTIALS_H

#include <stdbool.h>

struct credentials {
	char *key_id, *secret;
	char *token;		/* or NULL */
};

/* Exits if there is no source of them. */
void start_credentials(void);
/* If they are due, this reads them again, or starts to and wakes the bridge later. */
bool credentials_are_ready(void);
/* The last that were read. Only for after credentials_are_ready() has once been true. */
const struct credentials *current_credentials(void);
/* The server has refused them, so they are read again before the next batch or retry. */
void expire_credentials(void);

#endif /* CREDENTIALS_H */
