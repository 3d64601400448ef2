/* SPDX-License-Identifier: GPL-2.0 */
/* One call of an action, apart from the HTTP that carries it. */
#ifndef REQUEST_H
#define REQUEST_H

#include "address.h"
#include "delivery.h"
#include "gateway/base/input.h"
#include "gateway/base/reply.h"
#include "queue.h"

/* Requests are turned away while all buffers together take more than this. */
#define BUFFERED_MAX (128 << 20)

struct request {
	/* Set by the HTTP layer */
	struct endpoint endpoint;
	const char *path;
	const char *trace_header;	/* or NULL */
	int socket;
	void (*resume)(struct request *request);	/* called when its long poll ends */

	/* For the action */
	const struct json *input;
	struct queue *queue;		/* that QueueUrl names, if the action has one */
	struct long_poll *poll;		/* while it waits */

	/* The outcome */
	struct fault fault;
	struct buffer reply;
	struct delivery delivery;	/* of the messages in the reply */
	bool abandoned;			/* the client has hung up */
	bool answered;			/* the whole response has been written */
};

#define ON_QUEUE	1U	/* QueueUrl, or else the path, names a queue for it */
#define OF_ACCOUNT	2U	/* the Query protocol refuses it at a queue's path */
#define OF_STS		4U
#define NO_OUTPUT	8U

struct action {
	const char *name;
	void (*run)(struct request *request);
	unsigned int flags;
};

/* Only the Query protocol has STS's action. */
const struct action *find_action(struct fault *fault, const char *name, bool in_query);
/* The request is over unless request->poll is set. Either way, @input is no longer needed. */
void run_action(struct request *request, const struct action *action, const struct json *input);
/* Makes request->reply whole: the action's output, or else the fault. */
void finish_reply(struct request *request, const struct action *action);
void free_request(struct request *request);

/* manage.c */
void create_queue(struct request *request);
void get_queue_url(struct request *request);
void list_queues(struct request *request);
void list_dead_letter_source_queues(struct request *request);
void delete_queue(struct request *request);
void purge_queue(struct request *request);
void get_queue_attributes(struct request *request);
void set_queue_attributes(struct request *request);
/* permission.c */
void add_permission(struct request *request);
void remove_permission(struct request *request);
void get_caller_identity(struct request *request);
/* tags.c */
void tag_queue(struct request *request);
void untag_queue(struct request *request);
void list_queue_tags(struct request *request);
/* send.c */
void send_message(struct request *request);
void send_message_batch(struct request *request);
/* receive.c */
void receive_message(struct request *request);
/* lease.c */
void delete_message(struct request *request);
void delete_message_batch(struct request *request);
void change_message_visibility(struct request *request);
void change_message_visibility_batch(struct request *request);
/* move.c */
void start_message_move_task(struct request *request);
void cancel_message_move_task(struct request *request);
void list_message_move_tasks(struct request *request);

#endif /* REQUEST_H */
