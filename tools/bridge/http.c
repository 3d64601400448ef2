// SPDX-License-Identifier: GPL-2.0
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/report.h"
#include "bridge.h"
#include "credentials.h"
#include "http.h"
#include "profile.h"

/* Ten messages of 1 MiB fit, even if every byte is escaped as six. */
#define REPLY_MAX (64 << 20)

struct transfer {
	LIST_ENTRY(transfer) link;
	CURL *easy;
	struct http_request request;
	struct curl_slist *headers;
	char *reply;
	size_t len, size;
	char error[CURL_ERROR_SIZE];
};

/* Setting up a curl handle costs more than a request does, so finished handles are reused. */
static LIST_HEAD(, transfer) running, spare;
static CURLM *multi;
static struct event *curl_timer;
static const char *url;
static char *signing;

static size_t take_bytes(char *bytes, size_t one, size_t len, void *context)
{
	struct transfer *transfer = context;

	(void)one;
	if (len > REPLY_MAX - transfer->len)
		return 0;
	if (transfer->len + len >= transfer->size) {
		transfer->size = 2 * transfer->size + len + 1;
		transfer->reply = must(realloc(transfer->reply, transfer->size));
	}
	memcpy(transfer->reply + transfer->len, bytes, len);
	transfer->len += len;
	return len;
}

static struct transfer *new_transfer(void)
{
	struct transfer *transfer = must(calloc(1, sizeof(*transfer)));
	const char *authorities = get_variable("AWS_CA_BUNDLE");
	CURL *easy = transfer->easy = must(curl_easy_init());
	CURLcode result = curl_easy_setopt(easy, CURLOPT_URL, url) ?:
		curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, signing) ?:
		curl_easy_setopt(easy, CURLOPT_USERAGENT, "sqsq-bridge/" SQSQ_VERSION) ?:
		curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L) ?:
		curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer) ?:
		curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->error) ?:
		curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_bytes) ?:
		curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);

	if (!result && authorities)
		result = curl_easy_setopt(easy, CURLOPT_CAINFO, authorities) ?:
			 curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
	if (result)
		fail("cannot set up libcurl: %s", curl_easy_strerror(result));
	return transfer;
}

static void add_header(struct transfer *transfer, const char *start, const char *end)
{
	char *header = format_text("%s%s", start, end);

	transfer->headers = must(curl_slist_append(transfer->headers, header));
	free(header);
}

void http_post(const struct http_request *request)
{
	const struct credentials *credentials = current_credentials();
	struct transfer *transfer = LIST_FIRST(&spare);
	CURL *easy;

	if (transfer)
		LIST_REMOVE(transfer, link);
	else
		transfer = new_transfer();
	LIST_INSERT_HEAD(&running, transfer, link);
	transfer->request = *request;
	add_header(transfer, "Content-Type: ", "application/x-amz-json-1.0");
	add_header(transfer, "X-Amz-Target: AmazonSQS.", request->action);
	if (credentials->token)
		add_header(transfer, "X-Amz-Security-Token: ", credentials->token);

	easy = transfer->easy;
	/* With these arguments, only a lack of memory makes a call fail. */
	if (curl_easy_setopt(easy, CURLOPT_USERNAME, credentials->key_id) ||
	    curl_easy_setopt(easy, CURLOPT_PASSWORD, credentials->secret) ||
	    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers) ||
	    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body.bytes) ||
	    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)(request->timeout_ns / SQSQ_MSEC)) ||
	    curl_multi_add_handle(multi, easy))
		must(NULL);
}

static void finish(struct transfer *transfer, CURLcode result, bool canceled)
{
	struct http_reply reply = {
		.canceled = canceled,
		.body = transfer->reply ?: "",
		.len = transfer->len,
	};

	if (result) {
		reply.kind = curl_easy_strerror(result);
		reply.failure = *transfer->error && !canceled ? transfer->error : reply.kind;
	}
	curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &reply.status);
	curl_multi_remove_handle(multi, transfer->easy);
	LIST_REMOVE(transfer, link);
	transfer->request.done(transfer->request.context, &reply);

	curl_slist_free_all(transfer->headers);
	buffer_free(&transfer->request.body);
	free(transfer->reply);
	*transfer = (struct transfer){ .easy = transfer->easy };
	LIST_INSERT_HEAD(&spare, transfer, link);
	wake_bridge();
}

static void drive(curl_socket_t fd, int ready)
{
	struct transfer *transfer;
	CURLMcode result;
	CURLMsg *news;
	int count;

	result = curl_multi_socket_action(multi, fd, ready, &count);
	if (result)
		fail("libcurl has failed: %s", curl_multi_strerror(result));
	while ((news = curl_multi_info_read(multi, &count))) {
		curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &transfer);
		finish(transfer, news->data.result, false);
	}
}

static void on_socket(evutil_socket_t fd, short what, void *context)
{
	(void)context;
	drive(fd, (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static int watch_socket(CURL *easy, curl_socket_t fd, int wanted, void *context, void *watch)
{
	short what = (wanted & CURL_POLL_IN ? EV_READ : 0) | (wanted & CURL_POLL_OUT ? EV_WRITE : 0);

	(void)easy;
	(void)context;
	if (watch)
		event_free(watch);
	if (wanted == CURL_POLL_REMOVE)
		return 0;
	watch = must(event_new(bridge.events, fd, what | EV_PERSIST, on_socket, NULL));
	curl_multi_assign(multi, fd, watch);
	return event_add(watch, NULL);
}

static void on_curl_timer(void)
{
	drive(CURL_SOCKET_TIMEOUT, 0);
}

static int set_curl_timer(CURLM *owner, long ms, void *context)
{
	(void)owner;
	(void)context;
	if (ms < 0)
		evtimer_del(curl_timer);
	else
		set_timer(curl_timer, ms * SQSQ_MSEC);
	return 0;
}

void http_start(const char *endpoint, const char *region)
{
	CURLcode result = curl_global_init(CURL_GLOBAL_DEFAULT);

	if (result)
		fail("cannot start libcurl: %s", curl_easy_strerror(result));
	url = endpoint;
	signing = format_text("aws:amz:%s:sqs", region);
	curl_timer = new_timer(on_curl_timer);
	multi = must(curl_multi_init());
	curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
	curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_curl_timer);
	/* By default libcurl closes idle connections as soon as few requests are under way. */
	curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, 2L * bridge.concurrency);
}

bool http_is_busy(void)
{
	return !LIST_EMPTY(&running);
}

/* A request that a callback starts goes to the head of the list, and so is left running. */
static void cancel(bool only_polls)
{
	for (struct transfer *each = LIST_FIRST(&running), *next; each; each = next) {
		next = LIST_NEXT(each, link);
		if (each->request.is_poll || !only_polls)
			finish(each, CURLE_ABORTED_BY_CALLBACK, true);
	}
}

void http_cancel_polls(void)
{
	cancel(true);
}

void http_cancel_all(void)
{
	cancel(false);
}
