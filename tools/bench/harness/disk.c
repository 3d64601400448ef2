// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "disk.h"
#include "report.h"

#define KEEPER_POLL_US 1000

const char *disk_folder;

/* The benchmark's keeper would take any other queue with it when it stops. */
static bool has_module_to_itself(void)
{
	struct sqsq_keeper_stat keeper;
	struct sqsq_queue_info queue;

	return !sqsq_get_keeper_stat(&keeper) && keeper.state == SQSQ_KEEPER_NONE &&
	       sqsq_list(NULL, &queue, 1) == 0;
}

bool disk_is_usable(const struct contender *contender)
{
	if (!disk_folder || geteuid())
		report_skipped(contender->name, "it needs --disk, and root");
	else if (contender->transport == &sqsq_transport && !has_module_to_itself())
		report_skipped(contender->name, "it needs a module with no keeper and no queue");
	else
		return true;
	return false;
}

char *disk_make_folder(void)
{
	char *folder;

	if (asprintf(&folder, "%s/sqsq-bench.XXXXXX", disk_folder) < 0 || !mkdtemp(folder))
		err(1, "cannot make a folder in %s", disk_folder);
	return folder;
}

void disk_remove_folder(char *folder)
{
	if (!folder)
		return;
	child_run((const char *[]){ "rm", "-r", "--", folder, NULL }, -1, -1);
	free(folder);
	/* Or else the next contender would pay for it. */
	sync();
}

void disk_flush(struct channel *channel)
{
	if (channel->contender->transport == &sqsq_transport)
		channel_must(channel, sqsq_flush());
	sync();
}

void disk_drop_caches(void)
{
	int fd = open("/proc/sys/vm/drop_caches", O_WRONLY | O_CLOEXEC);

	sync();
	if (fd < 0 || write(fd, "1", 1) != 1)
		err(1, "cannot drop the page cache");
	close(fd);
}

/* It saves only after its recovery. */
pid_t keeper_start(const char *folder)
{
	pid_t pid = child_start((const char *[]){ "sqsq", "keep", folder, NULL }, -1, -1);

	while (sqsq_flush()) {
		if (pid < 0 || waitpid(pid, NULL, WNOHANG))
			errx(1, "the keeper did not start");
		usleep(KEEPER_POLL_US);
	}
	return pid;
}

void keeper_stop(pid_t pid)
{
	int status;

	if (kill(pid, SIGTERM) || waitpid(pid, &status, 0) < 0 || status)
		errx(1, "the keeper did not stop cleanly");
}

uint64_t busy_ns(void)
{
	FILE *stat = fopen("/proc/stat", "re");
	char line[256], *next = line + sizeof("cpu");
	uint64_t idle = 0;

	if (!stat || !fgets(line, sizeof(line), stat))
		err(1, "/proc/stat");
	fclose(stat);
	/* The fourth and fifth are idle and waiting for a disk. Only they are not sampled. */
	for (int i = 0; i < 5; i++) {
		uint64_t ticks = strtoull(next, &next, 10);

		idle += i < 3 ? 0 : ticks;
	}
	return now_ns() * sysconf(_SC_NPROCESSORS_ONLN) - idle * (SQSQ_SEC / sysconf(_SC_CLK_TCK));
}
