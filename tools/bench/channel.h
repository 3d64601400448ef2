/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A channel is one queue of one contender. A new kind of IPC needs a struct
 * transport, and a line in the suites that should run it.
 */
#ifndef CHANNEL_H
#define CHANNEL_H

#include <sqsq.h>

#include "bench.h"
#include "payload.h"

/* The peers that ratios are given for. */
#define POSIX_MQ "POSIX mq"
#define SYSV_MSG "SysV msg"
#define PEER_COLUMNS(key)					\
	{ "vs_posix_mq", "vs " POSIX_MQ, 2, key, POSIX_MQ },	\
	{ "vs_sysv_msg", "vs " SYSV_MSG, 2, key, SYSV_MSG }

struct channel;

/* Those that return an int return a negated error if they fail. */
struct transport {
	size_t size;	/* of its own structure, which starts with a struct channel */
	/* Makes a queue with room for channel->capacity messages. */
	int (*create)(struct channel *channel);
	/* Optional: a new process is about to use the queue. */
	void (*attach)(struct channel *channel);
	/* Sends exactly @count, which is at most a batch, and returns 0. */
	int (*send)(struct channel *channel, unsigned int count);
	/* Checks up to @max and returns how many. Only a blocking channel waits for one. */
	int (*receive)(struct channel *channel, unsigned int max);
	/* Optional: finishes with the messages received so far. */
	void (*flush)(struct channel *channel);
	/* Also called after a create that failed. */
	void (*destroy)(struct channel *channel);
};

extern const struct transport sqsq_transport, mq_transport, sysv_transport, socket_transport;

struct contender {
	const char *name;
	const struct transport *transport;
	bool busy_polls;
	/* The rest are for sqsq. */
	enum sqsq_dedup_mode fifo_dedup;	/* zero for a standard queue */
	bool separate_delete;			/* not riding on the next receive */
	unsigned int bind_flags;
	uint64_t max_in_flight;
};

struct channel {
	const struct contender *contender;
	struct workload load;
	unsigned int capacity;
	bool blocking;
	struct payloads payloads;
};

/* Returns NULL, having reported the row as skipped, if a peer cannot take the workload. */
struct channel *channel_create(const struct contender *contender, const struct workload *load,
			       unsigned int capacity, bool blocking);
void channel_attach(struct channel *channel);
void channel_flush(struct channel *channel);
/* NULL is harmless. */
void channel_destroy(struct channel *channel);

/* Passes @result on, unless it is an error: that ends the program. */
int channel_must(const struct channel *channel, int result);
/* These move exactly @count messages, a batch at a time. */
void channel_send(struct channel *channel, unsigned int count);
void channel_receive(struct channel *channel, unsigned int count);
/*
 * Sends @burst messages and receives them, until at least @count have passed,
 * and returns the time that one took. The channel must not be blocking.
 */
double channel_cycle(struct channel *channel, unsigned int burst, unsigned int count);

/* For suites that do more with a channel of sqsq_transport than send and receive. */
struct sqsq *channel_queue(struct channel *channel);
struct sqsq_stat channel_stat(struct channel *channel);

#endif /* CHANNEL_H */
