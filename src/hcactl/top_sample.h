/* One look at the daemon: all that `hcactl top` draws. */
#ifndef HCACTL_TOP_SAMPLE_H
#define HCACTL_TOP_SAMPLE_H

#include <time.h>

#include "hcactl/client.h"
#include "hcactl/verdict.h"

enum direction { TRANSMIT, RECEIVE, DIRECTIONS };
enum { TRAIL_LENGTH = 60 };

/* The rates of a port's latest samples, oldest first, in bytes a second. NaN is unknown. */
struct trail {
    double rates[DIRECTIONS][TRAIL_LENGTH];
    json_int_t ended; /* of the newest */
};

/* A port or a job. */
struct item {
    char *name;
    const json_t *row;     /* as /api/v1/rows gives it */
    const json_t *traffic; /* a port's row in that table, or NULL */
    json_t *physical;      /* the values of its rows of the physical layer, and `lanes`; or NULL */
    struct trail trail;
    enum level level;    /* of its worst condition; LEVEL_IGNORED if it has none */
    char conditions[96]; /* their names */
};

struct items {
    struct item *items; /* worst first, then by name */
    size_t count;
};

struct sample {
    char *error; /* why the daemon gave none; then the rest is empty */
    time_t taken;
    json_t *status, *tables;
    struct verdict verdict;
    struct items ports, jobs;
};

/* Carries the trails from one sample to the next, so that only new frames are asked for. */
struct sampler {
    struct client *client;
    uint64_t interval;
    struct named_trail *trails;
    size_t trail_count;
};

/* The sample shares nothing with the sampler, so another thread may have it. */
struct sample *sample_take(struct sampler *sampler);
void sample_free(struct sample *sample);

/* The columns of the ports' table, as /api/v1/status describes them. */
const json_t *sample_port_columns(const struct sample *sample);

#endif
