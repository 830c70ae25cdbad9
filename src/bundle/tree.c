/* Copies what sysfs has about RDMA devices, by a table of rules for each kind of folder. */
#include "bundle/tree.h"

#include <fnmatch.h>
#include <string.h>

#include "bundle/files.h"
#include "plugin.h"

#define INTERFACES FILES_ROOT "/class/net"
#define FUNCTIONS FILES_ROOT "/bus/pci/devices"

enum action {
    SKIP,
    COPY,       /* a file, or a link without what it leads to; not a folder */
    PORT_QUERY, /* the same, but not worth a line in the kernel's log */
    ENTER,      /* a folder, under the same rules */
    INTERFACE,  /* an interface's folder, or a link to one */
    NAMES,      /* a file that names interfaces */
};

/* The first rule that matches a path within the folder decides. What none matches is left out.
 * Patterns are those of fnmatch() with FNM_EXTMATCH. */
struct rule {
    const char *pattern;
    enum action action;
};

/* Each file in pkeys/ is a firmware command, and only the first key is ever used. */
static const struct rule DEVICE_RULES[] = {
    {"@(uevent|serial)", SKIP},
    {"@(ports|hw_counters|diag_counters)", ENTER},
    {"ports/*", ENTER},
    {"ports/*/@(*counters*|gids|gid_attrs|pkeys)", ENTER},
    {"ports/*/gid_attrs/*", ENTER},
    {"ports/*/gid_attrs/ndevs/*", NAMES},
    {"parent", NAMES},
    {"ports/*/pkeys/!(0)", SKIP},
    {"ports/*/@(lid*|sm_*|cap_mask)", PORT_QUERY},
    {"*/clear_diag", SKIP},
    {"*", COPY},
    {"*/*", COPY},
    {"ports/*/*", COPY},
    {"ports/*/*/*", COPY},
    {"ports/*/gid_attrs/*/*", COPY},
    {0},
};

/* These are named one by one: config, rom, vpd and the resources go to the hardware itself. */
static const struct rule FUNCTION_RULES[] = {
    {"@(vendor|device|class|revision|subsystem*|numa_node|local_cpulist|driver|physfn)", COPY},
    {"@(current_link_*|max_link_*|aer_*|sriov_numvfs|sriov_totalvfs|sfnum)", COPY},
    {"@(hwmon|infiniband|infiniband_verbs)", ENTER},
    {"@(hwmon|infiniband|infiniband_verbs)/*", ENTER},
    {"hwmon/*/@(name|temp*_@(input|label|crit|max|highest))", COPY},
    {"infiniband_verbs/*/ibdev", COPY},
    {0},
};

/* Addresses, and what an operator has typed, say nothing of the link. */
static const struct rule INTERFACE_RULES[] = {
    {"@(address|broadcast|ifalias|uevent|phys_*_id|*_child|create_*|delete_*)", SKIP},
    {"*/@(*_mac|*hwaddr|*_system|*_target)", SKIP},
    {"@(lower_*|master)", INTERFACE},
    {"bonding/slaves", NAMES},
    {"@(bonding|bonding_slave|statistics)", ENTER},
    {"*", COPY},
    {"*/*", COPY},
    {0},
};

static const struct rule MODULE_RULES[] = {{"@(version|srcversion)", COPY}, {0}};

struct copy {
    struct worker *worker;
    json_t *interfaces; /* folders that are still to be copied, or were, as an array */
};

static enum action action_for(const struct rule *rules, const char *path) {
    for (; rules->pattern; rules++)
        if (fnmatch(rules->pattern, path, FNM_PATHNAME | FNM_EXTMATCH) == 0)
            return rules->action;
    return SKIP;
}

static void queue_interface(struct copy *copy, const char *path) {
    struct path folder = files_resolve(copy->worker, path);
    for (size_t i = 0; i < json_array_size(copy->interfaces); i++)
        if (strcmp(json_string_value(json_array_get(copy->interfaces, i)), folder.text) == 0)
            return;
    if (*folder.text)
        json_array_append_new(copy->interfaces, json_string_nocheck(folder.text));
}

static void queue_named(struct copy *copy, const char *file) {
    const json_t *entry = json_object_get(copy->worker->contents->entries, file);
    struct path names = files_path("%s", contents_entry(entry).data);
    char *rest = names.text;
    for (const char *name; (name = strsep(&rest, " \r\n"));)
        if (*name && *name != '.' && !strchr(name, '/'))
            queue_interface(copy, files_path(INTERFACES "/%s", name).text);
}

static struct line interface_file(struct worker *worker, const char *port, const char *file) {
    struct line name = files_copied(worker, port, "gid_attrs/ndevs/0");
    if (!*name.text || strchr(name.text, '/'))
        return (struct line){0};
    return files_copied(worker, files_path(INTERFACES "/%s", name.text).text, file);
}

/* An interface that is down has no carrier to read. */
bool tree_lacks_carrier(struct worker *worker, const char *port) {
    return strcmp(files_copied(worker, port, "link_layer").text, "Ethernet") == 0 &&
           (*interface_file(worker, port, "carrier").text == '0' ||
            strcmp(interface_file(worker, port, "operstate").text, "down") == 0);
}

