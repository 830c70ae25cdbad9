/* Who holds a device's queue pairs, by batch job and command. */
#ifndef HCA_OWNERS_H
#define HCA_OWNERS_H

#include "job/job.h"
#include "plugins/hca/port.h"

#define OWNERS_MAX 32
#define OWNERS_OTHER "(other)"

struct owner {
    struct job job;
    char command[32];
    uint64_t queue_pairs;
};

struct owners {
    struct owner *items; /* OWNERS_MAX at most */
    size_t count, capacity;
    uint64_t others; /* past a limit, or of a process that cannot be seen */

    uint64_t total, next_listing;
};

/* Lists them again only if their number changed or a while has passed. */
void owners_read(struct owners *owners, const struct access *access, uint64_t now);
void owners_free(struct owners *owners);

#endif
