/* SPDX-License-Identifier: GPL-2.0 */
/*
 * sqsq-demo plays the producers and consumers that are too busy for a shell
 * script. A role only reports what happened, and its scene judges that.
 */
#ifndef DEMO_H
#define DEMO_H

#include <sqsq.h>
#include <stdbool.h>

#include "common/json/write.h"

/* The roles. Each writes its findings as the members of an object. */
void run_ledger(const char *queue_name, struct buffer *findings);
void run_pipeline(const char *queue_names, struct buffer *findings);
void send_readings(const char *queue_name, struct buffer *findings);
void ingest_readings(const char *queue_name, struct buffer *findings);

/* Passes @result on, unless it is an error: that ends the program. */
int must(int result);

struct text_message {
	char group[32], dedup_id[32], body[32];
};

/* Sends @count messages, calling @compose for each in turn. An empty dedup id is none. */
void produce(const char *queue_name, unsigned int count,
	     void (*compose)(unsigned int index, struct text_message *message));

/*
 * Receives with @flags until the queue is empty and *@more_to_come, if given,
 * is false. Deletes the messages for which @handle returns true.
 */
void consume(const char *queue_name, unsigned int flags, const _Atomic bool *more_to_come,
	     bool (*handle)(const struct sqsq_message *message));

#endif /* DEMO_H */
