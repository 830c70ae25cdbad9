/* Reads each port from every source, times them, and finds where they disagree.
 *
 * Counters move meanwhile. So sysfs is read first and last, and another source disagrees only with
 * a value that is outside those two. */
#include "bundle/compare.h"

#include <stdlib.h>

#include "bundle/source.h"
#include "bundle/tree.h"
#include "common/clock.h"
#include "hcactl/member.h"

static bool is_between(const char *value, const char *one, const char *other) {
    if (value[strspn(value, "0123456789")])
        return strcmp(value, one) == 0 || strcmp(value, other) == 0;
    uint64_t number = strtoull(value, NULL, 10);
    uint64_t first = strtoull(one, NULL, 10), last = strtoull(other, NULL, 10);
    return (first <= number && number <= last) || (last <= number && number <= first);
}

/* Returns how many values both have. */
static size_t find_disagreements(const char *source, json_t *values, const json_t *before,
                                 const json_t *after, json_t *found) {
    const char *name = NULL;
    json_t *value = NULL;
    size_t compared = 0;
    json_object_foreach(values, name, value) {
        const char *first = member_text(before, name), *last = member_text(after, name);
        if (!*first || !*last)
            continue;
        compared++;
        if (!is_between(json_string_value(value), first, last))
            json_array_append_new(found, json_pack("{ss ss sO ss ss}", "name", name, "source",
                                                   source, "value", value, "sysfs_before", first,
                                                   "sysfs_after", last));
    }
    return compared;
}

/* `skip_reason` is why the source is not to be asked, or NULL. */
static json_t *timed(const struct source_port *port, source_read *read, const char *skip_reason) {
    if (skip_reason)
        return json_pack("{ss}", "not_asked", skip_reason);
    json_t *values = json_object();
    uint64_t began = clock_now();
    const char *failure = read(port, values);
    return json_pack("{sf ss* so}", "seconds", (double)(clock_now() - began) / PLUGIN_SECOND,
                     "failure", failure, "values", values);
}

/* An smi device shares its parent's PCI function, and has no uverbs device. */
static bool is_smi_device(struct worker *worker, const char *device) {
    struct path folder = files_path(FILES_DEVICES "/%s/device/infiniband_verbs", device);
    json_t *names = files_list(worker, folder.text);
    bool smi = json_array_size(names) > 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        struct path file = files_path("%s/ibdev", json_string_value(json_array_get(names, i)));
        smi &= strcmp(files_copied(worker, folder.text, file.text).text, device) != 0;
    }
    json_decref(names);
    return smi;
}

static const char *reason_to_skip_mads(const struct source_port *port) {
    struct line layer = files_copied(port->worker, port->folder.text, "link_layer");
    struct path driver = files_path(FILES_DEVICES "/%s/device/driver", port->device);
    if (*layer.text && strcmp(layer.text, "InfiniBand") != 0)
        return "the port is not InfiniBand";
    if (strcmp(basename(files_resolve(port->worker, driver.text).text), "hfi1") == 0)
        return "Omni-Path has MADs of its own";
    return is_smi_device(port->worker, port->device) ? "it is a plane of another port" : NULL;
}

static json_t *compare_port(const struct source_port *port) {
    const char *idle = tree_lacks_carrier(port->worker, port->folder.text) ? "it has no carrier"
                       : tree_is_representor(port->worker, port->folder.text)
                           ? "it is a representor"
                           : NULL;
    const char *foreign = idle || files_is_live(port->worker, port->device)
                              ? idle
                              : "the kernel does not have this device";
    const char *no_mads = reason_to_skip_mads(port);
    json_t *sources = json_object(), *found = json_array(), *source = NULL;
    json_t *before = timed(port, source_sysfs, idle);
    json_object_set_new(sources, "sysfs", before);
    json_object_set_new(sources, "netlink", timed(port, source_netlink, foreign));
    json_object_set_new(sources, "mad", timed(port, source_mad, no_mads ? no_mads : foreign));
    json_t *after = timed(port, source_sysfs, foreign);
    const char *name = NULL;
    json_object_foreach(sources, name, source) {
        json_t *values = json_object_get(source, "values");
        if (source == before || !values)
            continue;
        size_t compared = find_disagreements(name, values, json_object_get(before, "values"),
                                             json_object_get(after, "values"), found);
        json_object_set_new(source, "compared", json_integer((json_int_t)compared));
    }
    json_decref(after);
    return json_pack("{so sI so so}", "device", contents_printable(port->device), "port",
                     (json_int_t)port->number, "sources", sources, "disagreements", found);
}

void compare_ports(struct worker *worker, const char *name) {
    struct path ports = files_resolve(worker, files_path(FILES_DEVICES "/%s/ports", name).text);
    json_t *numbers = files_list(worker, ports.text);
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        const char *number = json_string_value(json_array_get(numbers, i));
        struct path file = files_path(TREE_LIST "/%s/%s.json", name, number);
        if (number[strspn(number, "0123456789")] ||
            json_object_get(worker->contents->entries, file.text))
            continue;
        struct source_port port = {worker, name, (unsigned)strtoul(number, NULL, 10),
                                   files_path("%s/%s", ports.text, number)};
        contents_add_json(worker->contents, file.text, compare_port(&port));
        worker_add(worker, file.text,
                   contents_entry(json_object_get(worker->contents->entries, file.text)));
    }
    json_decref(numbers);
}

static void print_source(const char *name, const json_t *source) {
    printf("  %-8s", name);
    if (*member_text(source, "not_asked")) {
        printf("not asked: %s\n", member_text(source, "not_asked"));
        return;
    }
    printf("%zu values in %.2f ms", json_object_size(json_object_get(source, "values")),
           member_number(source, "seconds") * 1000);
    if (member_number(source, "compared") > 0)
        printf(", %.0f compared with sysfs", member_number(source, "compared"));
    printf("%s%s\n", *member_text(source, "failure") ? ": " : "", member_text(source, "failure"));
}

void compare_print(const json_t *port) {
    printf("%s port %.0f\n", member_text(port, "device"), member_number(port, "port"));
    const char *name = NULL;
    json_t *item = NULL;
    json_object_foreach(json_object_get(port, "sources"), name, item) {
        print_source(name, item);
    }
    size_t index = 0;
    json_array_foreach(json_object_get(port, "disagreements"), index, item) {
        const char *before = member_text(item, "sysfs_before");
        printf("  DISAGREE %s: %s has %s, sysfs %s", member_text(item, "name"),
               member_text(item, "source"), member_text(item, "value"), before);
        if (!member_is(item, "sysfs_after", before))
            printf(" and then %s", member_text(item, "sysfs_after"));
        putchar('\n');
    }
}
