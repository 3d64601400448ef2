/* SPDX-License-Identifier: GPL-2.0 */
/* Restores the evacuations in the keeper's folder, such as those that release 0.1.0 left. */
#ifndef TAKE_IN_H
#define TAKE_IN_H

/*
 * Restores each file, or sets it aside. A restore waits for the keeper to save it, so the
 * keeper has to run this in another process.
 */
void take_in_dumps(const char *folder);

#endif
