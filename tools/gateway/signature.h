/* SPDX-License-Identifier: GPL-2.0 */
/* Verifying AWS Signature Version 4, as it is sent in an Authorization header. */
#ifndef SIGNATURE_H
#define SIGNATURE_H

#include <stddef.h>
#include <time.h>

#include "fault.h"
#include "head.h"
#include "key.h"
#include "options.h"

/* What a request says of its signature. The pointers are into its head. */
struct claim {
	const char *time;
	char region[REGION_MAX + 1];
	const char *signed_headers;
	size_t signed_headers_len;
	const char *signature;
};

/* @key must stay. */
void signature_init(const struct key *key);
/* Checks all that can be checked before the body has arrived. */
bool read_claim(struct fault *fault, struct claim *claim, const struct head *head, time_t now);
bool verify_claim(struct fault *fault, const struct claim *claim, const struct head *head,
		  const char *body, size_t len);

#endif /* SIGNATURE_H */
