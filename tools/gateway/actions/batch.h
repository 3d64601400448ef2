/* SPDX-License-Identifier: GPL-2.0 */
/* What the three batch actions share. A single call is handled as a batch of one. */
#ifndef BATCH_H
#define BATCH_H

#include "request.h"

struct entry {
	const char *id;
	const struct json *input;
	struct fault fault;
};

/* Returns how many entries the request has, or 0 if it has failed. */
unsigned int read_entries(struct request *request, struct entry entries[BATCH_MAX]);
/* Makes the request itself into an entry. */
void single_entry(struct request *request, struct entry *entry);
/* If the entry has a fault, this fails the whole request with it. Returns true otherwise. */
bool stands_or_falls_with(struct request *request, const struct entry *entry);
/* A member of the wrong type fails the whole request. Returns false if the request has failed. */
bool are_well_formed(struct request *request, const struct entry *entries, unsigned int count);

/* Writes Successful and Failed. @put_result, unless NULL, adds to the entry at @index. */
void put_entries(struct request *request, const struct entry *entries, unsigned int count,
		 void (*put_result)(struct request *request, void *results, unsigned int index),
		 void *results);

#endif /* BATCH_H */
