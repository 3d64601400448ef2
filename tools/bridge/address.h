/* SPDX-License-Identifier: GPL-2.0 */
/* What a queue's URL says about where requests go and how they are signed. */
#ifndef ADDRESS_H
#define ADDRESS_H

#include <stdbool.h>

#include "common/command.h"

struct address {
	const char *queue_url;
	char *endpoint, *region;
	bool fifo;
};

/* @region may be NULL. A bad @region or @url is reported as a usage error of @call. */
struct address parse_address(const struct invocation *call, const char *url, const char *region);

#endif /* ADDRESS_H */
