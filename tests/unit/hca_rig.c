/* The host and the tree of the rig in hca_rig.h. */
#include "unit/hca_rig.h"

#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/flags.h"
#include "plugins/hca/pool.h"
#include "unit/unit.h"

struct rig rig;

static struct row {
    bool used, fresh;
    unsigned table;
    char keys[128];
    struct plugin_value values[PORT_COLUMNS + COMPAT_COLUMNS];
    struct counter totals[PORT_COLUMNS + COMPAT_COLUMNS];
    char texts[PORT_COLUMNS][64];
} rows[64];

static char root[32];
static struct flags *flags;
static struct plugin_host host;
static void *collector;
static void (*destroy_fabric)(struct mad_wire *wire);

static void join(char keys[128], const char *const *parts, size_t count) {
    int length = snprintf(keys, 128, "%s", count && parts[0] ? parts[0] : "");
    for (size_t i = 1; i < count && parts[i]; i++)
        length += snprintf(keys + length, (size_t)(128 - length), " %s", parts[i]);
}

static struct row *find(unsigned table, const char *keys) {
    for (size_t i = 0; i < PLUGIN_COUNT(rows); i++)
        if (rows[i].used && rows[i].table == table && strcmp(rows[i].keys, keys) == 0)
            return &rows[i];
    return NULL;
}

static void submit(const struct plugin_sample *sample) {
    char keys[128];
    join(keys, sample->keys, PLUGIN_MAX_KEYS);
    struct row *row = find(sample->table, keys);
    for (size_t i = 0; !row; i++) {
        assert_true(i < PLUGIN_COUNT(rows));
        if (!rows[i].used)
            *(row = &rows[i]) = (struct row){.used = true, .table = sample->table};
    }
    row->fresh = true;
    memcpy(row->keys, keys, sizeof keys);
    for (size_t i = 0; i < catalogue_tables[sample->table].column_count; i++) {
        struct plugin_value value = row->values[i] = sample->values[i];
        if (value.kind == PLUGIN_VALUE_READING)
            counter_update(&row->totals[i], value.count, value.format);
        else if (value.kind == PLUGIN_VALUE_INCREMENT)
            counter_add(&row->totals[i], value.count);
        else if (value.kind == PLUGIN_VALUE_TEXT)
            snprintf(row->texts[i], sizeof row->texts[i], "%s", value.text);
    }
}

static void keep(unsigned table, const char *const *parts, size_t count) {
    char keys[128];
    join(keys, parts, count);
    for (size_t i = 0; i < PLUGIN_COUNT(rows); i++)
        rows[i].fresh |= rows[i].table == table && strncmp(rows[i].keys, keys, strlen(keys)) == 0;
}

static void sweep(unsigned table) {
    for (size_t i = 0; i < PLUGIN_COUNT(rows); i++) {
        if (rows[i].table == table) {
            rows[i].used &= rows[i].fresh;
            rows[i].fresh = false;
        }
    }
}

static const char *flag(const char *name, size_t index) {
    return flags_text(flags, name, index);
}

static double number(const char *name) {
    return flags_number(flags, name);
}

static uint64_t now(void) {
    return rig.now;
}

static uint64_t next_tick(uint64_t interval) {
    return (rig.now / interval + 1) * interval;
}

__attribute__((format(printf, 2, 3))) static void log_line(enum plugin_level level,
                                                           const char *format, ...) {
    (void)level;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rig.last_log, sizeof rig.last_log, format, arguments);
    va_end(arguments);
    rig.log_lines++;
}

/* However busy the machine is, a tick sees its reads end. */
void __real_pool_wait(struct pool *pool, uint64_t longest);
void __wrap_pool_wait(struct pool *pool, uint64_t longest) {
    __real_pool_wait(pool, longest ? 60 * PLUGIN_SECOND : 0);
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
    memset(rows, 0, sizeof rows);
    snprintf(root, sizeof root, "/tmp/hca-XXXXXX");
    assert_non_null(mkdtemp(root));
    rig = (struct rig){.now = 1000 * PLUGIN_SECOND, .fabric = mad_fake_new(), .state = 4};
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

int rig_teardown(void **state) {
    (void)state;
    hca_exporter_plugin.close(collector);
    flags_free(flags);
    assert_int_equal(rig.fabric->open_ports, 0);
    destroy_fabric(&rig.fabric->wire);
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void rig_start(char *const *words) {
    flags = flags_new();
    flags_define(flags, hca_exporter_plugin.flags, hca_exporter_plugin.flag_count);
    assert_true(flags_parse(flags, words, 0));
    host = (struct plugin_host){.sysfs = root,
                                .procfs = root,
                                .interval = PLUGIN_SECOND,
                                .submit = submit,
                                .keep = keep,
                                .sweep = sweep,
                                .flag = flag,
                                .number = number,
                                .now = now,
                                .next_tick = next_tick,
                                .log = log_line};
    collector = hca_exporter_plugin.open(&host);
    assert_non_null(collector);
    hca_exporter_plugin.collect(collector);
}

void rig_tick(unsigned seconds) {
    for (; seconds; seconds--) {
        rig.now += PLUGIN_SECOND;
        hca_exporter_plugin.collect(collector);
    }
}

int64_t rig_value(enum table table, const char *keys, unsigned column) {
    const struct row *row = find(table, keys);
    if (!row || !row->values[column].kind)
        return -1;
    if (row->values[column].kind != PLUGIN_VALUE_NUMBER)
        return (int64_t)row->totals[column].total;
    return isnan(row->values[column].number) ? -1 : (int64_t)row->values[column].number;
}

const char *rig_text(enum table table, const char *keys, unsigned column) {
    const struct row *row = find(table, keys);
    return row && row->values[column].kind ? row->texts[column] : NULL;
}

size_t rig_rows(enum table table) {
    size_t count = 0;
    for (size_t i = 0; i < PLUGIN_COUNT(rows); i++)
        count += rows[i].used && rows[i].table == table;
    return count;
}
