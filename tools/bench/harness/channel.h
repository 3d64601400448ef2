/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A channel is one queue of one contender. A new kind of IPC needs a struct
 * transport, and a line in the suites that should run it.
 */
#ifndef CHANNEL_H
#define CHANNEL_H

#include <sqsq.h>
#include <sys/types.h>

#include "bench.h"
#include "payload.h"
#include "watchdog.h"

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
	/* For a contender that exchanges: both of those, for one message each. */
	int (*exchange)(struct channel *out, struct channel *in);
	/* Optional: finishes with the messages received so far. */
	void (*flush)(struct channel *channel);
	/* Optional: a descriptor for epoll. */
	int (*fd)(struct channel *channel);
	/* For a contender on disk: ends its server, and starts another on what that has left. */
	void (*stop)(struct channel *channel);
	int (*start)(struct channel *channel);
	/* Also called after a create that failed. */
	void (*destroy)(struct channel *channel);
};

extern const struct transport sqsq_transport, mq_transport, sysv_transport, socket_transport;
extern const struct transport beanstalkd_transport, redis_transport, null_transport;
extern const struct transport gateway_transport, emulator_transport, moto_transport;
extern const struct transport beanstalkd_tcp_transport;

/* Of the dedup ids that sqsq_transport makes: that of a UUID. */
#define DEDUP_ID_LEN 36

enum waiting {
	WAIT_IN_RECEIVE,
	WAIT_IN_EPOLL,
	WAIT_BUSILY,
};

enum sending {
	SEND_IN_BATCHES,
	SEND_SINGLY,
	POST,
};

struct contender {
	const char *name;
	const struct transport *transport;
	const void *detail;	/* for its suite */
	unsigned int slowness;	/* if set, it divides the number of messages */
	enum waiting waiting;
	unsigned int min_size;	/* if set, sizes are mixed, from this up to the workload's */
	enum sqsq_durability durability;	/* if set, it is on disk, and flushes likewise */
	/* The rest are for sqsq. */
	enum sqsq_dedup_mode fifo_dedup;	/* zero for a standard queue */
	bool tenants;				/* groups on a standard queue */
	bool skewed_groups;
	bool attributes;
	bool separate_delete;			/* not riding on the next receive */
	bool exchanges;
	enum sending sending;
	unsigned int bind_flags;
	uint64_t max_in_flight;
};

struct channel {
	const struct contender *contender;
	struct workload load;
	unsigned int capacity;
	bool blocking;	/* in its own calls */
	int epoll;	/* in a worker that waits there, else -1 */
	pid_t server;	/* if the transport has one */
	char *folder;	/* the server's own, if the contender is on disk */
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
/* One message each, in one call if the contender can. */
void channel_send_and_receive(struct channel *out, struct channel *in);
/*
 * Sends @burst messages and receives them, until at least @count have passed,
 * and returns the time that one took. The channel must not be blocking.
 */
double channel_cycle(struct channel *channel, unsigned int burst, unsigned int count);

/* For suites that do more with a channel of sqsq_transport than send and receive. */
struct sqsq *channel_queue(struct channel *channel);
struct sqsq_stat channel_stat(struct channel *channel);
/* Releases what the last receive took, in place of deleting it. */
void channel_release(struct channel *channel);
/* The default max-bytes, or more if the workload's depth needs it. */
uint64_t room_for(const struct workload *load);

#endif /* CHANNEL_H */
