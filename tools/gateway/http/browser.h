/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping web pages away from an emulator, which has no key to keep them out. */
#ifndef BROWSER_H
#define BROWSER_H

#include "gateway/base/fault.h"
#include "head.h"

/* Returns false, with a fault, if a page in a browser could have sent the request. */
bool check_not_from_browser(struct fault *fault, const struct head *head, const char *host);

#endif /* BROWSER_H */
