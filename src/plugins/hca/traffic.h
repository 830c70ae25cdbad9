/* A port's bytes and packets, and the queue that carries fast samples of them between threads. */
#ifndef HCA_TRAFFIC_H
#define HCA_TRAFFIC_H

#include <stdatomic.h>

#include "plugins/hca/catalogue.h"
#include "plugins/hca/mads.h"

/* A port's folders of counters; any may be NULL. */
struct counter_folders {
    const struct folder *standard, *extended, *driver;
};

struct traffic_sample {
    uint64_t began, ended;
    unsigned failures;
    struct plugin_value values[TRAFFIC_COLUMNS];
};

enum { TRAFFIC_PLACES = 2, TRAFFIC_TERMS = 2 };

struct traffic {
    struct counter_file files[TRAFFIC_COLUMNS][TRAFFIC_PLACES]; /* the best first */
    struct counter_file terms[TRAFFIC_COLUMNS][TRAFFIC_TERMS];  /* or else the sum of these */
    struct attempt attempt;
    struct plugin_value last[TRAFFIC_COLUMNS]; /* from the files */
    unsigned samples;

    /* One thread pushes and one pops. A slot is written before `pushed` is released and is not
     * reused until `popped` is, so neither needs a lock. */
    struct traffic_sample *queue;
    size_t depth;
    atomic_size_t pushed, popped;
};

/* `interval` is that of fast samples, or 0. */
void traffic_init(struct traffic *traffic, struct counter_folders folders, uint64_t interval);
void traffic_free(struct traffic *traffic);
bool traffic_is_standard_file(const char *name);
/* The driver's own counter that stands in for a column, or NULL. */
const char *traffic_stand_in(const struct traffic *traffic, size_t column);

void traffic_read_files(struct traffic *traffic, struct plugin_value *values,
                        struct attempt *attempt);
/* Reads by MAD if `mads` is there and works, else from files. Returns whether it did, and `all`
 * then has what else came with the traffic, by enum mad_counter. */
bool traffic_read(struct traffic *traffic, struct mads *mads, const struct plugin_host *host,
                  struct attempt *attempt, struct traffic_sample *sample, struct plugin_value *all);

/* The same, and queues the sample. */
void traffic_push(struct traffic *traffic, struct mads *mads, const struct plugin_host *host);
bool traffic_pop(struct traffic *traffic, struct traffic_sample *sample);

#endif
