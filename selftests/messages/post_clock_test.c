// SPDX-License-Identifier: GPL-2.0
/* Posting. Most tests keep rings open for long, so that only their own steps close one. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "../common/dumps.h"
#include "../common/fixtures.h"
#include "../common/rings.h"

#define POSTING_FIXTURE(name, fifo)					\
	FIXTURE(name) { struct sqsq *queue; unsigned int post_ms; };	\
	FIXTURE_SETUP(name)						\
	{								\
		self->post_ms = set_post_ms(LONG_POST_MS);		\
		destroy_test_queues();					\
		self->queue = create_test_queue(fifo);			\
		start_clock();						\
	}								\
	FIXTURE_TEARDOWN_PARENT(name)					\
	{								\
		set_post_ms(self->post_ms);				\
		destroy_test_queues();					\
	}

FIXTURE_VARIANT(posting) { bool fifo; };
POSTING_FIXTURE(posting, variant->fifo)
FIXTURE_VARIANT_ADD(posting, standard) { .fifo = false };
FIXTURE_VARIANT_ADD(posting, fifo) { .fifo = true };
POSTING_FIXTURE(posting_fifo, true)

static void post_into_ring(struct sqsq *queue, const char *one, const char *other)
{
	volatile struct sqsq_ring *ring = open_ring(queue);

	post_through(ring, queue, one, "a");
	post_through(ring, queue, other, "a");
}

TEST_F(posting, posts_keep_their_order_and_go_before_any_later_call)
{
	struct sqsq *other = reopen(self->queue, 0);

	post_into_ring(self->queue, "a1", "a2");
	put(other, "a3");
	must(try_post(self->queue, "a4"));
	ASSERT_EQ(4, depth(other));
	must(try_post(self->queue, "a5"));
	ASSERT_STREQ("a1 a2 a3 a4 a5", take_all(other));
}

CLOCK_TEST(posting, a_stream_of_every_size_arrives_whole_and_gives_all_room_back)
{
	unsigned int count = scaled(5000);
	struct sqsq_message message;

	for (unsigned int i = 0; i < count; i++) {
		struct sqsq_attribute number = { "number", .value = &i, .value_len = sizeof(i) };
		size_t len = i * 37 % (i % 10 ? 200 : 1500);

		must(sqsq_post(self->queue, &(struct sqsq_outgoing){
			repeated('x', len), len, "a", NULL, &number, .attribute_count = i % 2
		}, 0));
	}
	for (unsigned int i = 0; i < count; i++) {
		ASSERT_EQ(1, sqsq_receive(self->queue, &message, 1, NULL));
		ASSERT_EQ(i * 37 % (i % 10 ? 200 : 1500), strspn(message.body, "x"));
		if (i % 2)
			ASSERT_EQ(0, memcmp(sqsq_find_attribute(&message, "number"), &i,
					    sizeof(i)));
		must(sqsq_delete(self->queue, &message.handle));
	}
	ASSERT_EQ(0, poll_events(self->queue) & POLLIN);
	ASSERT_EQ(0, gauges(self->queue).bytes);
}

TEST_F(posting_fifo, a_message_that_a_send_would_refuse_is_refused_at_once)
{
	const struct { struct sqsq_outgoing message; int error; } cases[] = {
		{ { "x", .body_len = 1 }, SQSQ_E_NEED_GROUP },
		{ { "x", .body_len = 1, "" }, SQSQ_E_GROUP },
		{ { "x", .body_len = 1, "two words" }, SQSQ_E_GROUP },
		{ { "x", .body_len = 1, "Zoë" }, SQSQ_E_GROUP },
		{ { "x", .body_len = 1, repeated('g', SQSQ_LABEL_MAX + 1) }, SQSQ_E_GROUP },
		{ { "x", .body_len = 1, "a", "tab\t" }, SQSQ_E_DEDUP_ID },
		{ { "x", .body_len = 1, "a", repeated('d', SQSQ_LABEL_MAX + 1) }, SQSQ_E_DEDUP_ID },
		{ { "x", .body_len = 1, "a", .delay_ns = 1 }, SQSQ_E_FIFO_DELAY },
		{ { "too long", .body_len = 8, "a" }, SQSQ_E_TOO_BIG },
	};

	configure(self->queue, .max_message = 7);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		open_ring(self->queue);
		ASSERT_EQ(-cases[i].error, sqsq_post(self->queue, &cases[i].message, 0));
	}
	post_into_ring(self->queue, "a1", "a2");
	configure(self->queue, .dedup = SQSQ_DEDUP_ID);
	ASSERT_EQ(-SQSQ_E_NEED_DEDUP_ID, try_post(self->queue, "a3"));
	ASSERT_STREQ("a1 a2", take_all(self->queue));
}

TEST_F(posting_fifo, a_duplicate_is_dropped_without_a_word)
{
	struct sqsq_outgoing message = { "a1", 2, "a", .dedup_id = "id" };

	open_ring(self->queue);
	configure(self->queue, .dedup = SQSQ_DEDUP_BODY);
	for (int i = 0; i < 5; i++) {
		must(sqsq_post(self->queue, &message, 0));
		must(try_post(self->queue, "a2"));
	}
	ASSERT_STREQ("a1 a2", take_all(self->queue));
	ASSERT_EQ(8, counters(self->queue).duplicates);
}

CLOCK_TEST(posting, every_post_that_returned_fits_into_a_queue_that_fills_up)
{
	unsigned long posted = 0;
	int result;

	configure(self->queue, .max_bytes = 256 * KIB);
	while (!(result = try_post(self->queue, "a1")))
		posted++;
	ASSERT_EQ(-SQSQ_E_FULL, result);
	ASSERT_EQ(posted, depth(self->queue));
	ASSERT_EQ(SQSQ_RING_CLOSED, find_ring()->tail);
	ASSERT_LE(gauges(self->queue).bytes, 256 * KIB);
	ASSERT_GT(gauges(self->queue).bytes, 255 * KIB);
}

TEST_F(posting, a_receiver_that_sleeps_or_polls_closes_the_ring)
{
	struct sqsq *reader = reopen(self->queue, SQSQ_READ);
	volatile struct sqsq_ring *ring = open_ring(self->queue);
	int epoll;

	ASSERT_STREQ("", take_all(reader));
	ASSERT_NE(SQSQ_RING_CLOSED, ring->tail);
	ASSERT_EQ(0, poll_events(reader));
	ASSERT_EQ(SQSQ_RING_CLOSED, ring->tail);

	open_ring(self->queue);
	ASSERT_STREQ("", take_all(reader, .wait_ns = 10 * SQSQ_USEC));
	ASSERT_EQ(SQSQ_RING_CLOSED, ring->tail);

	epoll = watch(reader, EPOLLIN | EPOLLET);
	open_ring(self->queue);
	ASSERT_STREQ("", take_all(reader));
	ASSERT_EQ(SQSQ_RING_CLOSED, ring->tail);
	must(try_post(self->queue, "a1"));
	ASSERT_EQ(EPOLLIN, epoll_events(epoll, 0));
}

TEST_F(posting, no_ring_opens_while_a_receiver_sleeps)
{
	struct child receiver;

	open_ring(self->queue);
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, NULL));
	receiver = waiting_receiver(reopen(self->queue, SQSQ_READ));
	for (int i = 0; i < 5; i++)
		must(try_post(self->queue, "a1"));
	ASSERT_EQ(SQSQ_RING_CLOSED, find_ring()->tail);
	kill_child(receiver);
}

TEST_F(posting, no_ring_opens_while_a_poller_has_nothing_to_wake_up_for)
{
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, NULL));
	ASSERT_EQ(0, epoll_events(watch(reopen(self->queue, SQSQ_READ), EPOLLIN), 0));
	for (int i = 0; i < 5; i++)
		must(try_post(self->queue, "a1"));
	ASSERT_EQ(SQSQ_RING_CLOSED, find_ring()->tail);
}

/* Each idle ring is made to look as if it held a post, which any call that read it would queue. */
CLOCK_TEST(posting, few_rings_are_open_at_once_and_no_call_looks_at_the_others)
{
	const struct packed_word *word = new_request(SQSQ_IOC_SEND)->records;
	struct sqsq_ring *rings[100];
	unsigned int open = 0;

	for (size_t i = 0; i < ARRAY_SIZE(rings); i++) {
		struct sqsq *producer = reopen(self->queue, SQSQ_WRITE);

		rings[i] = map_ring(producer);
		ask_for_ring(producer);
		open += rings[i]->tail != SQSQ_RING_CLOSED;
	}
	ASSERT_EQ(variant->fifo ? 1 : 16, open);
	must(sqsq_purge(self->queue));
	/* The kernel's timers may be an eighth late. */
	sleep_until(elapsed() + LONG_POST_MS * SQSQ_MSEC * 5 / 4);
	ASSERT_EQ(0, gauges(self->queue).bytes);
	for (size_t i = 0; i < ARRAY_SIZE(rings); i++) {
		ASSERT_EQ(SQSQ_RING_CLOSED, rings[i]->tail);
		memcpy(rings[i]->records, word, sizeof(*word));
		rings[i]->tail = sizeof(*word);
	}
	put(self->queue, "b1");
	ASSERT_STREQ("b1", take_all(self->queue));
	ASSERT_STREQ("", take_all(self->queue, .wait_ns = SQSQ_MSEC));
	for (size_t i = 0; i < ARRAY_SIZE(rings); i++)
		ASSERT_EQ(sizeof(*word), rings[i]->tail);
}

