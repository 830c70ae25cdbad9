/* The store's things as JSON. */
#include "http/json.h"

#include <zlib.h>

#include "common/memory.h"

enum { GZIP_FROM_BYTES = 1024, GZIP_WINDOW = 15 + 16, GZIP_MEMORY = 7 };

json_t *json_of_cell(struct cell cell) {
    switch (cell.kind) {
    case CELL_COUNT: /* jansson's integers are signed */
        return cell.count <= INT64_MAX ? json_integer((json_int_t)cell.count)
                                       : json_real((double)cell.count);
    case CELL_NUMBER:
        return json_real(cell.number);
    case CELL_TEXT:
        return json_string(cell.text);
    default:
        return json_null();
    }
}

static int append(const char *bytes, size_t size, void *out) {
    buffer_append(out, bytes, size);
    return 0;
}

void json_drain(json_t *value, struct buffer *out) {
    json_dump_callback(memory_check(value), append, out, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(value);
}

static bool gzip(struct buffer *body) {
    z_stream stream = {.next_in = (Bytef *)body->data, .avail_in = (uInt)body->length};
    int status = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
                              Z_DEFAULT_STRATEGY);
    if (status != Z_OK)
        return false;
    struct buffer packed = {0};
    Bytef chunk[4096] = {0};
    do {
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = deflate(&stream, Z_FINISH);
        buffer_append(&packed, (char *)chunk, sizeof chunk - stream.avail_out);
    } while (status == Z_OK);
    deflateEnd(&stream);
    buffer_free(body);
    *body = packed;
    return true;
}

enum MHD_Result json_answer(const struct request *request, struct buffer *body) {
    buffer_add(body, "\n");
    bool packed = body->length >= GZIP_FROM_BYTES && request_accepts_gzip(request) && gzip(body);
    struct MHD_Response *response = request_response("application/json", body);
    if (packed)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
    return request_answer(request, MHD_HTTP_OK, response);
}
