/* SPDX-License-Identifier: GPL-2.0 */
/* Verifying AWS Signature Version 4, as it is sent in an Authorization header. */
#ifndef SIGNATURE_H
#define SIGNATURE_H

#include <stddef.h>
#include <time.h>

#include "gateway/base/fault.h"
#include "gateway/base/options.h"
#include "head.h"
#include "key.h"

#define DATE_LEN	8
#define SERVICE_MAX	32

/* What a request says of its signature. The pointers are into its head. */
struct claim {
	bool present;
	bool complete;			/* it has every part, though they may be wrong */
	const char *key_id;
	size_t key_id_len;
	char date[DATE_LEN + 1];
	char region[REGION_MAX + 1];	/* these two are "" unless the credential is well formed */
	char service[SERVICE_MAX + 1];
	const char *time;
	const char *signed_headers;
	size_t signed_headers_len;
	const char *signature;
};

/* @key must stay valid from now on. */
void signature_init(const struct key *key);
/* Fills in a zeroed @claim. It only parses, and checks nothing. */
void read_claim(struct claim *claim, const struct head *head);
/* Checks all that can be checked before the body has arrived. */
bool check_claim(struct fault *fault, const struct claim *claim, bool has_target, time_t now);
bool verify_claim(struct fault *fault, const struct claim *claim, const struct head *head,
		  const char *body, size_t len);

#endif /* SIGNATURE_H */