TEST_F(posting, a_redrive_comes_after_the_earlier_posts_of_its_target)
{
	struct sqsq *source = create_like(self->queue, "source"), *dlq = add_dlq(source, 1);
	const char *name = name_of(self->queue);

	put_and_reject(source, "a3");
	post_into_ring(self->queue, "a1", "a2");
	ASSERT_EQ(1, try_redrive(dlq, .to = name));
	ASSERT_STREQ("a1 a2 a3", take_all(self->queue));
}

TEST_F(posting, room_that_a_ring_does_not_use_is_not_kept_from_a_send)
{
	struct sqsq *other = reopen(self->queue, 0);

	configure(self->queue, .max_bytes = 256 * KIB);
	open_ring(self->queue);
	while (try_put(other, text("a%s", repeated('1', 900)), .flags = 0) == SQSQ_DONE)
		;
	/* This closes the ring, if it is still open. */
	configure(self->queue, .wait_ns = 1);
	ASSERT_GT(gauges(self->queue).bytes, 254 * KIB);
}

TEST_F(posting, a_ring_that_nobody_looks_at_is_taken_in_and_closed)
{
	volatile struct sqsq_ring *ring;
	uint64_t posted;

	set_post_ms(500);
	post_into_ring(self->queue, "a1", "a2");
	ring = find_ring();
	posted = clock_ns(CLOCK_REALTIME);
	sleep_until(elapsed() + SQSQ_SEC);
	ASSERT_EQ(SQSQ_RING_CLOSED, ring->tail);
	ASSERT_STREQ("a1 a2", take_all(self->queue));
	ASSERT_LT(got("a2")->sent_ns, posted + 500 * SQSQ_MSEC + SLACK);
}

