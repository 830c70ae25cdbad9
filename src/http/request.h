/* What a route is given, and the ways to answer. */
#ifndef HTTP_REQUEST_H
#define HTTP_REQUEST_H

#include <microhttpd.h>

#include "common/buffer.h"
#include "http/sources.h"

struct request {
    struct MHD_Connection *connection;
    struct http_sources sources;
    struct metrics *metrics;
};

/* A query parameter, or NULL. */
const char *request_parameter(const struct request *request, const char *name);

/* One that is a whole number, or 0 if it is not given. Fails if it is something else. */
bool request_number(const struct request *request, const char *name, uint64_t *number);

bool request_accepts_gzip(const struct request *request);

/* A response that takes over `body`. */
struct MHD_Response *request_response(const char *type, struct buffer *body);

/* Queues the response, and gives it up. */
enum MHD_Result request_answer(const struct request *request, unsigned status,
                               struct MHD_Response *response);

/* Answers with one line of plain text. */
enum MHD_Result request_say(const struct request *request, unsigned status, const char *line);

#endif
