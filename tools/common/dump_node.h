/* SPDX-License-Identifier: GPL-2.0 */
/* Who may open a published queue's device. The file system knows that, and the module does not. */
#ifndef DUMP_NODE_H
#define DUMP_NODE_H

#include "dump_file.h"

struct saved_node;

/* Returns the contents of a block, which last until the next call, or NULL without a device. */
const void *describe_node(const char *name, size_t *len);
/* Writes a block, unless the queue has no device. */
void save_node(struct dump_file *file, const char *name);
/* Adds such contents to a list, which starts as NULL. Returns false if they are damaged. */
bool note_node(struct saved_node **nodes, const void *contents, size_t len);
/* Frees the list. Returns false if it has reported a failure. */
bool restore_nodes(struct saved_node *nodes);

#endif
