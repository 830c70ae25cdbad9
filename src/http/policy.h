/* --web.config.file and the files that it names, kept up to date. One thread at a time. */
#ifndef HTTP_POLICY_H
#define HTTP_POLICY_H

#include "http/tls.h"

/* One reading of the files. A connection holds the one that it began with. */
struct policy {
    unsigned references;
    struct webconfig config;
    struct tls *tls;        /* NULL for plain HTTP */
    struct buffer contents; /* of all the files */
};

struct policy_source;

/* Like open() for reading. */
typedef int policy_opener(const char *path);

/* A NULL `path` gives plain HTTP for everyone. Logs one line and returns NULL on failure. */
struct policy_source *policy_source_new(const char *path, policy_opener *opener);
void policy_source_free(struct policy_source *source);

/* Reads the files again if a second has passed. The result lasts until the next call, unless it is
 * held. */
struct policy *policy_current(struct policy_source *source);

struct policy *policy_hold(struct policy *policy);
void policy_release(struct policy *policy);

#endif
