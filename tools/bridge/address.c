// SPDX-License-Identifier: GPL-2.0
#include <curl/curl.h>
#include <regex.h>
#include <stdlib.h>

#include "common/report.h"
#include "common/sqs/text.h"
#include "address.h"
#include "profile.h"

/* Finds eu-west-1 in sqs.eu-west-1.amazonaws.com, and in the FIPS, VPC and older names. */
static char *region_in_host(const char *host)
{
	regmatch_t found[4];
	char *region = NULL;
	regex_t pattern;

	if (regcomp(&pattern, "(^|\\.)([a-z]+(-[a-z]+)+-[0-9]+)\\.([a-z]+\\.)?(amazonaws\\.|api\\.)",
		    REG_EXTENDED))
		must(NULL);
	if (regexec(&pattern, host, ARRAY_SIZE(found), found, 0) == 0)
		region = must(strndup(host + found[2].rm_so, found[2].rm_eo - found[2].rm_so));
	regfree(&pattern);
	return region;
}

/*
 * Other servers than AWS's accept any region, or the one that their other clients are set up
 * for.
 */
static char *configured_region(void)
{
	struct profile profile;
	char *region;

	read_profile(&profile, CONFIG_FILE);
	region = must(strdup(get_variable("AWS_REGION") ?: get_variable("AWS_DEFAULT_REGION") ?:
			     profile.values[PROFILE_REGION] ?: "us-east-1"));
	free_profile(&profile);
	return region;
}

struct address parse_address(const struct invocation *call, const char *url, const char *region)
{
	struct address address = { .queue_url = url };
	char *scheme, *user, *host, *port = NULL, *path, *end;
	CURLU *parsed = must(curl_url());

	if (!curl_url_set(parsed, CURLUPART_URL, url, 0) &&
	    !curl_url_get(parsed, CURLUPART_USER, &user, 0))
		usage_error(call, "a queue's URL has no user or password; set AWS_ACCESS_KEY_ID");
	if (curl_url_get(parsed, CURLUPART_SCHEME, &scheme, 0) ||
	    curl_url_get(parsed, CURLUPART_HOST, &host, 0) ||
	    curl_url_get(parsed, CURLUPART_PATH, &path, 0) ||
	    !(equal(scheme, "https") || equal(scheme, "http")) || !path[strspn(path, "/")])
		usage_error(call, "'%s' is not a queue's URL, such as "
			    "https://sqs.eu-west-1.amazonaws.com/123456789012/jobs", url);
	curl_url_get(parsed, CURLUPART_PORT, &port, 0);

	address.endpoint = format_text("%s://%s%s%s/", scheme, host, port ? ":" : "", port ?: "");
	end = strrchr(path, '.');
	address.fifo = end && (equal(end, ".fifo") || equal(end, ".fifo/"));
	address.region = region ? must(strdup(region)) : region_in_host(host) ?: configured_region();
	if (!is_made_of(address.region, ALPHANUMERIC "-", 1, 64))
		usage_error(call, "'%s' is not a region, such as eu-west-1", address.region);
	curl_free(scheme);
	curl_free(host);
	curl_free(port);
	curl_free(path);
	curl_url_cleanup(parsed);
	return address;
}
