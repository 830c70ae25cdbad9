/* The store's things as JSON, for the API's routes. */
#ifndef HTTP_JSON_H
#define HTTP_JSON_H

#include <jansson.h>

#include "core/view.h"
#include "http/request.h"

/* null if absent. */
json_t *json_of_cell(struct cell cell);

/* Appends the value's text, and gives the value up. */
void json_drain(json_t *value, struct buffer *out);

/* Takes over `body`, and gzips it for a client that accepts that. */
enum MHD_Result json_answer(const struct request *request, struct buffer *body);

#endif
