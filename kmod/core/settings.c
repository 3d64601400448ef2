// SPDX-License-Identifier: GPL-2.0
/* Checking, applying and reading settings. */
#include <linux/cred.h>
#include <linux/sizes.h>

#include "core/admin.h"

#define DEFAULT_MAX_RECEIVES	10
#define ALL_SETTINGS		(2 * SQSQ_SET_CHAOS - 1)
#define FIFO_SETTINGS		(SQSQ_SET_DEDUP | SQSQ_SET_DEDUP_WINDOW | SQSQ_SET_DEDUP_SCOPE)
/* For these zero means a default that depends on whether there is a dlq. */
#define FOLLOW_THE_DLQ		(SQSQ_SET_MAX_RECEIVES | SQSQ_SET_ON_POISON)

struct setting {
	u32 bit;
	u16 offset;
	u16 error;
	u64 min, max;
};

#define SETTING(NAME, field, min, max) \
	{ SQSQ_SET_##NAME, offsetof(struct sqsq_settings, field), SQSQ_E_##NAME, min, max }

static const struct setting numbers[] = {
	SETTING(VISIBILITY, visibility_ns, 0, SQSQ_VISIBILITY_MAX),
	{ SQSQ_SET_WAIT, offsetof(struct sqsq_settings, wait_ns), 0, 0, SQSQ_FOREVER },
	SETTING(DELAY, delay_ns, 0, SQSQ_RETENTION_MAX),
	SETTING(RETENTION, retention_ns, SQSQ_MSEC, SQSQ_RETENTION_MAX),
	SETTING(DEDUP, dedup, SQSQ_DEDUP_ID, SQSQ_DEDUP_OFF),
	SETTING(DEDUP_WINDOW, dedup_window_ns, SQSQ_MSEC, SQSQ_DEDUP_WINDOW_MAX),
	SETTING(DEDUP_SCOPE, dedup_scope, SQSQ_SCOPE_QUEUE, SQSQ_SCOPE_GROUP),
	SETTING(MAX_RECEIVES, max_receives, 0, SQSQ_MAX_RECEIVES_MAX),
	SETTING(ON_POISON, on_poison, 0, SQSQ_POISON_HOLD),
	SETTING(MAX_MESSAGE, max_message, 1, SQSQ_MAX_MESSAGE_MAX),
	SETTING(MAX_IN_FLIGHT, max_in_flight, 1, U64_MAX),
	SETTING(MAX_BYTES, max_bytes, SQSQ_MAX_BYTES_MIN, U64_MAX),
	SETTING(MODE, mode, 0, 0666),
	SETTING(GID, gid, 0, U32_MAX),
	SETTING(RULES, rules, SQSQ_RULES_NATIVE, SQSQ_RULES_SQS),
	SETTING(DURABILITY, durability, SQSQ_DURABILITY_MEMORY, SQSQ_DURABILITY_SYNC),
	SETTING(CHAOS, chaos, 0, U64_MAX),
};

static u64 *field(const struct sqsq_settings *values, const struct setting *setting)
{
	return (void *)values + setting->offset;
}

static bool is_allowed(const struct setting *setting, u64 value)
{
	if (setting->bit == SQSQ_SET_RETENTION && value == SQSQ_FOREVER)
		return true;
	if (setting->bit == SQSQ_SET_MODE && (value & ~setting->max))
		return false;
	return value >= setting->min && value <= setting->max;
}

static void derive(struct sqsq_queue *q)
{
	q->max_receives = q->settings.max_receives ?: q->dlq ? DEFAULT_MAX_RECEIVES : U32_MAX;
}

void sqsq_settings_init(struct sqsq_queue *q)
{
	q->settings = (struct sqsq_settings){
		.visibility_ns = 30 * SQSQ_SEC,
		.retention_ns = SQSQ_FOREVER,
		.max_message = SZ_1M,
		.max_in_flight = 120000,
		.max_bytes = sqsq_usable_ram() / 16,
		.mode = 0600,
		.rules = SQSQ_RULES_NATIVE,
		.durability = SQSQ_DURABILITY_LAZY,
	};
	if (q->info.flags & SQSQ_QUEUE_TEMPORARY) {
		q->settings.max_bytes = SZ_4M;
		q->settings.durability = SQSQ_DURABILITY_MEMORY;
	}
	if (q->fifo) {
		q->settings.dedup = SQSQ_DEDUP_ID;
		q->settings.dedup_window_ns = 5 * SQSQ_MINUTE;
		q->settings.dedup_scope = SQSQ_SCOPE_QUEUE;
	}
	q->gid = current_fsgid();
	derive(q);
}

/* Checks all that needs no queue, and adds each number that is not zero to ->given. */
int sqsq_settings_check(struct sqsq_settings *values, bool fifo)
{
	const struct setting *setting;

	if (values->given & ~(u64)ALL_SETTINGS)
		return -SQSQ_E_FLAGS;
	if (memchr_inv(values->reserved, 0, sizeof(values->reserved)))
		return -SQSQ_E_RESERVED;
	for (setting = numbers; setting < numbers + ARRAY_SIZE(numbers); setting++) {
		u64 value = *field(values, setting);

		if (!value && !(values->given & setting->bit))
			continue;
		values->given |= setting->bit;
		if (!fifo && (setting->bit & FIFO_SETTINGS))
			return -SQSQ_E_FIFO_ONLY;
		if (!is_allowed(setting, value))
			return -setting->error;
	}
	return sqsq_chaos_is_valid(values->chaos, fifo) ? 0 : -SQSQ_E_CHAOS;
}

/* The work that a change causes is done, in steps, by the next sqsq_queue_lock(). */
static void react(struct sqsq_queue *q, const struct sqsq_settings *old)
{
	if (q->settings.retention_ns != old->retention_ns)
		sqsq_expiry_start_over(q);
	if (q->fifo && q->settings.delay_ns > old->delay_ns)
		q->expiry.delay_raised = true;
	if (q->settings.dedup_scope != old->dedup_scope)
		q->dedup.other_scope = sqsq_table_count(&q->dedup.table);
	sqsq_timer_recheck(q);
	if (q->settings.max_in_flight > old->max_in_flight)
		sqsq_announce_all(q);
	sqsq_wake_all_senders(q);
}

/* A plain spin_lock() is enough for this. It works on a stopped queue too. */
int sqsq_settings_apply(struct sqsq_queue *q, const struct sqsq_change *change)
{
	const struct sqsq_settings *values = change->values;
	const struct sqsq_settings old = q->settings;
	const struct setting *setting;

	lockdep_assert_held(&q->lock);
	/* The groups that have leases were filed under the old rules. */
	if ((values->given & SQSQ_SET_RULES) && values->rules != old.rules &&
	    q->count[SQSQ_LEASED])
		return -SQSQ_E_RULES;
	if ((values->given & SQSQ_SET_DURABILITY) && values->durability != old.durability &&
	    (q->info.flags & SQSQ_QUEUE_TEMPORARY))
		return -SQSQ_E_DURABILITY;
	for (setting = numbers; setting < numbers + ARRAY_SIZE(numbers); setting++)
		if (values->given & setting->bit)
			*field(&q->settings, setting) = *field(values, setting);
	if (!sqsq_delay_is_valid(q->settings.delay_ns, q->settings.retention_ns)) {
		q->settings = old;
		return -SQSQ_E_DELAY;
	}
	q->settings.given |= values->given;
	if (values->given & SQSQ_SET_GID)
		q->gid = change->gid;
	if (values->given & SQSQ_SET_CHAOS)
		sqsq_chaos_start(q);
	if (values->given & SQSQ_SET_DLQ) {
		sqsq_queue_put(q->dlq);
		q->dlq = change->dlq ? sqsq_queue_get(change->dlq) : NULL;
	}
	q->modified_ns = ktime_get_real_ns();
	derive(q);
	react(q, &old);
	return 0;
}

/* Returns how many messages the change would remove at once, or an error. */
static int count_losses(struct sqsq_queue *q, const struct sqsq_settings *values)
{
	struct sqsq_cursor cursor = {};
	struct sqsq_message *message;
	unsigned int steps = 0;
	int count = 0;

	if (!(values->given & SQSQ_SET_RETENTION) ||
	    values->retention_ns >= q->settings.retention_ns)
		return 0;
	sqsq_cursor_begin(q, &cursor, NULL);
	while (!IS_ERR_OR_NULL(message = sqsq_cursor_next(q, &cursor, NULL, &steps))) {
		if (count < INT_MAX &&
		    sqsq_retention_would_remove(q, message, values->retention_ns))
			count++;
		sqsq_cursor_advance(q, &cursor);
	}
	sqsq_cursor_stop(q, &cursor);
	return PTR_ERR_OR_ZERO(message) ?: count;
}

/* Returns 0, an error, or with @keep_messages how many the change would have removed. */
int sqsq_settings_change(struct sqsq_queue *q, const struct sqsq_change *change, bool keep_messages)
{
	int result;

	sqsq_queue_lock(q);
	result = keep_messages ? count_losses(q, change->values) : 0;
	/* What has been posted was promised a place under the old settings. */
	sqsq_rings_close(q);
	result = result ?: sqsq_queue_refusal(q) ?: sqsq_settings_apply(q, change);
	/* This does the work that the change has caused, and rearms the timer. */
	sqsq_queue_relock(q);
	sqsq_queue_unlock(q);
	return result;
}

/* Gives a restored queue every number of @values. Returns false if one is not valid for it. */
bool sqsq_settings_restore(struct sqsq_queue *q, const struct sqsq_settings *values)
{
	u64 applicable = ALL_SETTINGS & ~(q->fifo ? 0 : FIFO_SETTINGS);
	struct sqsq_settings all = *values;

	all.given = applicable;
	if ((values->given & ~applicable) || sqsq_settings_check(&all, q->fifo) ||
	    !sqsq_delay_is_valid(values->delay_ns, values->retention_ns))
		return false;
	q->settings = *values;
	derive(q);
	return true;
}

void sqsq_settings_read(const struct sqsq_queue *q, struct sqsq_settings *values)
{
	*values = q->settings;
	values->max_receives = q->max_receives == U32_MAX ? 0 : q->max_receives;
	values->on_poison = sqsq_poison_policy(q);
	values->gid = from_kgid_munged(current_user_ns(), q->gid);
	if (q->dlq)
		memcpy(values->dlq, q->dlq->info.name, sizeof(values->dlq));
	if (!q->settings.max_receives)
		values->given &= ~(u64)SQSQ_SET_MAX_RECEIVES;
	if (!q->settings.on_poison)
		values->given &= ~(u64)SQSQ_SET_ON_POISON;
}

/* Whether the queue already has every setting in @change. */
bool sqsq_settings_match(const struct sqsq_queue *q, const struct sqsq_change *change)
{
	const struct sqsq_settings *values = change->values;
	const struct setting *setting;
	struct sqsq_settings in_force;

	sqsq_settings_read(q, &in_force);
	for (setting = numbers; setting < numbers + ARRAY_SIZE(numbers); setting++) {
		u64 value = *field(values, setting);

		if (!(values->given & setting->bit))
			continue;
		if (!value && (setting->bit & FOLLOW_THE_DLQ) && !*field(&q->settings, setting))
			continue;
		if (value != *field(&in_force, setting))
			return false;
	}
	return !(values->given & SQSQ_SET_DLQ) || q->dlq == change->dlq;
}
