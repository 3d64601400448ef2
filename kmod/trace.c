// SPDX-License-Identifier: GPL-2.0
/* The one file in which trace.h defines its tracepoints, rather than declares them. */
#include "message.h"

#define CREATE_TRACE_POINTS
#include "trace.h"
