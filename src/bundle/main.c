/* hcactl bundle: saves all that someone else needs to reproduce this node's output. */
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "bundle/anonymise.h"
#include "bundle/compare.h"
#include "bundle/files.h"
#include "bundle/tree.h"
#include "common/log.h"
#include "common/memory.h"
#include "hcactl/command.h"
#include "hcactl/journal.h"
#include "hcactl/member.h"
#include "mad/key.h"

enum { FORMAT = 1, MOST_EVENTS = 100000 };

static const struct plugin_flag FLAGS[] = {
    {"anonymous", PLUGIN_FLAG_SWITCH,
     .help = "Replace names, GUIDs and addresses, each by the same stand-in everywhere."},
    {"path.sysfs", .fallback = "/sys", .help = "Where sysfs is.", .placeholder = "FOLDER"},
    {"m-key-file", .help = MAD_KEY_FILE_HELP, .placeholder = "FILE"},
    {"read-timeout", PLUGIN_FLAG_DURATION, "4s", "How long a read of a device may take.",
     .minimum = 0.1, .maximum = 600},
};

/* The paths of the entries that match, as an array. */
static json_t *paths_like(const struct contents *contents, const char *pattern) {
    json_t *paths = json_array(), *value = NULL;
    const char *path = NULL;
    json_object_foreach(contents->entries, path, value) {
        if (fnmatch(pattern, path, FNM_PATHNAME) == 0)
            json_array_append_new(paths, json_string_nocheck(path));
    }
    return paths;
}

static void read_devices(struct worker *worker) {
    worker_run(worker, tree_list_devices, NULL, "the list of devices");
    json_t *devices = paths_like(worker->contents, TREE_LIST "/*");
    if (!json_array_size(devices))
        contents_add_problem(worker->contents, "RDMA devices", "there are none");
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const char *name = json_string_value(json_array_get(devices, i)) + sizeof TREE_LIST;
        worker_run(worker, tree_copy_function, name, files_path("the bus of %s", name).text);
        if (worker_run(worker, tree_copy_device, name, files_path("the files of %s", name).text))
            worker_run(worker, compare_ports, name, files_path("the sources of %s", name).text);
    }
    worker_run(worker, tree_copy_bus, NULL, "the PCI bus");
    json_decref(devices);
}

/* The reason names the daemon's address, so it goes to the log and not into the bundle. */
static void note_silence(struct contents *contents, const struct client *client, const char *what) {
    log_warn("%s", client_error(client));
    contents_add_problem(contents, what, "the daemon did not give it");
}

static json_t *read_journal(struct contents *contents, struct client *client) {
    json_t *events = json_array();
    struct journal_cursor cursor = {.more = true};
    for (json_int_t last = -1; cursor.more && cursor.after > last;) {
        last = cursor.after;
        json_t *page = journal_next(client, &cursor);
        if (!page)
            note_silence(contents, client, "journal.json");
        json_array_extend(events, page);
        json_decref(page);
    }
    size_t count = json_array_size(events);
    json_t *newest = json_array();
    for (size_t i = count > MOST_EVENTS ? count - MOST_EVENTS : 0; i < count; i++)
        json_array_append(newest, json_array_get(events, i));
    if (count > MOST_EVENTS)
        contents_add_problem(contents, "journal.json", "it has only the newest 100,000 events");
    json_decref(events);
    return newest;
}

static json_t *list_versions(const json_t *status) {
    struct utsname system = {0};
    uname(&system);
    return json_pack("{ss sO* so so}", "hcactl", PACKAGE_VERSION, "daemon",
                     json_object_get(status, "version"), "kernel",
                     contents_printable(system.release), "machine",
                     contents_printable(system.machine));
}

static json_t *new_report(const struct contents *contents, const json_t *status, bool anonymous) {
    json_t *ports = paths_like(contents, TREE_LIST "/*/*"), *problems = json_array();
    json_t *value = NULL;
    size_t index = 0;
    json_array_foreach(ports, index, value) {
        struct entry file =
            contents_entry(json_object_get(contents->entries, json_string_value(value)));
        json_array_set_new(ports, index, json_loads(file.data, 0, NULL));
    }
    const char *what = NULL;
    json_object_foreach(contents->problems, what, value) {
        json_array_append_new(problems,
                              json_pack("{so sO}", "what", contents_printable(what), "why", value));
    }
    return json_pack("{si sb so so so}", "format", FORMAT, "anonymous", anonymous, "versions",
                     list_versions(status), "ports", ports, "problems", problems);
}

