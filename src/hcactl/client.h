/* Asks the daemon's JSON routes (docs/api.md). */
#ifndef HCACTL_CLIENT_H
#define HCACTL_CLIENT_H

#include <jansson.h>

#include "common/flags.h"

struct client;

/* --url, --timeout and what goes with them, but for those that the command has defined. */
void client_define_flags(struct flags *flags);

/* Logs one line and returns NULL if a flag is bad. */
struct client *client_new(const struct flags *flags);
void client_free(struct client *client);

/* Fetches a path such as "/api/v1/status". The caller owns the result. On NULL, client_error()
 * says why in a printable line, and client_status() is the HTTP status, or 0 if none came. */
json_t *client_get(struct client *client, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *client_error(const struct client *client);
long client_status(const struct client *client);

/* A text as a query parameter. The caller frees it. */
char *client_escape(const char *text);

/* Every row of a table, as an array, however many pages that takes. */
json_t *client_rows(struct client *client, const char *collector, const char *table);

#endif
