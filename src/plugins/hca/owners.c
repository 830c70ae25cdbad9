/* Who holds a device's queue pairs, by batch job and command. */
#include "plugins/hca/owners.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "plugins/hca/rdma.h"

struct listing {
    struct owners *owners;
    const char *procfs;
    uint32_t pid; /* the last one's, as a process's queue pairs mostly come together */
    struct owner *owner;
};

static struct owner *enrol(struct owners *owners, const struct owner *wanted) {
    for (size_t i = 0; i < owners->count; i++)
        if (strcmp(owners->items[i].job.id, wanted->job.id) == 0 &&
            strcmp(owners->items[i].command, wanted->command) == 0)
            return &owners->items[i];
    if (owners->count == OWNERS_MAX)
        return NULL;
    owners->items =
        memory_grow(owners->items, &owners->capacity, owners->count + 1, sizeof *owners->items);
    owners->items[owners->count] = *wanted;
    return &owners->items[owners->count++];
}

static struct owner *identify(const struct listing *listing, uint32_t pid, const char *module) {
    struct owner owner = {0};
    char cgroups[4096];
    if (module) {
        snprintf(owner.command, sizeof owner.command, "[%s]", module);
    } else if (pid) {
        sysfs_read(owner.command, sizeof owner.command, "%s/%u/comm", listing->procfs, pid);
        sysfs_read(cgroups, sizeof cgroups, "%s/%u/cgroup", listing->procfs, pid);
        owner.job = job_of_process(cgroups);
    }
    bool named = *owner.command && strcmp(owner.command, OWNERS_OTHER) != 0;
    return named ? enrol(listing->owners, &owner) : NULL;
}

static void take(void *data, uint32_t pid, const char *module) {
    struct listing *listing = data;
    if (!pid || pid != listing->pid)
        listing->owner = identify(listing, pid, module);
    listing->pid = pid;
    if (listing->owner)
        listing->owner->queue_pairs++;
}

void owners_read(struct owners *owners, const struct access *access, uint64_t now) {
    const struct settings *settings = access->settings;
    uint64_t total = 0;
    if (!access->indexed || !settings->queue_pair_limit ||
        rdma_count_queue_pairs(access->index, &total) != 0)
        total = 0;
    if (total == owners->total && now < owners->next_listing)
        return;
    owners->total = owners->others = total;
    owners->next_listing = now + SETTINGS_RARE_INTERVAL;
    owners->count = 0;
    if (total)
        rdma_list_queue_pairs(
            access->index, settings->queue_pair_limit, take,
            &(struct listing){.owners = owners, .procfs = settings->host->procfs});
    for (size_t i = 0; i < owners->count; i++) {
        uint64_t known = owners->items[i].queue_pairs;
        owners->others -= known < owners->others ? known : owners->others;
    }
}

void owners_free(struct owners *owners) {
    free(owners->items);
}
