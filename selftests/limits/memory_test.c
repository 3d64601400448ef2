// SPDX-License-Identifier: GPL-2.0
/* Who is charged for memory, and what a call leaves behind when there is none. */
#include <fcntl.h>
#include <sys/stat.h>

#include "../common/fixtures.h"

#define CGROUPS "/sys/fs/cgroup"
#define CGROUP CGROUPS "/" PREFIX
#define FAIL_NTH "/proc/self/fail-nth"
#define SPARE_SLEEPERS "/sys/kernel/debug/failslab/ignore-gfp-wait"

FIXTURE(cgroup) { struct sqsq *queue; };

FIXTURE_SETUP(cgroup)
{
	destroy_test_queues();
	self->queue = create(PREFIX, .max_bytes = 32 * MIB);
	write_file(CGROUPS "/cgroup.subtree_control", "+memory");
	must(mkdir(CGROUP, 0755));
	write_file(CGROUP "/cgroup.procs", "0");
}

FIXTURE_TEARDOWN_PARENT(cgroup)
{
	destroy_test_queues();
	must(rmdir(CGROUP));
}

static unsigned long charged_bytes(void)
{
	return strtoul(read_file(CGROUP "/memory.current"), NULL, 10);
}

TEST_F(cgroup, is_charged_for_small_messages)
{
	struct sqsq_outgoing message = { .body = repeated('1', 1000), .body_len = 1000 };
	unsigned long before = charged_bytes();

	for (int i = 0; i < 2000; i++)
		must(sqsq_send(self->queue, &message, NULL));
	ASSERT_GT(charged_bytes(), before + 1500 * KIB);
}

TEST_F(cgroup, over_its_limit_a_send_fails_and_nobody_is_killed)
{
	struct sqsq_outgoing message = { .body = repeated('1', MIB / 8), .body_len = MIB / 8 };
	int status;

	write_file(CGROUP "/memory.max", "8M");
	do {
		status = sqsq_send(self->queue, &message, NULL);
	} while (status == SQSQ_DONE);
	/* First of all, or the next page fault would be the one to call the OOM killer. */
	sqsq_purge(self->queue);
	ASSERT_EQ(-ENOMEM, status);
	ASSERT_NE(NULL, strstr(read_file(CGROUP "/memory.events"), "\noom_kill 0\n"));
}

/* Each of these tests fails every allocation and user copy of one call, one at a time. */
FIXTURE(injected) { int fail_nth; };

FIXTURE_SETUP(injected)
{
	self->fail_nth = must(open(FAIL_NTH, O_RDWR | O_CLOEXEC));
	write_file(SPARE_SLEEPERS, "N");
}

FIXTURE_TEARDOWN_PARENT(injected)
{
	write_file(SPARE_SLEEPERS, "Y");
	destroy_test_queues();
}

/* Returns whether the call reached the fault, which it must either survive or report. */
static bool submit_with_fault(int fail_nth, int nth, int fd, struct request *request, int *result)
{
	char left[16] = "";
	bool reached;

	must(dprintf(fail_nth, "%d", nth));
	*result = submit_to(fd, request);
	/* A fault that is still pending may strike either of these. */
	reached = pread(fail_nth, left, sizeof(left), 0) > 0 && left[0] == '0';
	while (write(fail_nth, "0", 1) < 0)
		;
	if (*result < 0 && (!reached || (*result != -ENOMEM && *result != -EFAULT)))
		give_up("with fault %d: %s", nth, sqsq_strerror(*result));
	return reached;
}

/* Each turn starts without queues. The last is the one in which no fault struck. */
#define for_each_fault(nth, reached) \
	for ((nth) = 1, (reached) = true; (reached) && (destroy_test_queues(), true); (nth)++)

