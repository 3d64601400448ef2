/* SPDX-License-Identifier: GPL-2.0 */
/* A stand-in for the module, whose answers the fuzzer chooses. */
#ifndef FUZZ_MODULE_H
#define FUZZ_MODULE_H

#include <stddef.h>

/* @bytes, with a NUL after them, are a native sender's body and attributes, and a tag. */
void module_reset(const char *bytes, size_t len, unsigned char failing_call);

#endif /* FUZZ_MODULE_H */
