// SPDX-License-Identifier: GPL-2.0
/* Waiters, queues and the module itself, at the moments when they come and go. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "../common/chance.h"
#include "../common/fixtures.h"

/* Where tools/vm/run puts it. */
#define MODULE_FILE "/rig/sqsq.ko"

static unsigned int rounds(void)
{
	return is_long_form() ? scaled(20000) : 40 + scaled(200);
}

struct visit {
	struct sqsq *queue;
	uint64_t wait_ns;
	int taken;
};

static void *receive_and_exit(void *argument)
{
	struct visit *visit = argument;

	visit->taken = must(try_take(visit->queue, .wait_ns = visit->wait_ns));
	return NULL;
}

/* A waker that touched a waiter after letting it go would find its stack freed. */
LARGE_TEST(standard, a_receiver_may_time_out_and_exit_just_as_it_is_woken)
{
	struct visit visit = { .queue = reopen(self->queue, SQSQ_NO_SPIN) };

	seed_chance();
	must(prctl(PR_SET_TIMERSLACK, 1));
	for (unsigned int round = rounds(); round; round--) {
		pthread_t thread;

		visit.wait_ns = any_magnitude(12) * SQSQ_USEC;
		must(-pthread_create(&thread, NULL, receive_and_exit, &visit));
		usleep(any_below(2 * visit.wait_ns / SQSQ_USEC));
		put(self->queue, "1");
		must(-pthread_join(thread, NULL));
		ASSERT_EQ(1, visit.taken + try_take(self->queue));
	}
	ASSERT_EQ(0, gauges(self->queue).waiting_receivers);
}

#define NEWBORN PREFIX "-newborn"

/* Each queue stays until it has been seen, so that every create has a witness. */
static int keep_creating(struct sqsq_settings settings, const atomic_uint *seen)
{
	for (unsigned int round = 0; round < rounds(); round++) {
		struct sqsq *queue = open_with(NEWBORN, SQSQ_CREATE | SQSQ_TEMPORARY, &settings);

		await(*seen > round);
		sqsq_close(queue);
	}
	return 0;
}

LARGE_TEST(standard, a_queue_is_never_seen_without_the_settings_of_its_create)
{
	struct sqsq_settings settings = { .mode = 0640, .max_receives = 7, .dlq = PREFIX };
	atomic_uint *seen = shared(sizeof(*seen));
	struct child creator = spawn(keep_creating(settings, seen));
	uint64_t last_id = 0;

	seed_chance();
	while (*seen < rounds()) {
		struct sqsq_stat stat;
		struct sqsq *queue;

		if (!sqsq_open(&queue, NEWBORN, 0, NULL) && !sqsq_get_stat(queue, &stat)) {
			ASSERT_EQ(settings.mode, stat.info.mode);
			ASSERT_EQ(settings.max_receives, stat.settings.max_receives);
			ASSERT_STREQ(settings.dlq, stat.settings.dlq);
			*seen += stat.info.id != last_id;
			last_id = stat.info.id;
		}
		sqsq_close(queue);
		usleep(any_below(300));
	}
	join(creator);
}

static int try_unload(void)
{
	return syscall(SYS_delete_module, "sqsq", O_NONBLOCK) ? -errno : 0;
}

TEST_F(standard, the_module_refuses_to_unload_while_a_queue_exists)
{
	put(self->queue, "a1");
	sqsq_close(self->queue);
	ASSERT_EQ(-EWOULDBLOCK, try_unload());
	ASSERT_STREQ("a1", take_all(open_with(PREFIX, 0, NULL)));
}

/* A timer or a work item that outlived its queue would run code that is gone. */
LARGE_TEST(standard, the_module_unloads_at_once_after_a_destroy_with_timers_about_to_fire)
{
	int module = must(open(MODULE_FILE, O_RDONLY | O_CLOEXEC));
	struct stat device;

	must(stat(SQSQ_DEVICE, &device));
	for (int i = 1; i <= 20; i++) {
		struct sqsq *queue = open_with(NEWBORN, SQSQ_CREATE | SQSQ_TEMPORARY, NULL);

		must(try_put(queue, "1", .delay_ns = SQSQ_USEC << i));
		sqsq_close(queue);
	}
	must(sqsq_destroy(self->queue));
	sqsq_close(self->queue);
	/* The namespaces of earlier tests may still be on their way out. */
	await(try_unload() == 0);
	sleep_until(elapsed() + (SQSQ_USEC << 20));

	must(syscall(SYS_finit_module, module, "", 0));
	must(chown(SQSQ_DEVICE, device.st_uid, device.st_gid));
	put_and_take(create(PREFIX), "a1");
}

TEST_HARNESS_MAIN
