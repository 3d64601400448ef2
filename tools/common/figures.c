// SPDX-License-Identifier: GPL-2.0
#include "command.h"
#include "figures.h"

#define GAUGE(field, unit, help) FIGURE(gauges, field, #field unit, help)
#define COUNTER(field, help) FIGURE(counters, field, #field "_total", help)

const struct figure gauge_figures[] = {
	GAUGE(visible, "_messages", "Messages that are ready, if only behind a leased one"),
	GAUGE(in_flight, "_messages", "Messages that are leased"),
	GAUGE(delayed, "_messages", "Messages whose delay is not over"),
	GAUGE(held, "_messages", "Messages that wait for an operator"),
	FIGURE(gauges, oldest_age_ns, "oldest_age_seconds", "Time since the oldest message came"),
	GAUGE(active_groups, "", "Groups that have a message"),
	GAUGE(in_flight_groups, "", "Groups that have a lease"),
	GAUGE(available_groups, "", "Groups that a receive could take from"),
	GAUGE(held_groups, "", "Groups that have a held message"),
	GAUGE(paused_groups, "", "Groups that are paused"),
	GAUGE(noisy_groups, "", "Tenants with 30 leases and over a tenth of all"),
	GAUGE(quiet_visible, "_messages", "Visible messages, without the noisy tenants'"),
	GAUGE(quiet_in_flight, "_messages", "Leased messages, without the noisy tenants'"),
	GAUGE(quiet_delayed, "_messages", "Delayed messages, without the noisy tenants'"),
	GAUGE(dedup_ids, "", "Dedup ids that are remembered"),
	FIGURE(gauges, bytes, "used_bytes", "Memory that counts against max-bytes"),
	GAUGE(dedup_bytes, "", "The part of the memory that dedup ids take"),
	GAUGE(reserved_bytes, "", "The part of the memory that is set aside for leases"),
	GAUGE(waiting_receivers, "", "Callers that wait inside a receive; pollers do not count"),
	GAUGE(waiting_senders, "", "Callers that wait for room"),
	FIGURE(gauges, save_age_ns, "save_age_seconds",
	       "The age of its last save, or 0 if it has had none"),
	{}
};

const struct figure counter_figures[] = {
	COUNTER(sent, "Messages queued; duplicates do not count"),
	COUNTER(sent_bytes, "Bytes of the attributes and bodies queued"),
	COUNTER(duplicates, "Sends dropped as duplicates"),
	COUNTER(refused_full, "Sends refused because the queue was full"),
	COUNTER(received, "Deliveries"),
	COUNTER(redelivered, "Deliveries that were not a message's first"),
	COUNTER(empty_receives, "Receives that found nothing"),
	COUNTER(limited_receives, "Receives that met max-in-flight"),
	COUNTER(deleted, "Messages deleted"),
	COUNTER(late_deletes, "Deletes that came after the lease's end"),
	COUNTER(stale_handles, "Handles refused because the lease was over"),
	COUNTER(extended, "Changes to the end of a lease"),
	COUNTER(released, "Leases ended by request, by a close or behind a reject"),
	COUNTER(leases_expired, "Leases that ran out"),
	COUNTER(rejected, "Messages rejected"),
	COUNTER(expired, "Messages removed by retention"),
	COUNTER(purged, "Messages removed by a purge"),
	COUNTER(dropped, "Messages dropped by an operator"),
	COUNTER(retried, "Held messages made ready again"),
	COUNTER(dead_lettered, "Messages moved from this queue to its dlq"),
	COUNTER(dead_letters_in, "Messages moved to this queue as to a dlq"),
	COUNTER(redriven_out, "Messages redriven from this queue"),
	COUNTER(redriven_in, "Messages redriven to this queue"),
	COUNTER(wakeups, "Wake-ups of waiting receivers"),
	COUNTER(timer_runs, "Runs of the queue's timer"),
	{}
};

_Static_assert((ARRAY_SIZE(gauge_figures) - 1) * sizeof(__u64) ==
	       offsetof(struct sqsq_gauges, reserved), "every gauge is shown");
_Static_assert((ARRAY_SIZE(counter_figures) - 1) * sizeof(__u64) ==
	       offsetof(struct sqsq_counters, reserved), "every counter is shown");

struct cell *add_figures(struct cell *cell, const struct figure *figure,
			 const struct sqsq_stat *stat)
{
	for (; figure->name; figure++)
		*cell++ = number_cell(figure->name, figure_value(figure, stat));
	return cell;
}
