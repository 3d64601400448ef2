/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The keeper sets aside what it cannot restore, under a name that no later start reads. A
 * queue becomes the dump NAME@DETAIL.refused, for an operator to restore or remove.
 */
#ifndef FOLDER_H
#define FOLDER_H

#include "common/dump_file.h"
#include "records.h"

#define REFUSED_SUFFIX ".refused"
#define NAME_END '@'

/* Makes the folder if there is none. */
void prepare_folder(const char *folder);
uint64_t count_set_aside(const char *folder);
void reserve_set_aside(const char *folder);
/* Renames a dump to *.refused, and reports that. */
void set_dump_aside(const char *path);
void set_store_aside(const char *folder);

/* Starts an evacuation of one queue. The file gets its name only once it is whole and on disk. */
struct dump_file begin_dump(const char *folder, const char *path,
			    const struct sqsq_dump_start *start);
/* Returns 0 or an errno. */
int finish_dump(struct dump_file *file, const char *folder);

#endif