static long post_and_die(struct sqsq *queue)
{
	volatile struct sqsq_ring *ring;

	post_into_ring(reopen(queue, 0), "a1", "a2");
	ring = find_ring();
	/* Half a record, which it never gets to publish. */
	memset((void *)(ring->records + ring->tail), 1, 12);
	return raise(SIGKILL);
}

TEST_F(posting, a_producer_that_is_killed_loses_no_post_that_returned)
{
	struct child producer = spawn(post_and_die(self->queue));

	await(has_ended(producer));
	ASSERT_STREQ("a1 a2", take_all(self->queue));
}

static long post_in_child(struct sqsq *queue)
{
	for (int i = 0; i < 3; i++)
		must(try_post(queue, "a3"));
	return !strstr(read_file("/proc/self/maps"), SQSQ_DEVICE);
}

TEST_F(posting, a_forked_child_sends_and_leaves_the_ring_to_its_parent)
{
	post_into_ring(self->queue, "a1", "a2");
	ASSERT_TRUE(join(spawn(post_in_child(self->queue))));
	must(try_post(self->queue, "a4"));
	ASSERT_STREQ("a1 a2 a3 a3 a3 a4", take_all(self->queue));
}

TEST_F(posting_fifo, it_takes_one_ring_at_a_time)
{
	struct sqsq *other = reopen(self->queue, 0);

	open_ring(self->queue);
	for (int i = 1; i <= 8; i++)
		must(try_post(i % 2 ? other : self->queue, text("a%d", i)));
	ASSERT_STREQ("a1 a2 a3 a4 a5 a6 a7 a8", take_all(other));
}

