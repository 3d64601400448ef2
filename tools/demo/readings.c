// SPDX-License-Identifier: GPL-2.0
/* A fleet of sensors, one group each, and a consumer that chokes on a garbled reading. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "demo.h"

static struct {
	unsigned int others_meanwhile;	/* readings stored while the garbled one blocked */
	unsigned int deliveries;	/* of the garbled one */
	char group[SQSQ_LABEL_SIZE];	/* its group, once it has been seen */
	uint64_t first_received_ns;
	uint64_t next_received_ns;	/* of the next reading of that group */
	bool next_after_gap;
} poison;

static void compose_reading(unsigned int index, struct text_message *message)
{
	snprintf(message->group, sizeof(message->group), "sensor-%u", index + 1);
	snprintf(message->body, sizeof(message->body), "%u", index % 40);
}

void send_readings(const char *queue_name, struct buffer *findings)
{
	const unsigned int sensors = 200000;

	produce(queue_name, sensors, compose_reading);
	put_number(findings, "sensors", sensors);
}

static bool store_reading(const struct sqsq_message *message)
{
	char *end;

	strtol(message->body, &end, 10);
	if (*end) {
		snprintf(poison.group, sizeof(poison.group), "%s", message->group);
		poison.deliveries = message->receive_count;
		poison.first_received_ns = message->first_received_ns;
		return false;
	}
	if (poison.next_received_ns)
		return true;
	if (!strcmp(message->group, poison.group)) {
		poison.next_received_ns = message->first_received_ns;
		poison.next_after_gap = message->flags & SQSQ_MSG_AFTER_GAP;
	} else {
		poison.others_meanwhile++;
	}
	return true;
}

void ingest_readings(const char *queue_name, struct buffer *findings)
{
	uint64_t blocked_ns;

	/* A batch has one message of each group, so a failure affects no other message in it. */
	consume(queue_name, SQSQ_ONE_PER_GROUP, NULL, store_reading);
	blocked_ns = poison.next_received_ns - poison.first_received_ns;
	put_number(findings, "deliveries", poison.deliveries);
	put_number(findings, "others_meanwhile", poison.others_meanwhile);
	put_number(findings, "blocked_ms", blocked_ns / SQSQ_MSEC);
	put_boolean(findings, "after_gap", poison.next_after_gap);
}
