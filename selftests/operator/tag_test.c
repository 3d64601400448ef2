// SPDX-License-Identifier: GPL-2.0
/* A queue's tags. */
#include "../common/fixtures.h"

#define try_change(queue, ...) \
	sqsq_change_tags(queue, (struct sqsq_tag[]){ __VA_ARGS__ }, \
			 sizeof((struct sqsq_tag[]){ __VA_ARGS__ }) / sizeof(struct sqsq_tag))

static int try_raw(struct sqsq *queue, const char *pairs, size_t len)
{
	struct request *request = new_request(SQSQ_IOC_TAG);

	request->tag.set = (uintptr_t)pairs;
	request->tag.set_len = len;
	return submit(queue, request);
}

TEST_F(standard, one_call_removes_and_then_sets_and_they_read_in_order)
{
	ASSERT_STREQ("", tags_of(self->queue));
	must(try_change(self->queue, { "b", "1" }, { "a", "" }, { "c", "3" }, { "B", "4" }));
	ASSERT_STREQ("B=4 a= b=1 c=3", tags_of(self->queue));
	must(try_change(self->queue, { "b", "2" }, { "b", NULL }, { "c", NULL }, { "x", NULL }));
	ASSERT_STREQ("B=4 a= b=2", tags_of(self->queue));
	must(sqsq_purge(self->queue));
	ASSERT_STREQ("B=4 a= b=2", tags_of(reopen(self->queue, SQSQ_WRITE)));
}

TEST_F(standard, the_largest_tags_fit_and_one_more_changes_nothing)
{
	struct sqsq_tag changes[SQSQ_TAGS_MAX], *tags;

	for (int i = 0; i < SQSQ_TAGS_MAX; i++)
		changes[i] = (struct sqsq_tag){ text("%0*d", SQSQ_TAG_KEY_MAX, i),
						text("%0*d", SQSQ_TAG_VALUE_MAX, i) };
	must(sqsq_change_tags(self->queue, changes, SQSQ_TAGS_MAX));
	ASSERT_REFUSED(self->queue, SQSQ_E_TAGS,
		       try_change(self->queue, { changes[0].key, "new" }, { "more", "" }));
	ASSERT_EQ(SQSQ_TAGS_MAX, sqsq_get_tags(self->queue, &tags));
	for (int i = 0; i < SQSQ_TAGS_MAX; i++) {
		ASSERT_STREQ(changes[i].key, tags[i].key);
		ASSERT_STREQ(changes[i].value, tags[i].value);
	}
	free(tags);
	ASSERT_EQ(0, try_change(self->queue, { "more", "" }, { changes[0].key, NULL }));
}

TEST_F(standard, a_malformed_tag_is_refused)
{
	char *key = repeated('k', SQSQ_TAG_KEY_MAX + 2);
	char *value = repeated('v', SQSQ_TAG_VALUE_MAX + 3);

	key[SQSQ_TAG_KEY_MAX + 1] = '\0';
	value[1] = '\0';
	ASSERT_FAILS(SQSQ_E_TAG, try_raw(self->queue, key, SQSQ_TAG_KEY_MAX + 3));
	ASSERT_FAILS(SQSQ_E_TAG, try_raw(self->queue, value, SQSQ_TAG_VALUE_MAX + 4));
	ASSERT_FAILS(SQSQ_E_TAG, try_raw(self->queue, "a\0b\0\0value", 11));
	ASSERT_FAILS(SQSQ_E_TAG, try_raw(self->queue, "key", 4));
	ASSERT_FAILS(SQSQ_E_TAG, try_raw(self->queue, "key\0value", 9));
	ASSERT_FAILS(SQSQ_E_TAGS, try_raw(self->queue, "", SQSQ_TAGS_SIZE_MAX + 1));
	ASSERT_STREQ("", tags_of(self->queue));
}

TEST_F(standard, tags_are_counted_but_a_full_queue_takes_them)
{
	uint64_t before;

	fill(self->queue);
	before = gauges(self->queue).bytes;
	set_tag(self->queue, "note", repeated('x', 1000));
	ASSERT_LT(before + 1000, gauges(self->queue).bytes);
	set_tag(self->queue, "note", NULL);
	ASSERT_EQ(before, gauges(self->queue).bytes);
}

static int set_own_tag_often(struct sqsq *queue, const char *key)
{
	for (unsigned int i = 0; i < scaled(2000); i++) {
		const char *value = text("%u", i);

		set_tag(queue, key, value);
		if (!strstr(tags_of(queue), text("%s=%s", key, value)))
			return -1;
	}
	return 0;
}

LARGE_TEST(standard, changes_at_once_do_not_undo_each_other)
{
	struct child other = spawn(set_own_tag_often(self->queue, "a"));

	ASSERT_EQ(0, set_own_tag_often(self->queue, "b"));
	ASSERT_EQ(0, join(other));
}

TEST_F(standard, a_send_does_not_wait_for_room_that_only_tags_take)
{
	configure(self->queue, .max_bytes = SQSQ_MAX_BYTES_MIN);
	for (int i = 0; i < 3; i++)
		set_tag(self->queue, text("%d", i), repeated('v', 1000));
	ASSERT_FAILS(SQSQ_E_NEVER_FITS, try_put_waiting(self->queue, "1", SQSQ_FOREVER));
}

TEST_HARNESS_MAIN
