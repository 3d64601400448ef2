/* SPDX-License-Identifier: GPL-2.0 */
/* The one key that requests are signed with. */
#ifndef KEY_H
#define KEY_H

#define KEY_MAX 128

struct key {
	char id[KEY_MAX + 1];
	char secret[KEY_MAX + 1];
};

/*
 * Fills @key from the environment or from the key file, which it creates if necessary. On
 * failure it ends the program. Returns the file's absolute path, or NULL if no file was
 * used.
 */
char *load_key(struct key *key);

#endif /* KEY_H */
