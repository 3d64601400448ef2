/* SPDX-License-Identifier: GPL-2.0 */
/* What owners and operators do to a queue. Each takes the lock itself, unless it says otherwise. */
#ifndef SQSQ_ADMIN_H
#define SQSQ_ADMIN_H

#include "core/queue.h"

/* A change of settings that has been checked as far as it can be without the queue. */
struct sqsq_change {
	struct sqsq_settings *values;	/* with every field that counts in ->given */
	kgid_t gid;
	struct sqsq_queue *dlq;		/* a reference, or NULL */
};

/* settings.c. The last four need the lock. */
void sqsq_settings_init(struct sqsq_queue *q);
int sqsq_settings_check(struct sqsq_settings *values, bool fifo);
int sqsq_settings_change(struct sqsq_queue *q, const struct sqsq_change *change,
			 bool keep_messages);
int sqsq_settings_apply(struct sqsq_queue *q, const struct sqsq_change *change);
bool sqsq_settings_restore(struct sqsq_queue *q, const struct sqsq_settings *values);
bool sqsq_settings_match(const struct sqsq_queue *q, const struct sqsq_change *change);
void sqsq_settings_read(const struct sqsq_queue *q, struct sqsq_settings *values);

/* A queue's tags. They never change once they are made. */
struct sqsq_tags {
	refcount_t references;
	u32 count;
	u32 len;
	char pairs[];
};

/* Strings back to back, each with its NUL. */
struct sqsq_strings {
	const char *next, *end;
};

/* tags.c. The last needs the lock. */
size_t sqsq_tag_size(const char *key);
struct sqsq_tags *sqsq_tags_merge(const struct sqsq_tags *old, struct sqsq_strings remove,
				  struct sqsq_strings set);
int sqsq_tags_change(struct sqsq_queue *q, struct sqsq_strings remove, struct sqsq_strings set);
int sqsq_tags_get(struct sqsq_queue *q, struct sqsq_tags **tags);
void sqsq_tags_put(struct sqsq_tags *tags);
void sqsq_tags_replace(struct sqsq_queue *q, struct sqsq_tags *tags);

/* stat.c. The first needs the lock, and a plain spin_lock() is enough for it. */
void sqsq_queue_read_info(struct sqsq_queue *q, struct sqsq_queue_info *info);
int sqsq_queue_stat(struct sqsq_queue *q, struct sqsq_stat *stat);
int sqsq_list_groups(struct sqsq_client *client, u32 flags, struct sqsq_group_info *infos,
		     unsigned int max);

/* control.c */
int sqsq_control(struct sqsq_queue *q, enum sqsq_action action, const struct sqsq_selector *select);

/* Belongs to one call. */
struct sqsq_redrive {
	struct sqsq_client *client;	/* of the dlq */
	const struct sqsq_selector *select;
	u32 flags;
	bool as_new;			/* to a named queue, rather than back to each source */
	u64 target_id;			/* the queue that the next message is bound for */
	struct sqsq_queue *target;	/* a reference to that, or NULL */
	int target_error;		/* why it is NULL */
};

/* redrive.c */
int sqsq_redrive_one(struct sqsq_redrive *redrive, struct sqsq_redrive_result *result);

#endif
