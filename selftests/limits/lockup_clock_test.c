// SPDX-License-Identifier: GPL-2.0
/*
 * Work on a whole queue at once gives up the CPU as it goes. The kernel's lockup
 * detector would notice only after 20 s, so a ticker of higher priority watches
 * too: on this guest's one CPU, it cannot tick while the module holds a lock.
 */
#include <sched.h>
#include <stdatomic.h>

#include "../common/chance.h"
#include "../common/dumps.h"
#include "../common/fixtures.h"

/* Work that never gave way could still have a tick at each end. */
#define ENOUGH_TICKS 5
#define MARGIN (10 * SQSQ_MSEC)

static unsigned int many(void)
{
	return is_long_form() ? scaled(1000000) : scaled(6000) + 2000;
}

static void take_priority(int priority)
{
	must(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority }));
}

static int keep_ticking(atomic_uint *ticks)
{
	/* Or the test's close would not be the last. */
	closefrom(STDERR_FILENO + 1);
	take_priority(2);
	while (usleep(50) == 0)
		++*ticks;
	return 0;
}

/* From here on the caller also keeps the module's worker off the CPU until it sleeps. */
static atomic_uint *start_ticker(void)
{
	atomic_uint *ticks = shared(sizeof(*ticks));

	spawn(keep_ticking(ticks));
	await(*ticks);
	take_priority(1);
	return ticks;
}

#define ASSERT_GIVES_WAY(ticks, work) do {			\
	unsigned int ticks_before = *(ticks);			\
								\
	work;							\
	ASSERT_GE(*(ticks) - ticks_before, ENOUGH_TICKS);	\
} while (0)

static void fill_with_many(struct sqsq *queue)
{
	configure(queue, .max_in_flight = 2 * many(), .max_bytes = 1024 * MIB);
	put_many(queue, many(), .groups = many() / 10);
}

static void lease_all_until(struct sqsq *queue, uint64_t end)
{
	static struct sqsq_message batch[SQSQ_BATCH_MAX];

	/* Whole groups, since the rest of a FIFO group would be locked. */
	while (must(sqsq_receive(queue, batch, 1000, OPTIONS(.visibility_ns = end - elapsed()))))
		;
	if (gauges(queue).in_flight != many())
		give_up("not every message is leased");
}

/* Returns a little after @moment, with nothing done yet about the deadlines there. */
static atomic_uint *ambush(uint64_t moment)
{
	atomic_uint *ticks;

	sleep_until_just_before(moment);
	ticks = start_ticker();
	sleep_until(moment - MARGIN);
	while (elapsed() < moment + MARGIN)
		;
	return ticks;
}

CLOCK_TEST(fifo, leases_that_all_end_at_once_give_way)
{
	uint64_t end = 2 * SQSQ_MINUTE;
	atomic_uint *ticks;

	fill_with_many(self->queue);
	lease_all_until(self->queue, end);
	ticks = ambush(end);
	ASSERT_GIVES_WAY(ticks, stat_of(self->queue));
	ASSERT_EQ(many(), counters(self->queue).leases_expired);
}

CLOCK_TEST(standard, a_close_that_releases_everything_and_then_a_purge_give_way)
{
	struct sqsq *worker = reopen(self->queue, SQSQ_RELEASE_ON_CLOSE);
	int fd = sqsq_fd(worker);
	atomic_uint *ticks;

	fill_with_many(self->queue);
	lease_all_until(worker, SQSQ_HOUR);
	ticks = start_ticker();
	ASSERT_GIVES_WAY(ticks, close(fd));
	ASSERT_EQ(many(), gauges(self->queue).visible);
	ASSERT_GIVES_WAY(ticks, must(sqsq_purge(self->queue)));
}

CLOCK_TEST(standard, messages_that_all_expire_at_once_give_way)
{
	atomic_uint *ticks;

	fill_with_many(self->queue);
	sleep_until(elapsed() + SQSQ_MSEC);
	ticks = start_ticker();
	ASSERT_GIVES_WAY(ticks, configure(self->queue, .retention_ns = SQSQ_MSEC));
	ASSERT_EQ(many(), counters(self->queue).expired);
}

CLOCK_TEST(both, a_dump_and_a_restore_give_way)
{
	struct sqsq_transfer *transfer;
	atomic_uint *ticks;
	struct dump dump;

	fill_with_many(self->queue);
	ticks = start_ticker();
	ASSERT_GIVES_WAY(ticks, transfer = begin_dump(NULL, SQSQ_COPY));
	dump = read_dump(transfer);
	must(sqsq_destroy(self->queue));
	transfer = new_transfer();
	ASSERT_GIVES_WAY(ticks, must(sqsq_restore_write(transfer, dump.bytes, dump.len)));
	ASSERT_GIVES_WAY(ticks, sqsq_transfer_close(transfer));
}

TEST_HARNESS_MAIN