static void print_report(const json_t *report, const char *file) {
    json_t *item = NULL;
    size_t index = 0, disagreements = 0;
    json_array_foreach(json_object_get(report, "ports"), index, item) {
        compare_print(item);
        disagreements += json_array_size(json_object_get(item, "disagreements"));
    }
    json_array_foreach(json_object_get(report, "problems"), index, item) {
        printf("%s: %s\n", member_text(item, "what"), member_text(item, "why"));
    }
    fputs("Wrote ", stdout);
    command_print_text(file);
    printf(". Ports: %zu. Disagreements: %zu. Not read: %zu.\n",
           json_array_size(json_object_get(report, "ports")), disagreements,
           json_array_size(json_object_get(report, "problems")));
}

static bool make_bundle(const struct flags *flags, struct client *client, struct worker worker) {
    struct contents contents = contents_new();
    worker.contents = &contents;
    read_devices(&worker);
    json_t *status = client_get(client, "/api/v1/status");
    if (!status)
        note_silence(&contents, client, "status.json and journal.json");
    json_t *events = status ? read_journal(&contents, client) : NULL;
    if (flags_on(flags, "anonymous"))
        anonymise(&contents, status, events);
    json_t *report = new_report(&contents, status, flags_on(flags, "anonymous"));
    contents_add_json(&contents, "report.json", json_incref(report));
    if (status) {
        contents_add_json(&contents, "status.json", status);
        contents_add_json(&contents, "journal.json", events);
    }
    bool written = contents_write(&contents, flags_operand(flags, 0));
    if (written && flags_on(flags, "json"))
        command_print_json(report);
    else if (written)
        print_report(report, flags_operand(flags, 0));
    json_decref(report);
    contents_free(&contents);
    return written;
}

/* Checked first, so that no device is read for a bundle that cannot be written. */
static bool can_write(const char *file) {
    if (!file || fnmatch("*.@(tar.gz|tgz)", file, FNM_EXTMATCH | FNM_CASEFOLD) != 0) {
        log_error("bundle needs the name of the file to write, ending in .tar.gz");
        return false;
    }
    if (access(dirname(files_path("%s", file).text), W_OK) == 0)
        return true;
    log_error("cannot write %s: %m", file);
    return false;
}

static bool find_sysfs(const char *given, struct path *found) {
    if (realpath(files_path("%s/", given).text, found->text) && *given)
        return true;
    log_error("--path.sysfs=%s: %s", given, strerror(*given ? errno : ENOENT));
    return false;
}

static int run(const struct flags *flags) {
    struct path sysfs;
    struct worker worker = {.sysfs = sysfs.text,
                            .timeout = flags_nanoseconds(flags, "read-timeout")};
    if (!can_write(flags_operand(flags, 0)) ||
        !find_sysfs(flags_text(flags, "path.sysfs", 0), &sysfs))
        return COMMAND_TROUBLE;
    char *error = NULL;
    if (!mad_key_load(flags_text(flags, "m-key-file", 0), &worker.m_key, &error)) {
        log_error("%s", error);
        free(error);
        return COMMAND_TROUBLE;
    }
    struct client *client = client_new(flags);
    if (!client)
        return COMMAND_TROUBLE;
    bool written = make_bundle(flags, client, worker);
    client_free(client);
    return written ? EXIT_SUCCESS : COMMAND_TROUBLE;
}

int main(int count, char **words) {
    (void)count;
    static const struct command COMMAND = {
        "Usage: hcactl bundle [FLAG]... FILE.tar.gz\n"
        "Saves this node's sysfs files, raw MAD and netlink replies, status, journal and "
        "versions.\n"
        "Prints how long each source took, and where they disagree.\n"
        "Exits with 0 if the file was written, and 2 if not.",
        FLAGS,
        PLUGIN_COUNT(FLAGS),
        1,
        client_define_flags,
        run};
    return command_main(&COMMAND, words);
}
