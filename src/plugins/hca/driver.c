/* The counters that a driver keeps for a port or a device, whatever their names. */
#include "plugins/hca/driver.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

/* In sysfs, only a read of mlx5's first counter refreshes the cache that serves the others. */
#define CACHE_REFRESHER "rx_write_requests"

static const char *name_of(const struct driver_counter *counter) {
    return counter->source.file.name;
}

struct driver_counter *driver_find(const struct driver_counters *counters, const char *name) {
    for (size_t i = 0; i < counters->count; i++)
        if (strcmp(name_of(&counters->items[i]), name) == 0)
            return &counters->items[i];
    return NULL;
}

/* Where a driver has two spellings of one error, the first by name has the error, whatever the
 * order of the listing, and the other is an event. */
static void choose_spelling(struct driver_counters *counters, struct driver_counter *added) {
    for (struct driver_counter *other = counters->items; other < added; other++)
        if (added->meaning.role == ROLE_TRANSPORT && other->meaning.role == ROLE_TRANSPORT &&
            other->meaning.error == added->meaning.error)
            (strcmp(name_of(other), name_of(added)) < 0 ? added : other)->meaning.role = ROLE_EVENT;
}

static struct driver_counter *add(struct driver_counters *counters, const struct folder *folder,
                                  const char *name, bool by_netlink) {
    if (counters->count == DRIVER_MAX_COUNTERS)
        return NULL;
    counters->items = memory_grow(counters->items, &counters->capacity, counters->count + 1,
                                  sizeof *counters->items);
    struct meaning meaning = names_meaning(name);
    struct driver_counter *counter = &counters->items[counters->count++];
    *counter = (struct driver_counter){
        .source.file = {.folder = folder, .name = memory_text(name)},
        .source.format = {meaning.wraps ? 32 : 0, 1, ORIGIN_DRIVER_FILE, meaning.wraps},
        .meaning = meaning,
        .by_netlink = by_netlink};
    choose_spelling(counters, counter);
    return counter;
}

static void swap(struct driver_counter *one, struct driver_counter *other) {
    struct driver_counter first = *one;
    *one = *other;
    *other = first;
}

struct addition {
    struct driver_counters *counters;
    const struct folder *folder;
    bool by_netlink;
    bool (*skip)(const char *name);
};

static void add_file(const char *name, uint64_t inode, void *data) {
    (void)inode;
    const struct addition *addition = data;
    struct driver_counters *counters = addition->counters;
    if ((addition->skip && addition->skip(name)) || driver_find(counters, name))
        return;
    struct driver_counter *counter = add(counters, addition->folder, name, addition->by_netlink);
    counters->left_out += !counter;
    if (counter && strcmp(name, CACHE_REFRESHER) == 0)
        swap(counter, counters->items);
}

void driver_add_folder(struct driver_counters *counters, const struct folder *folder,
                       bool by_netlink, bool (*skip)(const char *name)) {
    if (folder)
        sysfs_list(folder->path, add_file, &(struct addition){counters, folder, by_netlink, skip});
}

void driver_free(struct driver_counters *counters) {
    for (size_t i = 0; i < counters->count; i++) {
        file_close(&counters->items[i].source.file);
        free((char *)name_of(&counters->items[i]));
    }
    free(counters->items);
}

void driver_forget(struct driver_counters *counters) {
    counters->taken = 0;
    for (size_t i = 0; i < counters->count; i++)
        counters->items[i].value = (struct plugin_value){0};
}

/* Returns a counter after moving it to its place in netlink's order, where it is next time. */
static struct driver_counter *next_by_netlink(struct driver_counters *counters, const char *name) {
    size_t place = counters->taken;
    if (place == counters->count || strcmp(name_of(&counters->items[place]), name) != 0) {
        struct driver_counter *counter = driver_find(counters, name);
        if (!counter) /* an optional counter that someone turned on has no file */
            counter = add(counters, NULL, name, true);
        if (!counter && !counters->left_out)
            counters->left_out = 1;
        if (!counter || counter < &counters->items[place])
            return NULL;
        swap(counter, &counters->items[place]);
    }
    return &counters->items[counters->taken++];
}

void driver_take(void *counters, const char *name, uint64_t raw) {
    struct driver_counter *counter = next_by_netlink(counters, name);
    if (!counter || !counter->by_netlink)
        return;
    /* sysfs can lag behind netlink, which would look like a reset: they are different sources. */
    counter->value = plugin_reading(raw, counter->source.format);
    counter->value.format.source = ORIGIN_NETLINK;
}

void driver_read(struct driver_counters *counters, bool netlink_answered, struct attempt *attempt) {
    for (size_t i = 0; i < counters->count; i++) {
        struct driver_counter *counter = &counters->items[i];
        if (counter->meaning.role != ROLE_NONE && !(counter->by_netlink && netlink_answered))
            counter->value = counter_file_read(&counter->source, attempt);
    }
}
