// SPDX-License-Identifier: GPL-2.0
/* The key file has the form of AWS's credentials file, so that a client can read it as it is. */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/sqs/text.h"
#include "gateway/base/options.h"
#include "key.h"

#define KEY_FILE(field) \
	"[default]\naws_access_key_id = " field "\naws_secret_access_key = " field "\n"

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static char *join(const char *first, const char *second)
{
	char *both;

	if (asprintf(&both, "%s%s", first, second) < 0)
		err(1, NULL);
	return both;
}

static char *key_path(void)
{
	const char *state = variable("XDG_STATE_HOME"), *home = variable("HOME");

	if (options.key_file)
		return join(options.key_file, "");
	if (state)
		return join(state, "/sqsq/gateway-key");
	if (!home)
		errx(1, "HOME is not set: give --key-file");
	return join(home, "/.local/state/sqsq/gateway-key");
}

static void make_folders_for(char *path)
{
	for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (*path && mkdir(path, 0700) && errno != EEXIST)
			err(1, "cannot make %s", path);
		*slash = '/';
	}
}

static char *random_hex(char *text, size_t len)
{
	char bytes[KEY_MAX / 2];

	if (getrandom(bytes, len, 0) != (ssize_t)len)
		err(1, "cannot make a key");
	return to_hex(text, bytes, len);
}

/* link() makes the file appear complete, and lets only one of two racing gateways create it. */
static void make_key_file(char *path)
{
	char *draft = join(path, ".XXXXXX");
	struct key key = { .id = "SQSQ" };
	int fd, error = 0;

	make_folders_for(path);
	random_hex(key.id + strlen(key.id), 8);
	random_hex(key.secret, 20);
	fd = mkstemp(draft);
	if (fd < 0)
		err(1, "cannot make %s", path);
	if (dprintf(fd, KEY_FILE("%s"), key.id, key.secret) < 0 || fsync(fd) || link(draft, path))
		error = errno;
	close(fd);
	unlink(draft);
	free(draft);
	if (error && error != EEXIST)
		errx(1, "cannot make %s: %s", path, strerror(error));
}

static void read_key_file(struct key *key, const char *path)
{
	FILE *file = fopen(path, "re");
	struct stat status;

	if (!file || fstat(fileno(file), &status))
		err(1, "cannot read %s", path);
	if (status.st_mode & 077)
		errx(1, "other users have access to %s: chmod 600 it, or delete it for a new key",
		     path);
	if (fscanf(file, KEY_FILE("%128s"), key->id, key->secret) != 2)
		errx(1, "%s is not a key file: delete it for a new key", path);
	fclose(file);
}

char *load_key(struct key *key)
{
	const char *id = variable("AWS_ACCESS_KEY_ID"), *secret = variable("AWS_SECRET_ACCESS_KEY");
	char *path, *absolute;

	if (id || secret) {
		if (!id || !secret)
			errx(1, "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
		if (!memccpy(key->id, id, '\0', sizeof(key->id)) ||
		    !memccpy(key->secret, secret, '\0', sizeof(key->secret)))
			errx(1, "a key's id and secret have at most %d characters", KEY_MAX);
		if (strpbrk(id, "/, "))
			errx(1, "AWS_ACCESS_KEY_ID may have no slash, comma or space");
		return NULL;
	}
	path = key_path();
	if (access(path, F_OK) && errno == ENOENT)
		make_key_file(path);
	read_key_file(key, path);
	absolute = realpath(path, NULL);
	if (!absolute)
		err(1, "cannot find %s", path);
	free(path);
	return absolute;
}
