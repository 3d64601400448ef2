// SPDX-License-Identifier: GPL-2.0
/* A round: the steps that one seed stands for, starting from no queues. */
#include "checker.h"

struct profile profile;

static void step_sleep(struct client *client)
{
	(void)client;
	/* The long ones outlast the default lease and dedup window. */
	pass_ticks(one_in(300) ? one_of(33, 333, 333, 3333) : one_of(1, 1, 1, 2));
}

static const struct step {
	void (*run)(struct client *client);
	unsigned int weight;
	unsigned int right;		/* 0 if any descriptor will do */
	unsigned long ioctl;
} steps[] = {
	{ step_send,			130, SQSQ_WRITE, SQSQ_IOC_SEND },
	{ step_post,			40, SQSQ_WRITE, SQSQ_IOC_SEND },
	{ step_exchange,		60, SQSQ_READ, SQSQ_IOC_EXCHANGE },
	{ step_receive,			260, SQSQ_READ, SQSQ_IOC_RECEIVE },
	{ step_delete,			60, SQSQ_READ, SQSQ_IOC_DELETE },
	{ step_change_visibility,	100, SQSQ_READ, SQSQ_IOC_CHANGE_VISIBILITY },
	{ step_reject,			30, SQSQ_READ, SQSQ_IOC_REJECT },
	{ step_peek,			30, SQSQ_READ, SQSQ_IOC_PEEK },
	{ step_groups,			10, SQSQ_READ, SQSQ_IOC_GROUPS },
	{ step_redrive,			30, SQSQ_READ, SQSQ_IOC_REDRIVE },
	{ step_control,			70, SQSQ_MANAGE, SQSQ_IOC_CONTROL },
	{ step_set,			40, SQSQ_MANAGE, SQSQ_IOC_SET },
	{ step_purge,			3, SQSQ_MANAGE, SQSQ_IOC_PURGE },
	{ step_destroy,			1, SQSQ_MANAGE, SQSQ_IOC_DESTROY },
	{ step_close,			15, 0, 0 },
	{ step_list,			2, 0, 0 },
	{ step_poll,			30, 0, 0 },
	{ step_sleep,			25, 0, 0 },
};

static unsigned int weights[ARRAY_SIZE(steps)], total_weight;

static void choose_profile(void)
{
	profile.queues = 1 + one_of(0, 1, 1, 2, 2, QUEUES - 1);
	profile.fifo_queues = one_of(0, 0, 2, QUEUES, QUEUES, QUEUES);
	profile.groups = one_of(1, 2, 3, 3, 6, GROUPS - 1);
	profile.depth = one_of(4, 8, 8, 16, 16, 32);
	profile.batch = one_of(2, 4, 4, 10);
	profile.steps_per_tick = 80;
	/* Long batches cross the points where the module drops its lock. */
	if (one_in(25)) {
		profile.depth = 100;
		profile.batch = 80;
		profile.steps_per_tick = 6;
	}
	profile.audit_period = one_of(4, 16, 64);
	profile.small_queues = one_in(5);
	profile.epoll = one_in(3);
	trace("%ld queues, of which up to %ld are FIFO, and %ld groups", profile.queues,
	      profile.fifo_queues, profile.groups);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		weights[i] = steps[i].weight * one_of(1, 2, 2, 4);
		total_weight += weights[i];
	}
}

static const struct step *random_step(void)
{
	unsigned int ticket = below(total_weight), i = 0;

	while (ticket >= weights[i])
		ticket -= weights[i++];
	return &steps[i];
}

void catch_up_everywhere(void)
{
	for (int slot = 0; slot < QUEUES; slot++)
		if (queues[slot])
			catch_up(queues[slot]);
}

static void check_refusal(struct client *client, const struct step *step)
{
	bool denied = !(client->flags & step->right);
	struct request *request = new_request(step->ioctl);
	int result;

	/* The first byte of the body becomes the dedup id that a FIFO queue may need. */
	request->records->header.dedup_id_len = client->queue->fifo;
	request->records->header.body_len -= client->queue->fifo;
	result = submit(client->descriptor, request);
	trace("ioctl %#lx on c%ld: %ld", step->ioctl, client->slot, result);
	expect((denied && result == -SQSQ_E_DENIED) ||
	       (client->queue->destroyed && result == -SQSQ_E_DESTROYED));
	if (one_in(2))
		step_close(client);
}

static void take_step(void)
{
	struct client *client = &clients[below(CLIENTS)];
	const struct step *step = random_step();
	struct queue *queue = client->queue;

	/* Unchecked, sends would make every queue deep and every step slow. */
	while (queue && step->ioctl == SQSQ_IOC_SEND && queue->depth > 2 * profile.depth &&
	       !one_in(8))
		step = random_step();
	settle_posts(client, step->run == step_set);
	focus_on(queue, NULL);
	if (!queue)
		step_bind(client);
	else if (step->right && (queue->destroyed || !(client->flags & step->right)))
		check_refusal(client, step);
	else
		step->run(client);
}

static void audit(struct queue *queue)
{
	check_stat(queue);
	check_contents(queue);
}

void run_round(uint64_t seed)
{
	seed_random(seed);
	choose_profile();
	for (int slot = 0; slot < CLIENTS; slot++)
		clients[slot].slot = slot;
	start_ticking();
	for (int left = ROUND_STEPS; left--;) {
		take_step();
		for (int slot = 0; slot < QUEUES; slot++) {
			if (!queues[slot])
				continue;
			catch_up(queues[slot]);
			learn_arrivals(queues[slot]);
			if (one_in(profile.audit_period * profile.queues) || !left)
				audit(queues[slot]);
		}
		if (profile.epoll)
			check_edges();
		make_time_for_a_step();
	}
}
