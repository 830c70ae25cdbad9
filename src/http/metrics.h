/* The responses to /metrics, made again only when a collector has reported. One thread only. */
#ifndef HTTP_METRICS_H
#define HTTP_METRICS_H

#include <microhttpd.h>

#include "http/exposition.h"

struct metrics;

struct metrics *metrics_new(const struct stores *stores, struct exposition_filter filter);
/* After the last connection has closed. */
void metrics_free(struct metrics *metrics);

/* The response stays ours: queue it, and do not destroy it. */
struct MHD_Response *metrics_response(struct metrics *metrics, bool gzip);

/* The memory of earlier responses that clients are still reading. */
size_t metrics_pinned_bytes(const struct metrics *metrics);

#endif