TEST_F(posting, a_purge_takes_earlier_posts_and_leaves_later_ones)
{
	post_into_ring(self->queue, "a1", "a2");
	must(sqsq_purge(self->queue));
	must(try_post(self->queue, "a3"));
	ASSERT_STREQ("a3", take_all(self->queue));
}

TEST_F(posting, an_evacuation_saves_earlier_posts_and_refuses_later_ones)
{
	struct sqsq *plain = self->queue, *patient = reopen(self->queue, SQSQ_REBIND);
	struct dump dump;

	post_into_ring(patient, "a1", "a2");
	dump = evacuate(NULL);
	ASSERT_EQ(-SQSQ_E_STOPPED, try_post(plain, "lost"));
	sqsq_close(plain);
	restore(dump);
	must(try_post(patient, "a3"));
	ASSERT_STREQ("a1 a2 a3", take_all(patient));
	post_into_ring(patient, "a4", "a5");
	ASSERT_STREQ("a4 a5", take_all(patient));
}

TEST_F(posting, a_destroy_refuses_later_posts)
{
	post_into_ring(self->queue, "a1", "a2");
	must(sqsq_destroy(reopen(self->queue, 0)));
	ASSERT_EQ(-SQSQ_E_DESTROYED, try_post(self->queue, "a3"));
}

TEST_F(posting, a_bad_record_ends_its_own_ring_and_no_more)
{
	static const struct sqsq_send_record bad[] = {
		{ .body_len = 2000 }, { .flags = SQSQ_INDIRECT }, { .group_len = 1 },
		{ .reserved = 1 },
	};

	for (size_t i = 0; i <= ARRAY_SIZE(bad); i++) {
		struct sqsq *producer = reopen(self->queue, 0);
		volatile struct sqsq_ring *ring;

		post_into_ring(producer, "a1", "a2");
		ring = find_ring();
		ASSERT_EQ(2, depth(self->queue));
		if (i < ARRAY_SIZE(bad))
			memcpy((void *)(ring->records + ring->tail), &bad[i], sizeof(*bad));
		ring->tail += i < ARRAY_SIZE(bad) ? 40 : SQSQ_RING_SIZE;
		ASSERT_EQ(2, depth(self->queue));
		configure(self->queue, .wait_ns = 1);
		for (int j = 0; j < 3; j++)
			must(try_post(producer, "a3"));
		ASSERT_EQ(SQSQ_RING_CLOSED, ring->tail);
		ASSERT_EQ(5, depth(self->queue));
		sqsq_close(producer);
	}
}

static int map_error(struct sqsq *queue, size_t len, int flags)
{
	return mmap(NULL, len, PROT_READ | PROT_WRITE, flags, sqsq_fd(queue), 0) == MAP_FAILED ?
	       errno : 0;
}

TEST_F(posting, only_a_writer_maps_a_ring_and_only_once)
{
	ASSERT_EQ(EACCES, map_error(reopen(self->queue, SQSQ_READ), SQSQ_RING_SIZE, MAP_SHARED));
	ASSERT_EQ(EINVAL, map_error(self->queue, SQSQ_RING_SIZE, MAP_PRIVATE));
	ASSERT_EQ(EINVAL, map_error(self->queue, 2UL * SQSQ_RING_SIZE, MAP_SHARED));
	ASSERT_EQ(0, map_error(self->queue, SQSQ_RING_SIZE, MAP_SHARED));
	ASSERT_EQ(EBUSY, map_error(self->queue, SQSQ_RING_SIZE, MAP_SHARED));
}

TEST_HARNESS_MAIN
