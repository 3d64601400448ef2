/* SPDX-License-Identifier: GPL-2.0 */
/* One call of an action, apart from the HTTP that carries it. */
#ifndef REQUEST_H
#define REQUEST_H

#include "delivery.h"
#include "input.h"
#include "queue.h"
#include "reply.h"

struct request {
	/* From whoever carries it */
	const char *host;
	const char *trace_header;	/* or NULL */
	int socket;
	void (*resume)(struct request *request);	/* called when its long poll ends */

	/* For the action */
	const cJSON *input;
	struct queue *queue;		/* that QueueUrl names, if the action has one */
	struct long_poll *poll;		/* while it waits */

	/* The outcome */
	struct fault fault;
	struct buffer reply;
	struct delivery delivery;	/* of the messages in the reply */
	bool abandoned;			/* the client has hung up */
	bool answered;			/* the whole response has been written */
};

struct action {
	const char *name;
	void (*run)(struct request *request);
	unsigned int flags;
};

/* Takes the value of X-Amz-Target. */
const struct action *find_action(struct fault *fault, const char *target);
/* Takes @body as parse_object() does. The request is over unless request->poll is set. */
void run_action(struct request *request, const struct action *action, char *body, size_t len);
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
