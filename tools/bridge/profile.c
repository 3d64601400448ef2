// SPDX-License-Identifier: GPL-2.0
/* We do not use inih: its usual build cuts a line at 200 bytes, and a session token is longer. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "common/input.h"
#include "common/report.h"
#include "common/sqs/text.h"
#include "profile.h"

static const char *const key_names[PROFILE_KEYS] = {
	[PROFILE_KEY_ID] = "aws_access_key_id",
	[PROFILE_SECRET] = "aws_secret_access_key",
	[PROFILE_TOKEN] = "aws_session_token",
	[PROFILE_PROCESS] = "credential_process",
	[PROFILE_REGION] = "region",
	[PROFILE_ROLE] = "role_arn",
	[PROFILE_SSO] = "sso_role_name",
};

const char *get_variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/* Cuts @text at @end, and drops the white space at both ends. */
static char *trim(char *text, char *end)
{
	while (end > text && isspace((unsigned char)end[-1]))
		end--;
	*end = '\0';
	return text + strspn(text, " \t");
}

/* In the config file, every profile but the default one is headed [profile NAME]. */
static bool heads_profile(char *heading, const char *name, enum shared_file which)
{
	const char *rest;

	heading = trim(heading, strchrnul(heading, ']'));
	rest = after(heading, "profile ");
	if (which == CONFIG_FILE && rest)
		return equal(rest + strspn(rest, " \t"), name);
	return equal(heading, name) && (which == CREDENTIALS_FILE || equal(name, "default"));
}

static void take_value(struct profile *profile, const char *key, const char *value)
{
	for (int i = 0; i < PROFILE_KEYS; i++) {
		if (strcasecmp(key, key_names[i]) != 0)
			continue;
		free(profile->values[i]);
		profile->values[i] = *value ? must(strdup(value)) : NULL;
	}
}

static void read_lines(struct profile *profile, FILE *file, enum shared_file which)
{
	size_t size = 0, key_indent = SIZE_MAX;
	bool in_profile = false;
	char *buffer = NULL;

	while (getline(&buffer, &size, file) > 0) {
		char *line = buffer + (after(buffer, BYTE_ORDER_MARK) ? MARK_LEN : 0);
		size_t indent = strspn(line, " \t");
		char *equals;

		line = trim(line, strchr(line, '\0'));
		equals = strchr(line, '=');
		/* Lines that are indented below a key belong to it, such as a service's region. */
		if (*line == '#' || *line == ';' || indent > key_indent)
			continue;
		if (*line == '[') {
			in_profile = heads_profile(line + 1, profile->name, which);
			key_indent = SIZE_MAX;
		} else if (equals) {
			key_indent = indent;
			if (in_profile)
				take_value(profile, trim(line, equals),
					   equals + 1 + strspn(equals + 1, " \t"));
		}
	}
	if (ferror(file))
		profile->error = errno;
	free(buffer);
}

void read_profile(struct profile *profile, enum shared_file which)
{
	const char *path = which == CONFIG_FILE ? get_variable("AWS_CONFIG_FILE") ?: "~/.aws/config" :
			   get_variable("AWS_SHARED_CREDENTIALS_FILE") ?: "~/.aws/credentials";
	const char *home = after(path, "~/") ? get_variable("HOME") : NULL;
	FILE *file;

	*profile = (struct profile){
		.name = get_variable("AWS_PROFILE") ?: "default",
		.path = format_text("%s%s", home ?: "", path + !!home),
	};
	file = fopen(profile->path, "re");
	if (file) {
		read_lines(profile, file, which);
		fclose(file);
	} else if (errno != ENOENT) {
		profile->error = errno;
	}
}

void free_profile(struct profile *profile)
{
	for (int i = 0; i < PROFILE_KEYS; i++)
		free(profile->values[i]);
	free(profile->path);
}
