/* What the routes answer from. */
#ifndef HTTP_SOURCES_H
#define HTTP_SOURCES_H

#include "common/demand.h"
#include "core/store.h"

struct http_sources {
    const struct stores *stores;
    const struct retention *retention;
    struct journal *journal;
    struct demand *demand;
};

#endif
