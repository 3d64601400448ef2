/* SPDX-License-Identifier: GPL-2.0 */
/* Replies in the Query protocol. */
#ifndef XML_H
#define XML_H

#include "gateway/actions/request.h"

/*
 * Rewrites the JSON that finish_reply() has left in request->reply. If memory runs out, the
 * request fails and the reply is marked so. @action may be NULL if the request has failed.
 */
void reply_in_xml(struct request *request, const struct action *action, const char *request_id);

#endif /* XML_H */
