/* SPDX-License-Identifier: GPL-2.0 */
/* Locks, time and identity for the one task that there is. It is root, and it never sleeps. */
#ifndef SHIM_TASK_H
#define SHIM_TASK_H

#include "base.h"

typedef struct { int locked; } spinlock_t;

void spin_lock(spinlock_t *lock);
void spin_unlock(spinlock_t *lock);

#define DEFINE_SPINLOCK(name)		spinlock_t name
#define spin_lock_init(lock)		(*(lock) = (spinlock_t){})
#define spin_lock_nested(lock, class)	spin_lock(lock)
#define spin_lock_nest_lock(lock, outer)	spin_lock(lock)
#define rcu_read_lock()			((void)0)
#define rcu_read_unlock()		((void)0)

typedef s64 ktime_t;

#define KTIME_MAX	LLONG_MAX
#define KTIME_MIN	LLONG_MIN
#define NSEC_PER_USEC	1000L
#define NSEC_PER_MSEC	1000000L
#define NSEC_PER_SEC	1000000000L

ktime_t ktime_get(void);
ktime_t ktime_mono_to_real(ktime_t time);
#define ktime_get_real_ns()		ktime_mono_to_real(ktime_get())
#define ktime_add_safe(time, more)	((time) + min_t(s64, more, KTIME_MAX - (time)))

void get_random_bytes(void *bytes, size_t len);
u64 get_random_u64(void);

struct rnd_state {
};

#define prandom_seed_state(state, seed)	shim_lacks("chaos")
#define prandom_u32_state(state)	((u32)shim_lacks("chaos"))

/* No timer fires. Whoever takes a queue's lock does all that is due, so no answer changes. */
enum hrtimer_restart { HRTIMER_NORESTART };

struct hrtimer {
	enum hrtimer_restart (*function)(struct hrtimer *timer);
};

struct work_struct {
	void (*function)(struct work_struct *work);
};

struct delayed_work {
	struct work_struct work;
};

#define jiffies					0UL
#define msecs_to_jiffies(ms)			(ms)
#define INIT_DELAYED_WORK(delayed, run)		INIT_WORK(&(delayed)->work, run)
#define cancel_delayed_work_sync(delayed)	((void)0)
#define queue_delayed_work(queue, work, ticks)	shim_lacks("workers")
#define hrtimer_init(timer, clock, mode)	((void)0)
#define hrtimer_start(timer, at, mode)		((void)0)
#define hrtimer_cancel(timer)			((void)0)
#define INIT_WORK(work, run)			((work)->function = (run))
#define cancel_work_sync(work)			((void)0)
#define alloc_workqueue(...)			ERR_PTR(shim_lacks("workers"))
#define destroy_workqueue(queue)		shim_lacks("workers")
#define queue_work(queue, work)			shim_lacks("workers")

typedef struct { u32 val; } kuid_t, kgid_t;

struct user_namespace {
	struct user_namespace *parent;
	kuid_t owner;
};

struct mem_cgroup {
	struct { u64 serial_nr; } css;
};

struct task_struct {
	pid_t tgid;
	u64 start_time;
	struct { u64 sum_exec_runtime; } se;
	struct { u64 serial_nr; } *cgroup;
	struct mem_cgroup *active_memcg;
	struct user_namespace *user_ns;
	kuid_t uid;
};

extern struct task_struct *current;
extern struct user_namespace init_user_ns;

#define GLOBAL_ROOT_UID			((kuid_t){ 0 })
#define __kuid_val(uid)			((uid).val)
#define uid_eq(a, b)			((a).val == (b).val)
#define from_kuid_munged(ns, uid)	((uid).val)
#define from_kgid_munged(ns, gid)	((gid).val)
#define current_user_ns()		(current->user_ns)
#define current_euid()			(current->uid)
#define current_fsuid()			(current->uid)
#define current_fsgid()			(current->uid)
#define task_css(task, subsystem)	((task)->cgroup)
#define set_active_memcg(memcg)		({ xchg(&current->active_memcg, memcg); })
#define get_mem_cgroup_from_mm(mm)	NULL
#define mem_cgroup_put(memcg)		((void)0)
#define pid_task(pid, type)		current
#define task_tgid_vnr(task)		((task)->tgid)
#define signal_pending(task)		false
#define fatal_signal_pending(task)	false
#define need_resched()			false
#define single_task_running()		true
#define num_online_cpus()		1
#define cond_resched()			((void)0)
#define cpu_relax()			((void)0)

/* Nobody ever waits, so there is nobody to wake. */
typedef struct { struct list_head head; } wait_queue_head_t;

enum { EPOLLIN = 0x1, EPOLLOUT = 0x4, EPOLLERR = 0x8, EPOLLHUP = 0x10, EPOLLRDNORM = 0x40,
       EPOLLWRNORM = 0x100 };

#define init_waitqueue_head(queue)		INIT_LIST_HEAD(&(queue)->head)
#define waitqueue_active(queue)			(!list_empty(&(queue)->head))
#define wake_up_all(queue)			WARN_ON_ONCE(waitqueue_active(queue))
#define wake_up_interruptible_all(queue)	wake_up_all(queue)
#define __wake_up(queue, ...)			wake_up_all(queue)
#define wait_event_idle(queue, condition)	({ (condition) ? 0 : shim_lacks("sleep"); })
#define set_current_state(state)		shim_lacks("sleep")
#define __set_current_state(state)		shim_lacks("sleep")
#define schedule_hrtimeout_range(...)		shim_lacks("sleep")
#define wake_up_process(task)			shim_lacks("sleep")

/* What struct sqsq_file is made of. */
struct file {
	unsigned int f_flags;
};

struct vm_area_struct;

struct mutex {
};

#define mutex_init(mutex)	((void)0)
#define mutex_lock(mutex)	((void)0)
#define mutex_unlock(mutex)	((void)0)

#define O_NONBLOCK 04000

#endif
