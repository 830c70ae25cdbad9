/* Reads a port as node_exporter does: raw, and its port counters always from sysfs. */
#include "plugins/hca/compat_port.h"

#include <stdlib.h>

#include "common/memory.h"

#define ORIGIN(folder, file, multiplier, family) {#file, COMPAT_##folder, multiplier},

static const struct {
    const char *name;
    enum compat_folder folder;
    unsigned multiplier;
} origins[COMPAT_COUNTER_COUNT] = {COMPAT_COUNTER_LIST(ORIGIN)};

struct compat_port *compat_port_new(struct counter_folders folders) {
    const struct folder *places[COMPAT_DRIVER + 1] = {folders.standard, folders.extended, NULL};
    struct compat_port *compat = memory_new(1, sizeof *compat);
    for (size_t i = 0; i < COMPAT_COUNTER_COUNT; i++)
        compat->files[i] = counter_file_find(places[origins[i].folder], origins[i].name,
                                             (struct plugin_format){0});
    compat->lifespan = counter_file_find(folders.driver, "lifespan", (struct plugin_format){0});
    return compat;
}

void compat_port_free(struct compat_port *compat) {
    for (size_t i = 0; i < COMPAT_COUNTER_COUNT; i++)
        file_close(&compat->files[i].file);
    file_close(&compat->lifespan.file);
    free(compat);
}

void compat_port_read(struct compat_port *compat, const struct link *link,
                      const struct driver_counters *driver, struct attempt *attempt) {
    struct plugin_value *values = compat->values;
    for (size_t i = 0; i < COMPAT_COUNTER_COUNT; i++) {
        const struct driver_counter *counter =
            origins[i].folder == COMPAT_DRIVER ? driver_find(driver, origins[i].name) : NULL;
        values[i] = counter ? counter->value : counter_file_read(&compat->files[i], attempt);
        if (values[i].kind)
            values[i] = plugin_verbatim(values[i].count * origins[i].multiplier);
    }
    values[COMPAT_STATE] = plugin_number(link->state);
    values[COMPAT_PHYSICAL_STATE] = plugin_number(link->physical_state);
    values[COMPAT_RATE] = plugin_number(link->drivers_gigabits * LINK_BYTES_PER_GIGABIT);
    struct plugin_value lifespan = counter_file_read(&compat->lifespan, attempt);
    uint64_t whole_seconds = lifespan.count / 1000;
    values[COMPAT_LIFESPAN] = lifespan.kind ? plugin_number((double)whole_seconds) : lifespan;
}
