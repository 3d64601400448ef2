// SPDX-License-Identifier: GPL-2.0
/* The command line. */
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/sqs/text.h"
#include "options.h"

#define EXIT_USAGE 2

struct options options = {
	.listen = "127.0.0.1:9324",
	.account = "000000000000",
	.mode = 0600,
	.timeout = 10,
	.max_connections = 4096,
};

static const char usage[] =
	"Usage: sqsq-gateway [OPTION]...\n"
	"Serves sqsq's queues to AWS SDKs, in the JSON and Query protocols of Amazon SQS.\n"
	"\n"
	"Every request must be signed. The key is taken from AWS_ACCESS_KEY_ID and\n"
	"AWS_SECRET_ACCESS_KEY, or else from the key file, which is made on first use.\n"
	"\n"
	"Options:\n"
	"  --listen ADDRESS:PORT  where to listen (127.0.0.1:9324); there is no TLS\n"
	"  --https                give out https:// URLs, as it is behind a TLS proxy\n"
	"  --emulator             for development and CI: need no key, listen only on the\n"
	"                         loopback, and serve only the queues that an emulator made\n"
	"  --region NAME          the region in ARNs (the one that a request is signed for)\n"
	"  --account ID           the 12-digit account id in URLs and ARNs (000000000000)\n"
	"  --key-file FILE        the key file (~/.local/state/sqsq/gateway-key)\n"
	"  --mode MODE            the mode of the queues that it creates (0600)\n"
	"  --timeout SECONDS      the time for a request to arrive, or a reply to leave (10)\n"
	"  --max-connections N    connections at a time (4096)\n"
	"  --setup                print the settings for a client, and exit\n"
	"  --help                 print this, and exit\n"
	"  --version              print the version, and exit\n";

static unsigned int number(const char *name, int base, unsigned int min, unsigned int max)
{
	char *end;
	unsigned long value = strtoul(optarg, &end, base);

	if (end == optarg || *end || value < min || value > max)
		errx(EXIT_USAGE, base == 8 ? "%s takes %#o to %#o" : "%s takes %u to %u", name, min,
		     max);
	return value;
}

static void check(void)
{
	if (options.region &&
	    !is_made_of(options.region, "abcdefghijklmnopqrstuvwxyz-" DIGITS, 1, REGION_MAX))
		errx(EXIT_USAGE, "--region takes a name such as us-east-1");
	if (!is_made_of(options.account, DIGITS, ACCOUNT_LEN, ACCOUNT_LEN))
		errx(EXIT_USAGE, "--account takes 12 digits");
	if ((options.mode & ~0666U) || (options.mode & 0600) != 0600)
		errx(EXIT_USAGE, "--mode takes read and write bits, the owner's two among them");
}

void parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "listen", required_argument, NULL, 'l' },
		{ "region", required_argument, NULL, 'r' },
		{ "account", required_argument, NULL, 'a' },
		{ "key-file", required_argument, NULL, 'k' },
		{ "mode", required_argument, NULL, 'm' },
		{ "timeout", required_argument, NULL, 't' },
		{ "max-connections", required_argument, NULL, 'c' },
		{ "https", no_argument, NULL, 'S' },
		{ "emulator", no_argument, NULL, 'e' },
		{ "setup", no_argument, NULL, 's' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'v' },
		{},
	};
	int option;

	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1) {
		switch (option) {
		case 'l':
			options.listen = optarg;
			break;
		case 'r':
			options.region = optarg;
			break;
		case 'a':
			options.account = optarg;
			break;
		case 'k':
			options.key_file = optarg;
			break;
		case 'm':
			options.mode = number("--mode", 8, 0600, 0666);
			break;
		case 't':
			options.timeout = number("--timeout", 10, 1, 3600);
			break;
		case 'c':
			options.max_connections = number("--max-connections", 10, 1, 500000);
			break;
		case 'S':
			options.https = true;
			break;
		case 'e':
			options.emulator = true;
			break;
		case 's':
			options.setup_only = true;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(0);
		case 'v':
			puts("sqsq-gateway " SQSQ_VERSION);
			exit(0);
		default:
			errx(EXIT_USAGE, "see sqsq-gateway --help");
		}
	}
	if (optind < argc)
		errx(EXIT_USAGE, "there are only options: see sqsq-gateway --help");
	check();
}
