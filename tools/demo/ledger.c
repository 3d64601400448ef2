// SPDX-License-Identifier: GPL-2.0
/*
 * A producer and several consumers, each a process, keep accounts in shared
 * memory. No lock guards a balance: only the queue keeps two consumers from
 * touching one account at once, or out of order.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "demo.h"

#define ACCOUNTS 200000
#define CONSUMERS 8
#define HOT_ACCOUNT 0
#define HOT_EXTRA 40000
#define TRANSACTIONS (HOT_EXTRA + ACCOUNTS)
#define GROUP_PREFIX "account-"
/* How long the other accounts may stand still before the hot one is blamed. */
#define PATIENCE_POLLS 600
#define POLL_US 50000

struct account {
	int64_t balance;
	/* This depends on every amount and on their order, which a balance may not show. */
	uint64_t history;
};

static struct {
	struct account accounts[ACCOUNTS];
	_Atomic bool producing;
	_Atomic unsigned int applied, others_applied, consumers_used;
	unsigned int others_before_hot;
} *books;

/* The hot account's transactions come first, so that all the others queue behind them. */
static unsigned int account_of(unsigned int transaction)
{
	return transaction < HOT_EXTRA ? HOT_ACCOUNT : transaction - HOT_EXTRA;
}

/* Amounts vary widely and are never zero. Only the hot account has anything to withdraw. */
static int amount_of(unsigned int transaction)
{
	uint32_t scattered = transaction * 2654435761U;
	int cents = 1 + (scattered >> 16);

	return transaction < HOT_EXTRA && scattered & 0x100 ? -cents : cents;
}

static void apply(struct account *account, int amount)
{
	/* An overdraft is refused, so order decides the balance. */
	if (account->balance + amount >= 0)
		account->balance += amount;
	account->history = account->history * 1000003 + amount;
}

static void compose_transaction(unsigned int index, struct text_message *message)
{
	snprintf(message->group, sizeof(message->group), GROUP_PREFIX "%u", account_of(index));
	snprintf(message->dedup_id, sizeof(message->dedup_id), "transaction-%u", index);
	snprintf(message->body, sizeof(message->body), "%d", amount_of(index));
}

/* The worst that a hot account can do is to keep its lease for as long as the others move. */
static void stall_while_others_move(void)
{
	unsigned int seen = 0;

	for (int idle_polls = 0; seen < ACCOUNTS - 1 && idle_polls < PATIENCE_POLLS; idle_polls++) {
		usleep(POLL_US);
		if (books->others_applied != seen)
			idle_polls = 0;
		seen = books->others_applied;
	}
	books->others_before_hot = seen;
}

static bool book_transaction(const struct sqsq_message *message)
{
	unsigned long number = strtoul(message->group + strlen(GROUP_PREFIX), NULL, 10);
	static bool counted_in;

	if (number >= ACCOUNTS)
		errx(1, "there is no %s", message->group);
	if (!counted_in)
		books->consumers_used++;
	counted_in = true;

	if (number != HOT_ACCOUNT)
		books->others_applied++;
	else if (!books->accounts[number].history)
		stall_while_others_move();
	apply(&books->accounts[number], strtol(message->body, NULL, 10));
	books->applied++;
	return true;
}

static void be_producer(const char *queue_name)
{
	produce(queue_name, TRANSACTIONS, compose_transaction);
	books->producing = false;
}

static void be_consumer(const char *queue_name)
{
	consume(queue_name, 0, &books->producing, book_transaction);
}

static void start(void (*role)(const char *queue_name), const char *queue_name)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	role(queue_name);
	_exit(0);
}

/* Compares the books with the same transactions applied one by one, with no queue. */
static unsigned int count_right_accounts(void)
{
	static struct account expected[ACCOUNTS];
	unsigned int right = 0;

	for (unsigned int i = 0; i < TRANSACTIONS; i++)
		apply(&expected[account_of(i)], amount_of(i));
	for (unsigned int i = 0; i < ACCOUNTS; i++)
		right += !memcmp(&expected[i], &books->accounts[i], sizeof(expected[i]));
	return right;
}

void run_ledger(const char *queue_name, struct buffer *findings)
{
	int status;

	books = mmap(NULL, sizeof(*books), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	if (books == MAP_FAILED)
		err(1, "mmap");
	books->producing = true;
	for (int i = 0; i < CONSUMERS; i++)
		start(be_consumer, queue_name);
	start(be_producer, queue_name);
	while (wait(&status) > 0)
		if (status)
			errx(1, "a process of the ledger failed");

	put_number(findings, "accounts", ACCOUNTS);
	put_number(findings, "consumers", CONSUMERS);
	put_number(findings, "transactions", TRANSACTIONS);
	put_number(findings, "hot_extra", HOT_EXTRA);
	put_number(findings, "applied", books->applied);
	put_number(findings, "consumers_used", books->consumers_used);
	put_number(findings, "right_accounts", count_right_accounts());
	put_number(findings, "others_before_hot", books->others_before_hot);
}
