// SPDX-License-Identifier: MIT
/* A buffer for each thread that reads through a descriptor. */
#include <stdlib.h>

#include "internal.h"

/* An owner identifies a running thread. It is never freed, and a later thread may reuse it. */
struct sqsq_owner {
	struct sqsq_owner *next;
	atomic_bool taken;
	uint64_t threads;	/* how many threads have used it */
};

__thread struct sqsq_owner *sqsq_this_owner __attribute__((tls_model("initial-exec")));

static _Atomic(struct sqsq_owner *) owners;
/* Its destructor tells us when a thread ends. Without it, owners are merely not reused. */
static pthread_key_t exit_key;
static atomic_bool has_exit_key;

static void give_up_owner(void *argument)
{
	struct sqsq_owner *owner = argument;

	sqsq_this_owner = NULL;
	owner->taken = false;
}

__attribute__((constructor))
static void create_exit_key(void)
{
	has_exit_key = pthread_key_create(&exit_key, give_up_owner) == 0;
}

/* After a dlclose(), a thread that ends must not call into the library. */
__attribute__((destructor))
static void delete_exit_key(void)
{
	if (atomic_exchange(&has_exit_key, false))
		pthread_key_delete(exit_key);
}

static struct sqsq_owner *take_owner(void)
{
	struct sqsq_owner *owner = owners;

	while (owner && atomic_exchange(&owner->taken, true))
		owner = owner->next;
	if (!owner) {
		owner = calloc(1, sizeof(*owner));
		if (!owner)
			return NULL;
		owner->taken = true;
		while (!atomic_compare_exchange_weak(&owners, &owner->next, owner))
			continue;
	}
	owner->threads++;
	if (has_exit_key)
		pthread_setspecific(exit_key, owner);
	return owner;
}

uint64_t sqsq_thread_number(void)
{
	return sqsq_this_owner->threads;
}

struct sqsq_inbox *sqsq_add_inbox(struct sqsq_inboxes *inboxes)
{
	struct sqsq_inbox *inbox;

	sqsq_this_owner = sqsq_this_owner ?: take_owner();
	if (!sqsq_this_owner)
		return NULL;
	/* A reused owner may have an inbox here already. */
	inbox = sqsq_find_inbox(inboxes);
	if (inbox)
		return inbox;
	inbox = calloc(1, sizeof(*inbox));
	if (!inbox)
		return NULL;
	inbox->owner = sqsq_this_owner;
	while (!atomic_compare_exchange_weak(&inboxes->first, &inbox->next, inbox))
		continue;
	return inbox;
}

int sqsq_resize_inbox(struct sqsq_inbox *inbox, size_t size)
{
	char *buffer = calloc(1, size);

	if (!buffer)
		return -ENOMEM;
	free(inbox->buffer);
	inbox->buffer = buffer;
	inbox->size = size;
	return 0;
}

void sqsq_free_inboxes(struct sqsq_inboxes *inboxes)
{
	for (struct sqsq_inbox *inbox = inboxes->first, *next; inbox; inbox = next) {
		next = inbox->next;
		free(inbox->buffer);
		free(inbox);
	}
}
