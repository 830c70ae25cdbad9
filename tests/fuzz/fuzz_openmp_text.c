/* Gives the same text to every parser of /proc and cgroup files. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "plugins/openmp/cgroup.h"
#include "plugins/openmp/futex.h"
#include "plugins/openmp/maps.h"
#include "plugins/openmp/procfs.h"

static void require(bool holds) {
    if (!holds)
        abort();
}

static void parse_cgroups(const char *text) {
    struct cgroups cgroups;
    struct cpus cpus;
    cgroup_parse(&cgroups, text);
    require(!strpbrk(cgroups.job.id, "/\n\x1b"));
    for (size_t i = 0; i < CONTROLLER_COUNT; i++) {
        const struct cgroup_place *place = &cgroups.places[i];
        require(place->job_length <= strlen(place->path) && !strstr(place->path, "/.."));
    }
    require(!cgroup_read_cpus(-1, &cgroups, &cpus) && !cgroup_read_quota(-1, &cgroups).known);
}

static void parse_maps(char *text, size_t size) {
    FILE *file = memory_check(fmemopen(text, size + 1, "r"));
    struct maps maps;
    maps_parse(&maps, file);
    fclose(file);
    for (size_t i = 0; i < maps.count; i++)
        require(maps.libraries[i].runtime < RUNTIME_COUNT);
    maps_free(&maps);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = memcpy(memory_new(size + 1, 1), data, size);
    struct procfs_stat stat;
    struct cpus cpus;
    uint64_t numbers[6];
    require(!procfs_parse_stat(text, &stat) || !strpbrk(stat.command, "\n\x1b"));
    bool parsed = cpus_parse(&cpus, procfs_field(text, "Cpus_allowed_list:"));
    require(parsed == (cpus_count(&cpus) > 0));
    require(procfs_parse_numbers(text, numbers, 6) <= 6 && procfs_parse_id(text) >= 0);
    require(procfs_parse_wchan(text) <= SLEEP_OTHER);
    require(futex_parse_syscall(text) <= SLEEP_EVENT);
    parse_cgroups(text);
    parse_maps(text, size);
    free(text);
    return 0;
}
