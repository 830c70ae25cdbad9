/* The HTTP server, on one thread of its own. */
#ifndef HTTP_SERVER_H
#define HTTP_SERVER_H

#include "common/flags.h"
#include "http/exposition.h"

struct http;

void http_define_flags(struct flags *flags);
struct exposition_filter http_filter(const struct flags *flags);

/* Takes over a listening socket. Logs one line and returns NULL on failure. */
struct http *http_start(const struct flags *flags, int listener, const struct stores *stores,
                        const struct retention *retention);
void http_stop(struct http *http);

#endif
