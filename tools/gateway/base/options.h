/* SPDX-License-Identifier: GPL-2.0 */
/* What the command line sets. Constant once the server has started. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include <stdbool.h>

#define REGION_MAX	32
#define ACCOUNT_LEN	12
#define DEFAULT_REGION	"us-east-1"

struct options {
	const char *listen;
	const char *region;		/* or NULL for the one that a request is signed for */
	const char *account;
	const char *key_file;		/* or NULL for the usual place */
	unsigned int mode;		/* of the queues that the gateway creates */
	unsigned int timeout;		/* seconds for a request to arrive, or a reply to leave */
	unsigned int max_connections;
	bool https;			/* a TLS proxy stands in front */
	bool emulator;
	bool setup_only;
};

extern struct options options;

void parse_options(int argc, char **argv);

#endif /* OPTIONS_H */
