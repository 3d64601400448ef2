// SPDX-License-Identifier: GPL-2.0
/* Usage: sqsq-demo ROLE QUEUE. Prints the role's findings as a line of JSON. */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "demo.h"

static const struct {
	const char *name;
	json_t *(*play)(const char *queue_name);
} roles[] = {
	{ "ledger", run_ledger },
	{ "pipeline", run_pipeline },
	{ "send-readings", send_readings },
	{ "ingest-readings", ingest_readings },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < sizeof(roles) / sizeof(roles[0]); i++)
		if (!strcmp(argv[1], roles[i].name))
			return json_dumpf(roles[i].play(argv[2]), stdout, JSON_COMPACT) ||
			       putchar('\n') == EOF;
	errx(2, "usage: sqsq-demo ledger|pipeline|send-readings|ingest-readings QUEUE");
}
