// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/json/read.h"
#include "common/report.h"
#include "common/sqs/text.h"
#include "backoff.h"
#include "credentials.h"
#include "process.h"
#include "profile.h"

/* Credentials are replaced this long before they expire, or short-lived ones half way there. */
#define MARGIN_NS	(5 * SQSQ_MINUTE)

static struct credentials current;
/* These are times on the wall clock. Zero means at once. */
static uint64_t expires_at, refresh_at;

const struct credentials *current_credentials(void)
{
	return &current;
}

void expire_credentials(void)
{
	expires_at = refresh_at = 0;
}

static void plan_refresh(void)
{
	uint64_t now = MIN(now_ns(CLOCK_REALTIME), expires_at);

	refresh_at = expires_at - MIN(MARGIN_NS, (expires_at - now) / 2);
}

/* Credentials go into HTTP headers, where a line end would start another header. */
static bool is_printable(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

/* Like the functions below, this returns NULL or an error message, which the caller frees. */
static char *adopt(const char *source, const char *key_id, const char *secret, const char *token,
		   uint64_t expiry)
{
	if (!key_id || !*key_id || !secret || !*secret)
		return format_text("%s must give both an access key id and a secret key", source);
	if (!is_printable(key_id) || !is_printable(secret) || !is_printable(token ?: ""))
		return format_text("%s gives a key or token that is not printable ASCII", source);
	if (expiry <= now_ns(CLOCK_REALTIME))
		return format_text("%s gives credentials that have expired", source);
	free(current.key_id);
	free(current.secret);
	free(current.token);
	current = (struct credentials){
		.key_id = must(strdup(key_id)),
		.secret = must(strdup(secret)),
		.token = token && *token ? must(strdup(token)) : NULL,
	};
	expires_at = expiry;
	plan_refresh();
	return NULL;
}

/* Reads a time in the form of RFC 3339, such as 2030-01-31T12:00:00.5+01:00. */
static bool parse_expiry(const char *text, uint64_t *ns)
{
	struct tm time = {}, zone = {};
	time_t seconds;

	text = strptime(text, "%Y-%m-%dT%H:%M:%S", &time);
	if (text && *text == '.')
		text += 1 + strspn(text + 1, DIGITS);
	text = text ? strptime(text, "%z", &zone) : NULL;
	if (!text || *text)
		return false;
	seconds = timegm(&time) - zone.tm_gmtoff;
	if (__builtin_mul_overflow(MAX(seconds, 0), SQSQ_SEC, ns))
		*ns = SQSQ_FOREVER;
	return true;
}

/* No error message quotes the output, because that may hold a secret. */
static char *adopt_output(const char *output)
{
	struct json_error error;
	struct json *object = read_json(output, strlen(output), SIZE_MAX, false, &error);
	const struct json *version = find_member(object, "Version");
	const char *expiration = string_in(object, "Expiration");
	uint64_t expiry = SQSQ_FOREVER;
	char *complaint;

	if (!has_json_type(version, JSON_NUMBER) || strtod(version->text, NULL) != 1)
		complaint = format_text("credential_process must print JSON with \"Version\": 1");
	else if (expiration && !parse_expiry(expiration, &expiry))
		complaint = format_text("credential_process gives an Expiration that is not a time "
					"such as 2030-01-31T12:00:00Z");
	else
		complaint = adopt("credential_process", string_in(object, "AccessKeyId"),
				  string_in(object, "SecretAccessKey"),
				  string_in(object, "SessionToken"), expiry);
	free_json(object);
	return complaint;
}

static void note_trouble(char *complaint)
{
	if (!complaint)
		return;
	if (now_ns(CLOCK_REALTIME) < expires_at) {
		report("%s; the earlier credentials still hold", complaint);
		plan_refresh();
	} else {
		note_failure(current_round(), complaint, complaint);
	}
	free(complaint);
}

static void on_process_end(const char *output, const char *failure)
{
	note_trouble(failure ? format_text("credential_process %s", failure) : adopt_output(output));
}

static char *use_profile(const struct profile *profile)
{
	char *const *values = profile->values;
	char *source, *complaint;

	if (values[PROFILE_PROCESS] && !values[PROFILE_KEY_ID]) {
		start_process(values[PROFILE_PROCESS], on_process_end);
		return NULL;
	}
	source = format_text("the profile %s in %s", profile->name, profile->path);
	complaint = adopt(source, values[PROFILE_KEY_ID], values[PROFILE_SECRET],
			  values[PROFILE_TOKEN], SQSQ_FOREVER);
	free(source);
	return complaint;
}

static char *choose_profile(const struct profile *first, const struct profile *end)
{
	const struct profile *each;

	for (each = first; each < end; each++) {
		if (each->error)
			return format_text("cannot read %s: %s", each->path, strerror(each->error));
		/* Such a profile's own keys would sign as another identity than the one meant. */
		if (each->values[PROFILE_ROLE] || each->values[PROFILE_SSO])
			return format_text("the profile %s in %s needs a role or SSO; use another, with "
					   "credential_process = aws configure export-credentials "
					   "--profile %s", each->name, each->path, each->name);
	}
	for (each = first; each < end; each++)
		if (each->values[PROFILE_KEY_ID] || each->values[PROFILE_PROCESS])
			return use_profile(each);
	return format_text("there are no credentials: set AWS_ACCESS_KEY_ID and "
			   "AWS_SECRET_ACCESS_KEY, or give the profile %s keys or a "
			   "credential_process in %s or %s", first->name, first->path, end[-1].path);
}

static char *refresh(void)
{
	const char *key_id = get_variable("AWS_ACCESS_KEY_ID");
	const char *secret = get_variable("AWS_SECRET_ACCESS_KEY");
	struct profile profiles[2];
	char *complaint;

	if (key_id || secret)
		return adopt("the environment", key_id, secret, get_variable("AWS_SESSION_TOKEN"),
			     SQSQ_FOREVER);
	read_profile(&profiles[0], CREDENTIALS_FILE);
	read_profile(&profiles[1], CONFIG_FILE);
	complaint = choose_profile(profiles, profiles + ARRAY_SIZE(profiles));
	free_profile(&profiles[0]);
	free_profile(&profiles[1]);
	return complaint;
}

void start_credentials(void)
{
	char *complaint = refresh();

	if (complaint)
		fail("%s", complaint);
}

bool credentials_are_ready(void)
{
	uint64_t now = now_ns(CLOCK_REALTIME);

	if (now >= refresh_at && !process_is_running())
		note_trouble(refresh());
	return now < expires_at;
}
