/* The HTTP server, on threads of its own. */
#ifndef HTTP_SERVER_H
#define HTTP_SERVER_H

#include "common/flags.h"
#include "http/exposition.h"
#include "http/policy.h"
#include "http/sources.h"

struct http;

void http_define_flags(struct flags *flags);
struct exposition_filter http_filter(const struct flags *flags);

/* Reads --web.config.file. Logs one line and returns NULL on failure. */
struct policy_source *http_load_policy(const struct flags *flags, policy_opener *opener);

/* Uses `listener` and `policies` until it is stopped. Logs one line and returns NULL on failure. */
struct http *http_start(const struct flags *flags, int listener, struct policy_source *policies,
                        struct http_sources sources);
void http_stop(struct http *http);

#endif
