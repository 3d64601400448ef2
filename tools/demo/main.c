// SPDX-License-Identifier: GPL-2.0
/* Usage: sqsq-demo ROLE QUEUE. Prints the role's findings as a line of JSON. */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "demo.h"

static const struct {
	const char *name;
	void (*play)(const char *queue_name, struct buffer *findings);
} roles[] = {
	{ "ledger", run_ledger },
	{ "pipeline", run_pipeline },
	{ "send-readings", send_readings },
	{ "ingest-readings", ingest_readings },
};

int main(int argc, char **argv)
{
	struct buffer findings = {};

	for (size_t i = 0; argc == 3 && i < sizeof(roles) / sizeof(roles[0]); i++) {
		if (strcmp(argv[1], roles[i].name) != 0)
			continue;
		begin_json(&findings);
		roles[i].play(argv[2], &findings);
		end_json(&findings);
		return !buffer_string(&findings) || puts(findings.bytes) == EOF;
	}
	errx(2, "usage: sqsq-demo ledger|pipeline|send-readings|ingest-readings QUEUE");
}
