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

/* The last save fails while a dump or a restore has stopped a queue, so it is retried. */
#define LAST_SAVE_TRIES 10

static volatile sig_atomic_t stopping;

static void note_signal(int number)
{
	stopping |= number != SIGCHLD;
}

/* Each of these signals interrupts the wait for the next save. */
static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART };

	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGCHLD, &action, NULL);
	/* The keeper must go on saving even if nobody reads its messages any more. */
	signal(SIGPIPE, SIG_IGN);
}

/* A waiting sync send asks for a save at once, so failed saves need a pause between them. */
static void rest(void)
{
	struct timespec pause = to_timespec(SAVE_INTERVAL);

	nanosleep(&pause, NULL);
}

static void save_or_rest(struct keeper *keeper)
{
	if (!save(keeper, 0, SAVE_INTERVAL))
		rest();
	if (keeper->recovery_due && !keeper->failure) {
		keeper->recovery_due = false;
		keeper->left_in_store = recover(&keeper->store, keeper->folder, false);
	}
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

/*
 * The module of release 0.1.0 cannot be saved while it runs. This restores its dumps and
 * waits, and the unit evacuates the queues when it stops.
 */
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
	/* Check for root and for another keeper before making the folder. */
	check(error, "");
	if (stat.state == SQSQ_KEEPER_ELSEWHERE)
		fail("only the queues of the machine's own network namespace can be kept");
	check(stat.state == SQSQ_KEEPER_NONE ? 0 : -SQSQ_E_KEPT, "");
	if (sqsq_flush() == -SQSQ_E_NOT_ROOT)
		check(-SQSQ_E_NOT_ROOT, "");
	prepare_folder(keeper->folder);

	goes_on = attach(keeper);
	/* If an earlier keeper died while recovering, a save shows which queues it restored. */
	if (!goes_on || save(keeper, 0, 0))
		keeper->left_in_store = recover(&keeper->store, keeper->folder, !goes_on);
	else if (!keeper->store.damaged && stat.all_reserved)
		exit(EXIT_FAILURE);
	else
		keeper->recovery_due = true;
	take_in_while_saving(keeper);
	if (!goes_on || stat.all_reserved)
		reserve_set_aside(keeper->folder);
	check(sqsq_unreserve(NULL), "");
	keeper->upkeep_due = 0;
	save(keeper, 0, 0);
}

/*
 * An ordinary save comes first. If the disk has no room for the last one, which adds the
 * messages of the memory queues, the store still has everything else.
 */
static void finish(struct keeper *keeper)
{
	struct store *store = &keeper->store;

	save(keeper, 0, 0);
	for (int tries = 1; !save(keeper, SQSQ_SAVE_LAST, 0); tries++) {
		if (tries == LAST_SAVE_TRIES)
			fail("the last save has failed, so the queues go on without a keeper");
		rest();
	}
	/* The queues count as cleanly stopped only now that none of them can run again. */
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
