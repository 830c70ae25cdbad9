/* The store's things as JSON. */
#include "http/json.h"

#include "common/memory.h"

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

enum MHD_Result json_answer(const struct request *request, struct buffer *body) {
    buffer_add(body, "\n");
    return request_answer(request, MHD_HTTP_OK, request_response("application/json", body));
}
