/* SPDX-License-Identifier: GPL-2.0 */
/* Who may open a published queue's device. The file system knows that, and the module does not. */
#ifndef DUMP_NODE_H
#define DUMP_NODE_H

#include "dump_file.h"

struct saved_node;

/* Writes a block, unless the queue has no device. */
void save_node(struct dump_file *file, const char *name);
/* Adds the block that has just been read to a list, which starts as NULL. */
void note_node(struct saved_node **nodes, const struct dump_file *file);
/* Frees the list. Returns false if it has reported a failure. */
bool restore_nodes(struct saved_node *nodes);

#endif
