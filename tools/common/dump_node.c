// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <errno.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "dump_node.h"
#include "report.h"
#include "sqsq.h"

#define ACL "system.posix_acl_access"

struct node_block {
	char name[SQSQ_NAME_SIZE];
	uint32_t uid, gid, mode;
	uint32_t acl_len;
	char acl[XATTR_SIZE_MAX];	/* in the file, only @acl_len of it */
};

#define ACL_OFFSET offsetof(struct node_block, acl)

struct saved_node {
	struct saved_node *next;
	dev_t earlier;		/* the device of that name before the restore, or 0 */
	struct node_block block;
};

const void *describe_node(const char *name, size_t *len)
{
	char *path = format_text(SQSQ_NODE_FOLDER "%s", name);
	static struct node_block block;
	struct stat status;
	ssize_t acl_len = -1;

	if (stat(path, &status) == 0) {
		acl_len = getxattr(path, ACL, block.acl, sizeof(block.acl));
		if (acl_len < 0 && (errno == ENODATA || errno == ENOTSUP))
			acl_len = 0;
	}
	if (acl_len < 0 && errno != ENOENT)
		fail("%s: %s", path, strerror(errno));
	free(path);
	if (acl_len < 0)
		return NULL;
	memset(block.name, 0, sizeof(block.name));
	snprintf(block.name, sizeof(block.name), "%s", name);
	block.uid = htole32(status.st_uid);
	block.gid = htole32(status.st_gid);
	block.mode = htole32(status.st_mode & ACCESSPERMS);
	block.acl_len = htole32(acl_len);
	*len = ACL_OFFSET + acl_len;
	return &block;
}

void save_node(struct dump_file *file, const char *name)
{
	size_t len;
	const void *block = describe_node(name, &len);

	if (block)
		write_block(file, BLOCK_NODE, block, len);
}

static dev_t device_named(const char *name)
{
	char *path = format_text(SQSQ_NODE_FOLDER "%s", name);
	struct stat status;
	dev_t device = stat(path, &status) == 0 ? status.st_rdev : 0;

	free(path);
	return device;
}

bool note_node(struct saved_node **nodes, const void *contents, size_t len)
{
	const struct node_block *block = contents;
	struct saved_node *node;

	if (len < ACL_OFFSET || len > sizeof(*block) ||
	    len - ACL_OFFSET != le32toh(block->acl_len) ||
	    block->name[SQSQ_NAME_MAX] || !*block->name || *block->name == '.' ||
	    strchr(block->name, '/'))
		return false;
	node = must(malloc(sizeof(*node)));
	memcpy(&node->block, block, len);
	node->earlier = device_named(block->name);
	node->next = *nodes;
	*nodes = node;
	return true;
}

static bool restore_node(const struct node_block *block)
{
	char *path = format_text(SQSQ_NODE_FOLDER "%s", block->name);
	/* With an ACL, the mode alone could grant the group more than it had. */
	bool done = !chown(path, le32toh(block->uid), le32toh(block->gid)) &&
		    !(block->acl_len ? setxattr(path, ACL, block->acl, le32toh(block->acl_len), 0) :
				       chmod(path, le32toh(block->mode) & ACCESSPERMS));

	if (!done)
		report("%s: %s; set its permissions again", path, strerror(errno));
	free(path);
	return done;
}

bool restore_nodes(struct saved_node *nodes)
{
	bool all_done = true;

	for (struct saved_node *next; nodes; nodes = next) {
		next = nodes->next;
		/* A device that was handed on stays as it is: the restore may yet be taken back. */
		if (!nodes->earlier || nodes->earlier != device_named(nodes->block.name))
			all_done &= restore_node(&nodes->block);
		free(nodes);
	}
	return all_done;
}
