/* What the routes answer from. */
#ifndef HTTP_SOURCES_H
#define HTTP_SOURCES_H

#include "core/store.h"

struct http_sources {
    const struct stores *stores;
    const struct retention *retention;
    struct journal *journal;
};

#endif
