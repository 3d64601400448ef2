/* SPDX-License-Identifier: GPL-2.0 */
/* The profile that AWS_PROFILE names, in one of AWS's two shared files. */
#ifndef PROFILE_H
#define PROFILE_H

enum shared_file { CREDENTIALS_FILE, CONFIG_FILE };

enum profile_key {
	PROFILE_KEY_ID,
	PROFILE_SECRET,
	PROFILE_TOKEN,
	PROFILE_PROCESS,
	PROFILE_REGION,
	PROFILE_ROLE,
	PROFILE_SSO,
	PROFILE_KEYS,
};

struct profile {
	const char *name;
	char *path;
	int error;			/* the errno, if the file exists and cannot be read */
	char *values[PROFILE_KEYS];	/* NULL for those that it lacks */
};

void read_profile(struct profile *profile, enum shared_file which);
void free_profile(struct profile *profile);
/* Like getenv(), but an empty variable counts as unset, as it does for the SDKs. */
const char *get_variable(const char *name);

#endif /* PROFILE_H */
