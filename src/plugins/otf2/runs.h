/* The latest run of each application, and the rows that it makes. */
#ifndef OTF2_PLUGIN_RUNS_H
#define OTF2_PLUGIN_RUNS_H

#include <jansson.h>

#include "plugin.h"

struct runs;

struct runs *runs_new(size_t max_applications, size_t max_regions);
void runs_free(struct runs *runs);

/* Keeps the run, unless its application has a later one from another archive. */
void runs_add(struct runs *runs, const char *archive, const json_t *summary);

/* Replaces the run and region tables. */
void runs_publish(struct runs *runs, const struct plugin_host *host);

#endif
