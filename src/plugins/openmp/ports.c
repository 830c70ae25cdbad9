/* Whether data moves through the node's RDMA ports. */
#include "plugins/openmp/ports.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>

#include "common/memory.h"
#include "plugins/openmp/procfs.h"

/* The subnet manager's queries and a file system's pings stay below this. */
#define BACKGROUND_BYTES_PER_SECOND 16384.0

static const struct {
    const char *pattern;
    unsigned unit; /* in bytes */
} counters[] = {
    {"counters/port_xmit_data", 4},
    {"counters/port_rcv_data", 4},
    {"counters_ext/port_*_data_64", 4},
    {"hw_counters/*_bytes", 1},       /* bnxt_re, efa, mana, ionic, rxe */
    {"hw_counters/*_bytes_cnt", 1},   /* erdma */
    {"hw_counters/ip[46]*Octets", 1}, /* irdma */
};

static void read_counters(struct task *task) {
    struct ports *ports = (struct ports *)task;
    ports->bytes = 0;
    for (size_t i = 0; i < PLUGIN_COUNT(counters); i++) {
        char *pattern = memory_format("%s/class/infiniband/*/ports/*/%s", ports->node->host->sysfs,
                                      counters[i].pattern);
        glob_t found = {0};
        glob(pattern, GLOB_NOSORT, NULL, &found);
        for (size_t at = 0; at < found.gl_pathc; at++) {
            char text[32];
            uint64_t count = 0;
            procfs_read(AT_FDCWD, found.gl_pathv[at], text, sizeof text);
            procfs_parse_numbers(text, &count, 1);
            ports->bytes += count * counters[i].unit;
        }
        globfree(&found);
        free(pattern);
    }
}

struct ports *ports_new(const struct node *node) {
    struct ports *ports = memory_new(1, sizeof *ports);
    *ports = (struct ports){.task.run = read_counters, .node = node};
    return ports;
}

bool ports_are_still(struct ports *ports, struct runner *runner, uint64_t now) {
    if (ports->judged_at == now)
        return ports->still;
    ports->judged_at = now;
    ports->still = false;
    runner_offer(runner, &ports->task);
    runner_run_round(runner);
    if (!ports->task.done)
        return false;
    uint64_t passed = now - ports->last_read;
    ports->still = ports->last_read && passed < ports->node->window / 2 &&
                   (double)(ports->bytes - ports->last_bytes) <=
                       BACKGROUND_BYTES_PER_SECOND * (double)passed / (double)PLUGIN_SECOND;
    ports->last_bytes = ports->bytes;
    ports->last_read = now;
    return ports->still;
}

void ports_free(struct ports *ports, struct runner *runner) {
    if (!runner_holds(runner, &ports->task))
        free(ports);
}