bool tree_is_representor(struct worker *worker, const char *port) {
    return strstr(interface_file(worker, port, "phys_port_name").text, "pf");
}

/* `path` is resolved up to its last name. Its first `top` bytes are the folder that has `rules`. */
/* NOLINTNEXTLINE(misc-no-recursion): the rules bound it */
static void copy_folder(struct copy *copy, const struct rule *rules, const char *folder,
                        size_t top) {
    struct worker *worker = copy->worker;
    json_t *names = files_list(worker, folder);
    if (names)
        worker_add(worker, folder, (struct entry){.kind = ENTRY_FOLDER});
    for (size_t i = 0; i < json_array_size(names); i++) {
        struct path path = files_path("%s/%s", folder, json_string_value(json_array_get(names, i)));
        enum action action = *path.text ? action_for(rules, path.text + top + 1) : SKIP;
        if (action == SKIP || (action == PORT_QUERY && tree_lacks_carrier(worker, folder)))
            continue;
        if (action == INTERFACE) {
            queue_interface(copy, path.text);
            continue;
        }
        if (files_copy_link(worker, path.text))
            continue;
        json_t *within = files_list(worker, path.text);
        if (!within)
            files_copy(worker, path.text);
        else if (action == ENTER)
            copy_folder(copy, rules, path.text, top);
        if (action == NAMES)
            queue_named(copy, path.text);
        json_decref(within);
    }
    json_decref(names);
}

static void copy_by_rules(struct copy *copy, const struct rule *rules, const char *path) {
    struct path folder = files_resolve(copy->worker, path);
    if (*folder.text)
        copy_folder(copy, rules, folder.text, strlen(folder.text));
}

/* A function's folder lies inside that of the bridge above it. */
static void copy_hops(struct copy *copy, const char *function) {
    struct path folder = files_resolve(copy->worker, function);
    bool first = true;
    for (char *slash; (slash = strrchr(folder.text, '/')); *slash = '\0', first = false) {
        if (!first && fnmatch(FILES_ROOT "/devices/*/*", folder.text, 0) != 0)
            break;
        copy_by_rules(copy, FUNCTION_RULES, folder.text);
        files_resolve(copy->worker, files_path(FUNCTIONS "%s", slash).text);
    }
}

/* The list grows meanwhile, by bonds' members and the like. */
static void finish(struct copy *copy) {
    for (size_t i = 0; i < json_array_size(copy->interfaces); i++) {
        const char *folder = json_string_value(json_array_get(copy->interfaces, i));
        copy_by_rules(copy, INTERFACE_RULES, folder);
        queue_interface(copy, files_path(INTERFACES "/%s", basename(folder)).text);
        copy_hops(copy, files_path("%s/device", folder).text);
    }
    json_decref(copy->interfaces);
}

static void each_in(struct copy *copy, const char *path,
                    void (*visit)(struct copy *copy, const char *path)) {
    struct path folder = files_resolve(copy->worker, path);
    json_t *names = files_list(copy->worker, folder.text);
    for (size_t i = 0; i < json_array_size(names); i++)
        visit(copy,
              files_path("%s/%s", folder.text, json_string_value(json_array_get(names, i))).text);
    json_decref(names);
}

static void add_device(struct copy *copy, const char *path) {
    json_t *within = files_list(copy->worker, files_resolve(copy->worker, path).text);
    if (within)
        worker_add(copy->worker, files_path(TREE_LIST "/%s", basename(path)).text,
                   (struct entry){.kind = ENTRY_FOLDER});
    json_decref(within);
}

static void copy_if_rdma_module(struct copy *copy, const char *path) {
    if (fnmatch("@(ib_*|*_ib|*rdma*|mlx*|bnxt*|efa|hfi1|hns*|ice|ionic*|iw_*|mana*|qed*|siw)",
                basename(path), FNM_EXTMATCH) == 0)
        copy_by_rules(copy, MODULE_RULES, path);
}

void tree_list_devices(struct worker *worker, const char *name) {
    (void)name;
    struct copy copy = {.worker = worker};
    worker_add(worker, FILES_ROOT, (struct entry){.kind = ENTRY_FOLDER});
    each_in(&copy, FILES_DEVICES, add_device);
    each_in(&copy, FILES_ROOT "/module", copy_if_rdma_module);
}

static void copy_if_network(struct copy *copy, const char *path) {
    struct line class = files_read(copy->worker, path, "class");
    if (fnmatch("0x@(02|0c06)*", class.text, FNM_EXTMATCH) == 0)
        copy_by_rules(copy, FUNCTION_RULES, path);
}

void tree_copy_bus(struct worker *worker, const char *name) {
    (void)name;
    each_in(&(struct copy){.worker = worker}, FUNCTIONS, copy_if_network);
}

void tree_copy_function(struct worker *worker, const char *name) {
    struct copy copy = {worker, json_array()};
    copy_hops(&copy, files_path(FILES_DEVICES "/%s/device", name).text);
    each_in(&copy, files_path(FILES_DEVICES "/%s/device/net", name).text, queue_interface);
    finish(&copy);
}

void tree_copy_device(struct worker *worker, const char *name) {
    struct copy copy = {worker, json_array()};
    copy_by_rules(&copy, DEVICE_RULES, files_path(FILES_DEVICES "/%s", name).text);
    finish(&copy);
}
