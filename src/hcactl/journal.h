/* Reads the daemon's journal, and prints its events. */
#ifndef HCACTL_JOURNAL_H
#define HCACTL_JOURNAL_H

#include "hcactl/client.h"

struct journal_cursor {
    const char *pattern; /* may be NULL */
    double since;        /* Unix seconds */
    json_int_t after;    /* the id of the last event that was read */
    bool more;           /* whether others wait behind it */
};

/* The next page of events, as an array. On NULL, client_error() says why. */
json_t *journal_next(struct client *client, struct journal_cursor *cursor);

/* One line. */
void journal_print(const json_t *event);

#endif
