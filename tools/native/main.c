// SPDX-License-Identifier: GPL-2.0
/* sqsq-native: times the module's engine in user space, on this machine's CPU. */
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cases.h"
#include "figures.h"
#include "host.h"

/* The shortest dedup window holds this many ticks. */
#define SIZE_LEAST	1000
#define SIZE_MOST	100000000
/* The hungriest case needs less than this for each message. */
#define BYTES_FOR_EACH	450

static size_t sizes[SIZES_MAX] = { 1000, 10000, 100000, 1000000, 10000000 };
static unsigned int size_count = 5, seed = 1;

static _Noreturn void usage(FILE *to, int status)
{
	fprintf(to, "Usage: sqsq-native [--sizes=N,...] [--seed=NUMBER] [CASE]...\n"
		    "Times the module's engine in user space. The cases, by default all:\n\n");
	for (const struct bench_case *each = cases; each->name; each++)
		fprintf(to, "  %-14s %s\n", each->name, each->summary);
	exit(status);
}

static unsigned long parse_number(const char *what, const char *text, unsigned long least,
				  unsigned long most)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (end == text || *end || number < least || number > most)
		errx(2, "%s is a number from %lu to %lu, not '%s'", what, least, most, text);
	return number;
}

static void parse_sizes(char *list)
{
	for (size_count = 0; list; size_count++) {
		if (size_count == SIZES_MAX)
			errx(2, "there can be at most %d sizes", SIZES_MAX);
		sizes[size_count] = parse_number("a size", strsep(&list, ","), SIZE_LEAST, SIZE_MOST);
	}
}

static void parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "sizes", required_argument, NULL, 'n' },
		{ "seed", required_argument, NULL, 's' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == 'n')
			parse_sizes(optarg);
		else if (option == 's')
			seed = parse_number("the seed", optarg, 1, UINT32_MAX);
		else if (option == 'h')
			usage(stdout, 0);
		else
			usage(stderr, 2);
	}
}

static const struct bench_case *find_case(const char *name)
{
	for (const struct bench_case *each = cases; each->name; each++)
		if (!strcmp(each->name, name))
			return each;
	warnx("there is no case named '%s'", name);
	usage(stderr, 2);
}

static void check_memory(void)
{
	size_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

	for (unsigned int i = 0; i < size_count; i++)
		if (sizes[i] * BYTES_FOR_EACH > memory)
			errx(2, "a size of %zu needs %zu MiB, and this machine has %zu: choose smaller sizes",
			     sizes[i], sizes[i] * BYTES_FOR_EACH >> 20, memory >> 20);
}

static void flush(void)
{
	if (fflush(stdout))
		err(1, "cannot write the figures");
}

static void run_case(const struct bench_case *chosen)
{
	printf("### %s\n\n%s.\n\n", chosen->name, chosen->summary);
	flush();
	for (unsigned int i = 0; i < size_count; i++) {
		srandom(seed);
		chosen->measure(chosen->shape, sizes[i]);
	}
	table_print(sizes, size_count);
	flush();
}

int main(int argc, char **argv)
{
	parse_options(argc, argv);
	for (int i = optind; i < argc; i++)
		find_case(argv[i]);
	check_memory();

	host_report();
	for (int i = optind; i < argc; i++)
		run_case(find_case(argv[i]));
	for (const struct bench_case *each = cases; optind == argc && each->name; each++)
		run_case(each);
	return 0;
}
