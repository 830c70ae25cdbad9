/* What a route is given, and the ways to answer. */
#include "http/request.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "common/memory.h"

const char *request_parameter(const struct request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

bool request_number(const struct request *request, const char *name, uint64_t *number) {
    const char *text = request_parameter(request, name);
    char *end = NULL;
    errno = 0;
    *number = text ? strtoull(text, &end, 10) : 0;
    return !text || (*text >= '0' && *text <= '9' && !*end && !errno && *number <= INT64_MAX);
}

bool request_accepts_gzip(const struct request *request) {
    const char *codings = MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND,
                                                      MHD_HTTP_HEADER_ACCEPT_ENCODING);
    const char *gzip = codings ? strcasestr(codings, "gzip") : NULL;
    if (!gzip)
        return false;
    const char *quality = gzip + strcspn(gzip, ",=");
    return *quality != '=' || strtod(quality + 1, NULL) > 0;
}

struct MHD_Response *request_response(const char *type, struct buffer *body) {
    struct MHD_Response *response = memory_check(
        MHD_create_response_from_buffer(body->length, body->data, MHD_RESPMEM_MUST_FREE));
    *body = (struct buffer){0};
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    return response;
}

enum MHD_Result request_answer(const struct request *request, unsigned status,
                               struct MHD_Response *response) {
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(request->connection, status, response);
    MHD_destroy_response(response);
    return result;
}

enum MHD_Result request_say(const struct request *request, unsigned status, const char *line) {
    struct buffer body = {0};
    buffer_format(&body, "%s\n", line);
    return request_answer(request, status, request_response("text/plain; charset=utf-8", &body));
}
