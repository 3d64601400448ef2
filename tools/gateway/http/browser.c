// SPDX-License-Identifier: GPL-2.0
/*
 * A page of any site can make a local browser send requests to the loopback, in two ways.
 *
 * It can send them across sites, as a form, an image or a script. The browser then adds
 * headers that the page cannot remove: Origin, Sec-Fetch-Site, or at the least its own
 * User-Agent.
 *
 * Or it can make its own site's name resolve to 127.0.0.1 (DNS rebinding). It is then free
 * to choose most headers, but Host still has that name.
 */
#include <arpa/inet.h>
#include <stdio.h>

#include "browser.h"
#include "common/sqs/text.h"
#include "gateway/actions/address.h"

/* Sec-Fetch-Mode is not listed, because Node.js sends it too. */
static const char *const browser_headers[] = { "Origin", "Referer", "Sec-Fetch-Site" };

/* This accepts only names that mean the loopback whatever a DNS server says. */
static bool is_loopback_host(const char *host)
{
	const char *colon = strrchr(host, ':'), *last_label;
	bool has_port = colon && is_made_of(colon + 1, DIGITS, 0, 5);
	char name[HOST_MAX + 1];
	struct in_addr address;

	snprintf(name, sizeof(name), "%.*s", has_port ? (int)(colon - host) : HOST_MAX, host);
	if (inet_pton(AF_INET, name, &address) == 1)
		return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	last_label = strrchr(name, '.');
	return equal(name, "[::1]") ||
	       strcasecmp(last_label ? last_label + 1 : name, "localhost") == 0;
}

bool check_not_from_browser(struct fault *fault, const struct head *head, const char *host)
{
	const char *sign = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(browser_headers); i++)
		if (find_header(head, browser_headers[i]))
			sign = browser_headers[i];
	if (after(find_header(head, "user-agent") ?: "", "Mozilla/"))
		sign = "User-Agent";
	if (sign)
		return fail(fault, ACCESS_DENIED,
			    "An emulator refuses web browsers, and that %s header is a browser's.",
			    sign);
	return is_loopback_host(host) ||
	       fail(fault, ACCESS_DENIED,
		    "An emulator answers only to localhost and loopback addresses, not to '%s'.",
		    host);
}
