/* SPDX-License-Identifier: GPL-2.0 */
/* What the rest of the gateway can do to long polls. */
#ifndef RECEIVE_H
#define RECEIVE_H

#include "request.h"

/* Does nothing unless request->poll is set. request->resume is not called. */
void cancel_long_poll(struct request *request);
/* Ends every long poll as if its time were up. */
void end_long_polls(void);

#endif /* RECEIVE_H */
