// SPDX-License-Identifier: GPL-2.0
/* sqsq-keep: restores the queues, saves them while they run, and evacuates them at the end. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <systemd/sd-daemon.h>

#include "common/child.h"
#include "common/clock.h"
#include "common/output.h"
#include "common/programs.h"
#include "common/report.h"
#include "folder.h"
#include "keeper.h"
#include "recover.h"
#include "take_in.h"

/* How long the last save waits for a dump or restore that has stopped a queue. */
#define LAST_SAVE_TRIES 10

static volatile sig_atomic_t stopping;

static void note_signal(int number)
{
	stopping |= number != SIGCHLD;
}

/* Each of them ends the wait for the next save. */
static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART };

	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGCHLD, &action, NULL);
	/* Nobody reading the messages is no reason to stop saving. */
	signal(SIGPIPE, SIG_IGN);
}

/* A sync queue asks again at once, and a full disk would be tried without a pause. */
static void rest(void)
{
	struct timespec pause = to_timespec(SAVE_INTERVAL);

	nanosleep(&pause, NULL);
}

static void save_or_rest(struct keeper *keeper)
{
	if (!save(keeper, 0, SAVE_INTERVAL))
		rest();
}

static int take_in(void *context)
{
	struct keeper *keeper = context;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sqsq_transfer_close(keeper->module);
	take_in_dumps(keeper->folder);
	return EXIT_SUCCESS;
}

static void take_in_while_saving(struct keeper *keeper)
{
	struct dirent **entries;
	int count = find_dumps(keeper->folder, &entries);

	for (pid_t child = count ? start_child(take_in, keeper) : 0;
	     child && !waitpid(child, NULL, WNOHANG);)
		save_or_rest(keeper);
	while (count--)
		free(entries[count]);
	free(entries);
}

/* All that can be done with it is what the service of that release did. Its unit evacuates. */
static _Noreturn void serve_old_module(const char *folder)
{
	report("the module of release 0.1.0 is still loaded, so a crash would lose the queues; "
	       "restart the service once no process holds " SQSQ_DEVICE " open");
	take_in_dumps(folder);
	sd_notify(false, "READY=1");
	while (!stopping)
		rest();
	exit(EXIT_SUCCESS);
}

static void start(struct keeper *keeper)
{
	struct sqsq_keeper_stat stat;
	int error = sqsq_get_keeper_stat(&stat);
	bool goes_on;

	if (error == -ENOTTY)
		serve_old_module(keeper->folder);
	/* Whoever may not keep hears that first, and nothing is made for them. */
	check(error, "");
	if (stat.state == SQSQ_KEEPER_ELSEWHERE)
		fail("only the queues of the machine's own network namespace can be kept");
	check(stat.state == SQSQ_KEEPER_NONE ? 0 : -SQSQ_E_KEPT, "");
	if (sqsq_flush() == -SQSQ_E_NOT_ROOT)
		check(-SQSQ_E_NOT_ROOT, "");
	prepare_folder(keeper->folder);

	goes_on = attach(keeper);
	/* Only a save tells which queues an interrupted recovery has restored already. */
	if (!goes_on || save(keeper, 0, 0))
		keeper->left_in_store = recover(&keeper->store, keeper->folder);
	else if (!keeper->store.damaged && stat.all_reserved)
		exit(EXIT_FAILURE);
	take_in_while_saving(keeper);
	if (!goes_on || stat.all_reserved)
		reserve_set_aside(keeper->folder);
	check(sqsq_unreserve(NULL), "");
	keeper->upkeep_due = 0;
	save(keeper, 0, 0);
}

/* If the last save does not fit, the one before it has at least all but the memory queues. */
static void finish(struct keeper *keeper)
{
	struct store *store = &keeper->store;

	save(keeper, 0, 0);
	for (int tries = 1; !save(keeper, SQSQ_SAVE_LAST, 0); tries++) {
		if (tries == LAST_SAVE_TRIES)
			fail("the last save has failed, so the queues go on without a keeper");
		rest();
	}
	/* Not before the queues have ended: until then a crash would be one like any other. */
	store_run(store, "UPDATE queues SET state = ? WHERE state = ?", "ii", (int64_t)STOPPED,
		  (int64_t)RUNNING);
	if (store->error)
		report("%s: %s; the messages will come back flagged as recovered", store->path,
		       store->error);
	else if (sqlite3_changes(store->db))
		report("stopped and saved " COUNT_FORMAT,
		       COUNT_OF(sqlite3_changes(store->db), "queue"));
	store_close(store);
}

int main(int argc, char **argv)
{
	static struct invocation call;
	static struct keeper keeper;

	start_output();
	parse_command_line(&call, &keep_command, argc, argv);
	keeper.folder = call.operands[0];
	catch_signals();
	start(&keeper);
	sd_notify(false, "READY=1");
	while (!stopping)
		save_or_rest(&keeper);
	finish(&keeper);
	return EXIT_SUCCESS;
}