TEST_F(injected, a_create_that_fails_makes_no_queue)
{
	int nth, result, failures = 0;
	bool reached;

	for_each_fault(nth, reached) {
		struct request *request = new_request(SQSQ_IOC_BIND);

		request->call.flags = SQSQ_CREATE | SQSQ_RELEASE_ON_CLOSE;
		reached = submit_with_fault(self->fail_nth, nth, open_device(), request, &result);
		ASSERT_EQ(result < 0 ? -SQSQ_E_NO_QUEUE : 0, try_open(PREFIX, 0, NULL));
		failures += result == -ENOMEM;
	}
	ASSERT_LT(0, failures);
}

TEST_F(injected, a_send_queues_what_it_reports_and_uses_up_no_other_dedup_id)
{
	int nth, result, failures = 0;
	bool reached;

	for_each_fault(nth, reached) {
		struct sqsq *queue = create(PREFIX ".fifo", .dedup = SQSQ_DEDUP_BODY);
		struct request *request = new_request(SQSQ_IOC_SEND);

		request->send.results = 0;
		reached = submit_with_fault(self->fail_nth, nth, sqsq_fd(queue), request, &result);
		ASSERT_EQ(result > 0, depth(queue));
		ASSERT_EQ(result > 0 ? SQSQ_DUPLICATE : SQSQ_DONE, try_put(queue, "a1"));
		failures += result < 0;
	}
	ASSERT_LT(0, failures);
}

TEST_F(injected, a_receive_leases_what_it_reports_and_leaves_the_rest_as_it_was)
{
	int nth, result, failures = 0;
	bool reached;

	for_each_fault(nth, reached) {
		struct sqsq *queue = create_test_queue(true);
		struct request *request = new_request(SQSQ_IOC_RECEIVE);

		put(queue, "a1 b1");
		request->receive.max = 2;
		request->receive.attempt_id = (uintptr_t)"try";
		request->receive.attempt_id_len = 3;
		reached = submit_with_fault(self->fail_nth, nth, sqsq_fd(queue), request, &result);
		ASSERT_STREQ(result < 0 ? "a1 b1" : result == 1 ? "b1" : "", take_all(queue));
		ASSERT_EQ(0, counters(queue).redelivered);
		failures += result < 0;
	}
	ASSERT_LT(0, failures);
}

TEST_F(injected, delete_release_and_reject_never_need_memory)
{
	static const unsigned long calls[] = {
		SQSQ_IOC_DELETE, SQSQ_IOC_CHANGE_VISIBILITY, SQSQ_IOC_REJECT,
	};
	int nth, result;
	bool reached;

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		for_each_fault(nth, reached) {
			struct sqsq *queue = create_test_queue(true), *dlq = add_dlq(queue, 3);
			struct request *request = new_request(calls[i]);

			put_and_take(queue, "a1");
			request->op.handle = *handle_of("a1");
			reached = submit_with_fault(self->fail_nth, nth, sqsq_fd(queue), request,
						    &result);
			ASSERT_NE(-ENOMEM, result);
			if (result < 0)
				continue;
			ASSERT_EQ(0, gauges(queue).in_flight);
			ASSERT_EQ(calls[i] != SQSQ_IOC_DELETE, depth(queue) + depth(dlq));
		}
	}
}

TEST_F(injected, a_redrive_leaves_its_message_in_one_place)
{
	int nth, result;
	bool reached;

	for_each_fault(nth, reached) {
		struct sqsq *queue = create_test_queue(true), *dlq = add_dlq(queue, 3);
		struct request *request = new_request(SQSQ_IOC_REDRIVE);

		put(dlq, "a1");
		snprintf(request->redrive.to, SQSQ_NAME_SIZE, "%s", name_of(queue));
		reached = submit_with_fault(self->fail_nth, nth, sqsq_fd(dlq), request, &result);
		ASSERT_STREQ("a1", text("%s%s", take_all(queue), take_all(dlq)));
	}
}

int main(int argc, char **argv)
{
	static char *without_injection[] = { "memory_test", "-F", "injected", NULL };

	/* Of the kernels that the tests run on, only the debug one can inject faults. */
	if (argc == 1 && access(FAIL_NTH, F_OK))
		return test_harness_run(3, without_injection);
	return test_harness_run(argc, argv);
}
