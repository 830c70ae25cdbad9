/* Writes a store in Prometheus's text format. */
#ifndef HTTP_EXPOSITION_H
#define HTTP_EXPOSITION_H

#include <stdio.h>

#include "common/buffer.h"
#include "core/store.h"

/* Which families are served, by --web.metrics-include and --web.metrics-exclude. */
struct exposition_filter {
    const char *include, *exclude; /* valid regular expressions, or NULL */
};

struct exposition;

struct exposition *exposition_new(struct store *store, struct exposition_filter filter);
void exposition_free(struct exposition *exposition);

/* Rewrites `families`, one buffer for each of the catalogue's, since the format keeps a family's
 * lines together. One with no series is left empty. Returns when the first row goes stale. */
uint64_t exposition_write(struct exposition *exposition, uint64_t now, struct buffer *families);

bool exposition_print(const struct stores *stores, struct exposition_filter filter, FILE *out);

#endif
