// SPDX-License-Identifier: GPL-2.0
/* How far the keeper has got, and the calls that wait for it. */
#include <linux/sched/signal.h>

#include "dev/names.h"
#include "dev/sync.h"

/* Guards @keeper. It is taken last, and never with a queue's lock. */
static DEFINE_SPINLOCK(sync_lock);
static DECLARE_WAIT_QUEUE_HEAD(progress);
static DECLARE_WAIT_QUEUE_HEAD(demand);

static struct {
	enum sqsq_keeper_state state;
	bool overdue;			/* a sender has given up on it since its last save */
	unsigned long wanted, saved;	/* numbers of cuts */
	ktime_t moment;			/* of the cut that was saved last, or zero */
	u64 unrestored;
} keeper;

static bool is_after(unsigned long cut, unsigned long other)
{
	return (long)(cut - other) > 0;
}

static bool is_wanted(void)
{
	return is_after(READ_ONCE(keeper.wanted), READ_ONCE(keeper.saved));
}

int sqsq_sync_await_demand(u64 wait_ns)
{
	long timeout = nsecs_to_jiffies(min(wait_ns, SQSQ_HOUR));

	return wait_event_interruptible_timeout(demand, is_wanted(), timeout) < 0 ? -EINTR : 0;
}

void sqsq_sync_set_state(enum sqsq_keeper_state state)
{
	spin_lock(&sync_lock);
	WRITE_ONCE(keeper.state, state);
	spin_unlock(&sync_lock);
	wake_up_all(&progress);
}

/* For the save of a @cut that was made at that @moment. */
void sqsq_sync_note_saved(unsigned long cut, ktime_t moment, u64 unrestored)
{
	spin_lock(&sync_lock);
	WRITE_ONCE(keeper.saved, cut);
	if (!is_wanted())
		WRITE_ONCE(keeper.wanted, keeper.saved);
	WRITE_ONCE(keeper.state, SQSQ_KEEPER_RUNNING);
	WRITE_ONCE(keeper.overdue, false);
	keeper.moment = moment;
	keeper.unrestored = unrestored;
	spin_unlock(&sync_lock);
	wake_up_all(&progress);
}

u64 sqsq_sync_save_age(void)
{
	ktime_t moment;

	spin_lock(&sync_lock);
	moment = keeper.moment;
	spin_unlock(&sync_lock);
	return moment ? max(ktime_get() - moment, 1LL) : 0;
}

/* Returns the number of a cut that has all that the caller has done. */
static unsigned long ask_for_save(void)
{
	unsigned long cut;

	spin_lock(&sync_lock);
	cut = sqsq_last_cut() + 1;
	WRITE_ONCE(keeper.wanted, cut);
	spin_unlock(&sync_lock);
	wake_up(&demand);
	return cut;
}

static bool is_saved(unsigned long cut)
{
	return !is_after(cut, READ_ONCE(keeper.saved));
}

/* The keeper's last save includes all of an evacuated queue, and no other save follows. */
static bool are_evacuated(struct sqsq_queue *const *queues, unsigned int count)
{
	while (count--)
		if (READ_ONCE(queues[count]->life) != SQSQ_EVACUATED)
			return false;
	return true;
}

static bool is_running(void)
{
	return READ_ONCE(keeper.state) == SQSQ_KEEPER_RUNNING;
}

static bool is_saving(void)
{
	return is_running() && !READ_ONCE(keeper.overdue);
}

/* Waits for a keeper before a send, so that a send that could not be saved queues nothing. */
int sqsq_sync_await_keeper(struct sqsq_file *file, const struct sqsq_queue *q)
{
	long timeout = sqsq_file_may_wait(file) ? nsecs_to_jiffies(SQSQ_SYNC_WAIT) : 0;

	/* A restart would begin the wait anew, so a signal ends it for good. */
	if (wait_event_interruptible_timeout(progress, is_saving() || sqsq_queue_refusal(q),
					     timeout) < 0)
		return -EINTR;
	return sqsq_queue_refusal(q) ?: is_saving() ? 0 : -SQSQ_E_NO_KEEPER;
}

/*
 * After a change to @queues: returns whether all that the caller has done is on disk. That
 * is committed, so only a fatal signal ends this wait. A keeper may restart meanwhile.
 */
bool sqsq_sync_await_disk(struct sqsq_queue *const *queues, unsigned int count)
{
	unsigned long cut = ask_for_save();
	bool late, saved;

	late = !wait_event_killable_timeout(progress, is_saved(cut) || are_evacuated(queues, count),
					    nsecs_to_jiffies(SQSQ_SYNC_WAIT));
	spin_lock(&sync_lock);
	saved = is_saved(cut) || are_evacuated(queues, count);
	if (late && !saved)
		WRITE_ONCE(keeper.overdue, true);
	spin_unlock(&sync_lock);
	return saved;
}

static int mark_unsaved(const struct sqsq_send_args *args)
{
	struct sqsq_send_result __user *results = u64_to_user_ptr(args->results);
	unsigned int i;
	s32 status;

	for (i = 0; results && i < args->count; i++)
		if (get_user(status, &results[i].status) ||
		    (status > 0 && put_user(-SQSQ_E_UNSAVED, &results[i].status)))
			return -EFAULT;
	return -SQSQ_E_UNSAVED;
}

/* A duplicate waits too, since its original may not be on disk yet. */
int sqsq_ioctl_send_sync(struct sqsq_file *file, union sqsq_args *args,
			 union sqsq_args __user *user)
{
	struct sqsq_queue *q = file->client.queue;
	int result = sqsq_check_batch(args->send.count, 0) ?: sqsq_sync_await_keeper(file, q) ?:
		     sqsq_ioctl_send(file, args, user);

	if (result <= 0 || sqsq_sync_await_disk(&q, 1))
		return result;
	return mark_unsaved(&args->send);
}

int sqsq_ioctl_flush(struct sqsq_file *file, union sqsq_args *args, union sqsq_args __user *user)
{
	unsigned long cut;

	if (!sqsq_namespace_is_kept(file->net) || READ_ONCE(keeper.state) == SQSQ_KEEPER_NONE)
		return -SQSQ_E_NO_KEEPER;
	cut = ask_for_save();
	if (wait_event_interruptible(progress, is_saved(cut) || !is_running()))
		return -EINTR;
	return is_saved(cut) ? 0 : -SQSQ_E_UNSAVED;
}

int sqsq_ioctl_keeper_stat(struct sqsq_file *file, union sqsq_args *args,
			   union sqsq_args __user *user)
{
	struct sqsq_registry *registry = sqsq_registry_of(file->net);
	struct sqsq_keeper_stat stat = { .state = SQSQ_KEEPER_ELSEWHERE };

	if (sqsq_namespace_is_kept(file->net)) {
		stat.save_age_ns = sqsq_sync_save_age();
		spin_lock(&sync_lock);
		stat.state = keeper.state;
		stat.unrestored = keeper.unrestored;
		spin_unlock(&sync_lock);
	}
	mutex_lock(&registry->lock);
	stat.reserved_names = registry->reserved_count;
	stat.all_reserved = registry->all_reserved;
	mutex_unlock(&registry->lock);
	return copy_to_user(u64_to_user_ptr(args->keeper_stat.stat), &stat, sizeof(stat)) ?
	       -EFAULT : 0;
}
