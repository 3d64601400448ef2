/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the stress run. stress_test.c says how they work together. */
#ifndef STRESS_H
#define STRESS_H

#include "../common/chance.h"
#include "ledger.h"

/* ---- letter.c ---------------------------------------------------------- */

#define BODY_MAX 6000

/* Room for what a struct sqsq_outgoing points to. */
struct letter {
	char group[8], dedup_id[24];
	uint64_t body[BODY_MAX / sizeof(uint64_t)];
};

struct sqsq_outgoing write_letter(struct letter *letter, struct ticket ticket);
/* Checks every byte of @message against what its ticket stands for. */
struct ticket read_letter(const struct sqsq_message *message);

/* ---- producer.c and consumer.c ----------------------------------------- */

/* The queue's own visibility. */
#define LONG_LEASE SQSQ_HOUR

/* These run until they are killed. */
__attribute__((noreturn)) void produce(unsigned int producer);
__attribute__((noreturn)) void consume(unsigned int worker, uint16_t life);

/* ---- crew.c ------------------------------------------------------------ */

/* For a worker: closes @old, which may be NULL, and waits for the queue to exist. */
struct sqsq *open_current_queue(struct sqsq *old, unsigned int flags);

/* Starts every worker that is not running. */
void complete_crew(void);
void kill_worker(unsigned int worker);
/* Ends the test if a worker has ended by itself, which is how it reports. */
void check_crew(void);
void signal_a_worker(void);
/* At most one is stopped at a time. */
void stop_a_worker(void);
void continue_workers(void);
unsigned int count_kills(void);

/* ---- pipeline.c -------------------------------------------------------- */

/* A run with a ledger of its own, and @queue at its head. Returns how many orders were booked. */
unsigned long run_pipeline(struct sqsq *queue, unsigned int least_kills);

/* ---- operator.c -------------------------------------------------------- */

void start_operating(struct sqsq *queue);
void change_a_setting(void);
void pause_or_resume(void);
void mend_held_messages(void);
void redrive_some(void);
void purge_queues(void);
void replace_queues(void);
/* Undoes all that could hold up the consumers, or @coming more messages. */
void clear_the_way(unsigned int coming);
/* Returns whether there were any. */
bool return_dead_letters(void);
void sight_dead_letters(void);
/* Fails unless every accepted message is deleted, or is in the queue or its dlq. */
void audit(void);
struct sqsq *current_queue(void);

#endif
