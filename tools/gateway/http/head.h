/* SPDX-License-Identifier: GPL-2.0 */
/* What comes before the body of an HTTP request. */
#ifndef HEAD_H
#define HEAD_H

#include <stdbool.h>
#include <string.h>
#include <strings.h>

#define HEADERS_MAX 64

struct header {
	const char *name;
	size_t name_len;
	const char *value;
};

struct head {
	const char *method;
	const char *path;
	const char *query;	/* as it came; "" for none */
	unsigned int count;	/* headers past HEADERS_MAX are counted but not stored */
	struct header headers[HEADERS_MAX];
};

static inline void add_header(struct head *head, const char *name, const char *value)
{
	if (head->count < HEADERS_MAX)
		head->headers[head->count] = (struct header){ name, strlen(name), value };
	head->count++;
}

static inline bool is_named(const struct header *header, const char *name, size_t len)
{
	return header->name_len == len && strncasecmp(header->name, name, len) == 0;
}

/* Returns the value of the first header of that name, or NULL. */
static inline const char *find_header(const struct head *head, const char *name)
{
	for (unsigned int i = 0; i < head->count && i < HEADERS_MAX; i++)
		if (is_named(&head->headers[i], name, strlen(name)))
			return head->headers[i].value;
	return NULL;
}

#endif /* HEAD_H */
