/* The collector and the tree of the rig in hca_rig.h. */
#include "unit/hca_rig.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/runner.h"
#include "unit/unit.h"

struct rig rig;

static char root[32];
static void *collector;
static void (*destroy_fabric)(struct mad_wire *wire);

__attribute__((format(printf, 2, 3))) static void log_line(enum plugin_level level,
                                                           const char *format, ...) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* readers log too */
    (void)level;
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&lock);
    vsnprintf(rig.last_log, sizeof rig.last_log, format, arguments);
    pthread_mutex_unlock(&lock);
    va_end(arguments);
    rig.log_lines++;
}

/* However busy the machine is, a tick sees its reads end. */
void __real_runner_wait(struct runner *runner, uint64_t longest);
void __wrap_runner_wait(struct runner *runner, uint64_t longest) {
    __real_runner_wait(runner, longest ? 60 * PLUGIN_SECOND : 0);
}

void rig_write(const char *path, const char *text) {
    char whole[PATH_MAX];
    bool in_port = strncmp(path, "PORT", 4) == 0;
    snprintf(whole, sizeof whole, "%s/%s%s", root, in_port ? "class/infiniband/mlx5_0/ports/1" : "",
             in_port ? path + 4 : path);
    for (char *slash = whole + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(whole, 0755);
    }
    FILE *file = fopen(whole, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

int rig_setup(void **state) {
    (void)state;
    snprintf(root, sizeof root, "/tmp/hca-XXXXXX");
    assert_non_null(mkdtemp(root));
    rig = (struct rig){.fabric = mad_fake_new(), .state = 4};
    destroy_fabric = rig.fabric->wire.destroy;
    rig.adapter = mad_fake_add(rig.fabric, 7, 1);
    rig.adapter->device = "mlx5_0";
    rig.peer = mad_fake_add(rig.fabric, 8, 8);
    rig.peer->description = "MF0;leaf7:MQM8700/U1";
    mad_fake_link(rig.adapter, 1, rig.peer, 5);
    static const char *const files[][2] = {
        {"PORT/state", "4: ACTIVE"},
        {"PORT/phys_state", "5: LinkUp"},
        {"PORT/link_layer", "InfiniBand"},
        {"PORT/rate", "100 Gb/sec (4X EDR)"},
        {"PORT/lid", "0x7"},
        {"PORT/counters/symbol_error", "0"},
        {"PORT/counters/link_downed", "0"},
        {"PORT/counters/port_rcv_data", "0"},
        {"PORT/hw_counters/out_of_sequence", "0"},
    };
    for (size_t i = 0; i < PLUGIN_COUNT(files); i++)
        rig_write(files[i][0], files[i][1]);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void rig_link(const char *path, const char *target) {
    char whole[PATH_MAX];
    snprintf(whole, sizeof whole, "%s/%s", root, path);
    assert_true(symlink(target, whole) == 0 || errno == EEXIST);
}

/* It is only moved aside, so that what takes its place has another inode, as in sysfs. */
void rig_remove(const char *path) {
    static unsigned removed;
    char whole[PATH_MAX], aside[PATH_MAX];
    snprintf(whole, sizeof whole, "%s/%s", root, path);
    snprintf(aside, sizeof aside, "%s/removed-%u", root, removed++);
    assert_true(rename(whole, aside) == 0 || errno == ENOENT);
}

int rig_teardown(void **state) {
    (void)state;
    rig_end_collector();
    server_close();
    assert_int_equal(rig.fabric->open_ports, 0);
    destroy_fabric(&rig.fabric->wire);
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* What the server allocates is not the collector's doing. */
static void uncounted(void (*action)(void)) {
    unsigned allocations = rig.allocations;
    action();
    rig.allocations = allocations;
}

static void collect(bool awaited) {
    server.awaited = awaited;
    hca_exporter_plugin.collect(collector);
    uncounted(server_end_round);
}

void rig_start_collector(void) {
    collector = hca_exporter_plugin.open(&server.host);
    assert_non_null(collector);
    collect(false);
}

void rig_end_collector(void) {
    hca_exporter_plugin.close(collector);
    store_fall_silent(server.store);
}

void rig_start(char *const *words) {
    server_open(&hca_exporter_plugin, words, PLUGIN_SECOND);
    server.host.sysfs = server.host.procfs = root;
    server.host.log = log_line;
    rig_start_collector();
}

void rig_tick(unsigned seconds) {
    for (; seconds; seconds--) {
        server.now += PLUGIN_SECOND;
        collect(!rig.unwatched);
    }
}

void rig_read(unsigned milliseconds) {
    uint64_t tick = server.now;
    server.now += milliseconds * PLUGIN_SECOND / 1000;
    if (server.now >= server.fresh_until)
        collect(true);
    server.now = tick;
}

void rig_restart(enum server_ending ending, unsigned seconds) {
    rig_end_collector();
    server_end(ending);
    server.now += seconds * PLUGIN_SECOND;
    server_start();
    rig_start_collector();
}

void rig_reboot(unsigned uptime_seconds) {
    rig_end_collector();
    server_end(SERVER_STOPPED);
    server_reboot(uptime_seconds * PLUGIN_SECOND);
    server_start();
    rig_start_collector();
}
