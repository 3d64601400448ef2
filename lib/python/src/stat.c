// SPDX-License-Identifier: MIT
/* A queue's gauges and counters as a dict, under the names that <linux/sqsq.h> gives them. */
#include "binding.h"

#define GAUGE(name) { #name, offsetof(struct sqsq_stat, gauges.name) }
#define COUNTER(name) { #name, offsetof(struct sqsq_stat, counters.name) }

static const struct {
	const char *name;
	size_t offset;
} figures[] = {
	GAUGE(visible), GAUGE(in_flight), GAUGE(delayed), GAUGE(held), GAUGE(oldest_age_ns),
	GAUGE(active_groups), GAUGE(in_flight_groups), GAUGE(available_groups), GAUGE(held_groups),
	GAUGE(paused_groups), GAUGE(noisy_groups), GAUGE(quiet_visible), GAUGE(quiet_in_flight),
	GAUGE(quiet_delayed), GAUGE(dedup_ids), GAUGE(bytes), GAUGE(dedup_bytes),
	GAUGE(reserved_bytes), GAUGE(waiting_receivers), GAUGE(waiting_senders),
	GAUGE(save_age_ns),

	COUNTER(sent), COUNTER(sent_bytes), COUNTER(duplicates), COUNTER(refused_full),
	COUNTER(received), COUNTER(redelivered), COUNTER(empty_receives),
	COUNTER(limited_receives), COUNTER(deleted), COUNTER(late_deletes), COUNTER(stale_handles),
	COUNTER(extended), COUNTER(released), COUNTER(leases_expired), COUNTER(rejected),
	COUNTER(expired), COUNTER(purged), COUNTER(dropped), COUNTER(retried),
	COUNTER(dead_lettered), COUNTER(dead_letters_in), COUNTER(redriven_out),
	COUNTER(redriven_in), COUNTER(wakeups), COUNTER(timer_runs),
};

PyObject *from_stat(const struct sqsq_stat *stat)
{
	OWNED PyObject *dict = PyDict_New();

	for (size_t i = 0; dict && i < ARRAY_SIZE(figures); i++) {
		const __u64 *figure = (const void *)((const char *)stat + figures[i].offset);

		if (!set_item(dict, figures[i].name, PyLong_FromUnsignedLongLong(*figure)))
			return NULL;
	}
	return Py_XNewRef(dict);
}
