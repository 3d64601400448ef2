// SPDX-License-Identifier: GPL-2.0
/* Records that no module wrote. The file's checksum is the tool's, so it is no help here. */
#include "../common/chance.h"
#include "../common/dumps.h"
#include "../common/fixtures.h"

static struct dump take_furnished(struct sqsq *queue)
{
	furnish(queue);
	return evacuate(NULL);
}

static bool no_queue_exists(void)
{
	return must(sqsq_list(NULL, &(struct sqsq_queue_info){}, 1)) == 0;
}

#define ASSERT_DAMAGED(field, value) do {			\
	typeof(field) sound = (field);				\
								\
	(field) = (value);					\
	ASSERT_EQ(-SQSQ_E_DAMAGED, try_restore_copy(dump));	\
	(field) = sound;					\
} while (0)

/* The dlq's name sorts first, so its dead letter is the first message. */
TEST_F(fifo, one_spoilt_field_refuses_all)
{
	struct dump dump = take_furnished(self->queue);
	struct sqsq_dump_start *start = record_in(dump, SQSQ_DUMP_START);
	struct sqsq_dump_queue *queue = record_in(dump, SQSQ_DUMP_QUEUE);
	struct sqsq_dump_group *group = record_in(dump, SQSQ_DUMP_GROUP);
	struct sqsq_dump_message *message = record_in(dump, SQSQ_DUMP_MESSAGE);
	struct sqsq_dump_history *history = (void *)(message + 1);
	struct sqsq_dump_origin *origin = (void *)(history + 1);
	struct sqsq_dump_queue *second = end_of_record(message);
	struct sqsq_dump_dedup_id *id = record_in(dump, SQSQ_DUMP_DEDUP) + sizeof(start->head);

	ASSERT_DAMAGED(start->queues, 0);
	ASSERT_DAMAGED(start->messages, 0);
	ASSERT_DAMAGED(queue->name[0], '/');
	ASSERT_DAMAGED(queue->name[0], 'z');
	ASSERT_DAMAGED(queue->id, 0);
	ASSERT_DAMAGED(second->id, queue->id);
	ASSERT_DAMAGED(second->dlq[strlen(PREFIX "-dlq")], '\0');
	ASSERT_DAMAGED(queue->uid, ~0U);
	ASSERT_DAMAGED(queue->last_sequence, ~0ULL);
	ASSERT_DAMAGED(queue->other_scope, htole64(1));
	ASSERT_DAMAGED(queue->settings[offsetof(struct sqsq_settings, mode) / 8], htole64(0777));
	ASSERT_DAMAGED(group->name_len, 0);
	ASSERT_DAMAGED(*(char *)(group + 1), ' ');
	ASSERT_DAMAGED(group->known_from, ~0ULL);
	ASSERT_DAMAGED(message->head.size, 0);
	ASSERT_DAMAGED(message->head.type, htole32(SQSQ_DUMP_END + 1));
	ASSERT_DAMAGED(message->sequence, htole64(2));
	ASSERT_DAMAGED(message->age, ~0ULL);
	ASSERT_DAMAGED(message->body_len, ~0U);
	ASSERT_DAMAGED(message->state, SQSQ_DUMP_LEAVING + 1);
	ASSERT_DAMAGED(history->flags, 0);
	ASSERT_DAMAGED(history->delay_ns, htole64(1));
	ASSERT_DAMAGED(origin->source[0], queue->id);
	ASSERT_DAMAGED(id->age, ~0ULL);
	start->version = htole32(SQSQ_DUMP_VERSION + 1);
	ASSERT_EQ(-SQSQ_E_VERSION, try_restore_copy(dump));
	start->version = htole32(SQSQ_DUMP_VERSION);
	ASSERT_TRUE(no_queue_exists());
	ASSERT_EQ(0, try_restore_copy(dump));
}

TEST_F(standard, two_messages_with_one_sequence_number_are_refused)
{
	struct sqsq_dump_message *first;
	struct dump dump;

	put(self->queue, "a1 b1");
	dump = evacuate(NULL);
	first = record_in(dump, SQSQ_DUMP_MESSAGE);
	ASSERT_DAMAGED(first->sequence, htole64(3 - le64toh(first->sequence)));
	ASSERT_EQ(0, try_restore_copy(dump));
}

LARGE_TEST(both, a_dump_that_is_cut_short_anywhere_is_refused)
{
	struct dump dump = take_furnished(self->queue);

	for (size_t len = 0; len < dump.len; len += 8 * (1 + 10 / scaled(50))) {
		ASSERT_EQ(-SQSQ_E_DAMAGED, try_restore_copy((struct dump){ dump.bytes, len }));
	}
	ASSERT_TRUE(no_queue_exists());
}

static void spoil(struct dump dump)
{
	size_t width = 1 << any_below(4), at = any_below(dump.len / width) * width;
	uint64_t value = once_in(2) ? any_below(6) : once_in(2) ? any_magnitude(63) : ~0ULL;

	if (once_in(3))
		dump.bytes[at] ^= (char)(1 << any_below(8));
	else if (once_in(4))
		memmove(dump.bytes + at, dump.bytes + any_below(dump.len / width) * width, width);
	else
		memcpy(dump.bytes + at, &value, width);
}

/* Returns whether there was a queue. Any answer will do: the kernel's own checks judge. */
static bool use_up_a_queue(void)
{
	struct sqsq_redrive_result results[16];
	struct sqsq_message messages[16];
	struct sqsq_queue_info info;
	struct sqsq *queue;
	int count;

	if (!must(sqsq_list(NULL, &info, 1)))
		return false;
	queue = open_with(info.name, 0, NULL);
	sqsq_redrive(queue, NULL, NULL, 0, results, ARRAY_SIZE(results));
	sqsq_control(queue, SQSQ_CONTROL_RESUME, by_group("b"));
	sqsq_control(queue, SQSQ_CONTROL_RETRY, NULL);
	count = sqsq_receive(queue, messages, ARRAY_SIZE(messages),
			     OPTIONS(.flags = SQSQ_WAIT_GIVEN));
	while (count-- > 0)
		(count % 2 ? sqsq_delete : sqsq_reject)(queue, &messages[count].handle);
	must(sqsq_destroy(queue));
	sqsq_close(queue);
	return true;
}

TEST_F_TIMEOUT(both, spoilt_records_are_refused_or_make_queues_that_work, 3600)
{
	struct dump sound = take_furnished(self->queue), dump = { zeroed(1, sound.len), sound.len };
	unsigned int rounds = is_long_form() ? scaled(100000) : 60 + scaled(1000);
	unsigned int accepted = 0, refused = 0;

	seed_chance();
	while (accepted + refused < rounds || !accepted || !refused) {
		int result;

		memcpy(dump.bytes, sound.bytes, sound.len);
		do
			spoil(dump);
		while (once_in(2));
		result = try_restore_copy(dump);
		if (result) {
			ASSERT_TRUE(result == -SQSQ_E_DAMAGED || result == -SQSQ_E_VERSION);
			ASSERT_TRUE(no_queue_exists());
			refused++;
			continue;
		}
		/* What was accepted must survive the next reboot too. */
		if (once_in(4)) {
			struct dump again = evacuate(NULL);

			restore(again);
			free(again.bytes);
		}
		while (use_up_a_queue())
			;
		accepted++;
	}
}

TEST_HARNESS_MAIN
