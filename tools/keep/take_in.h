/* SPDX-License-Identifier: GPL-2.0 */
/* Taking in the evacuations in the keeper's folder, such as those that release 0.1.0 left. */
#ifndef TAKE_IN_H
#define TAKE_IN_H

/* Restores each, or sets it aside. It waits for saves, so it needs a process of its own. */
void take_in_dumps(const char *folder);

#endif
