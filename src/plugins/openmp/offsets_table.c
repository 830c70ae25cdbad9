/* Reads libomp's offsets from __kmp_omp_debug_struct_info, the table that it keeps for debuggers.
 */
#include "plugins/openmp/offsets.h"

enum { VARIANTS = 2, LARGEST_TABLE = 944, NEWEST_VERSION = 9 };

/* The version alone does not fix the table's own layout; with the size, it does. */
static const struct variant {
    size_t size, last_field;
    uint32_t oldest_version;
} variants[VARIANTS] = {{944, 936, NEWEST_VERSION}, {848, 792, 1}};

enum entry {
    THREADS,
    ROOTS,
    CAPACITY,
    ADDRESS_WIDTH,
    LAST_BARRIER,
    TH_INFO,
    TH_TEAM,
    TH_ROOT,
    TH_SERIAL_TEAM,
    TH_IDENT,
    TH_SPIN_HERE,
    TH_TASK_TEAM,
    TH_CURRENT_TASK,
    TH_BAR,
    TH_B_WORKER_ARRIVED,
    DS_GTID,
    DS_THREAD,
    T_PARENT,
    T_NPROC,
    T_THREADS,
    T_BAR,
    T_B_MASTER_ARRIVED,
    T_B_TEAM_ARRIVED,
    R_HOT_TEAM,
    R_UBER_THREAD,
    TT_THREADS_DATA,
    TT_FOUND_TASKS,
    TD_FLAGS,
    TD_TASKWAIT_THREAD,
    HD_SIZEOF_STRUCT,
    HD_DEQUE_NTASKS,
    ENTRY_COUNT,
};

/* Where each variant of kmp_omp_struct_info_t has an entry. */
static const uint16_t positions[ENTRY_COUNT][VARIANTS] = {
    [THREADS] = {88, 72},
    [ROOTS] = {104, 88},
    [CAPACITY] = {120, 104},
    [ADDRESS_WIDTH] = {232, 232},
    [LAST_BARRIER] = {240, 240},
    [TH_INFO] = {252, 252},
    [TH_TEAM] = {260, 260},
    [TH_ROOT] = {268, 268},
    [TH_SERIAL_TEAM] = {276, 276},
    [TH_IDENT] = {284, 284},
    [TH_SPIN_HERE] = {292, 292},
    [TH_TASK_TEAM] = {308, 308},
    [TH_CURRENT_TASK] = {316, 316},
    [TH_BAR] = {332, 332},
    [TH_B_WORKER_ARRIVED] = {340, 340},
    [DS_GTID] = {392, 360},
    [DS_THREAD] = {400, 368},
    [T_PARENT] = {428, 396},
    [T_NPROC] = {436, 404},
    [T_THREADS] = {444, 412},
    [T_BAR] = {500, 460},
    [T_B_MASTER_ARRIVED] = {508, 468},
    [T_B_TEAM_ARRIVED] = {516, 476},
    [R_HOT_TEAM] = {536, 496},
    [R_UBER_THREAD] = {544, 504},
    [TT_THREADS_DATA] = {660, 640},
    [TT_FOUND_TASKS] = {668, 648},
    [TD_FLAGS] = {712, 700},
    [TD_TASKWAIT_THREAD] = {784, 832},
    [HD_SIZEOF_STRUCT] = {880, 748},
    [HD_DEQUE_NTASKS] = {916, 776},
};

struct table {
    char bytes[LARGEST_TABLE];
    size_t variant;
    bool sound;
};

static uint32_t number(const struct table *table, enum entry entry) {
    return block_int(table->bytes, positions[entry][table->variant]);
}

/* An addr_and_size_t. */
static uint64_t variable(struct table *table, enum entry entry, uint32_t size) {
    size_t position = positions[entry][table->variant];
    table->sound &= block_int(table->bytes, position + sizeof(uint64_t)) == size;
    return block_word(table->bytes, position);
}

static uint32_t size_of(const struct table *table, enum entry entry) {
    return block_int(table->bytes, positions[entry][table->variant] + sizeof(uint32_t));
}

/* An offset_and_size_t within a struct that starts at `base`. A `size` of 0 accepts any. */
static size_t field(struct table *table, size_t base, enum entry entry, uint32_t size) {
    size_t offset = base + number(table, entry);
    table->sound &= offset + sizeof(uint64_t) <= OFFSETS_BLOCK;
    table->sound &= size == 0 || size_of(table, entry) == size;
    return offset;
}

/* A count of arrivals, of which the low half is enough; 0 where the table says (-1, -1). */
static size_t arrivals(struct table *table, size_t base, enum entry entry) {
    return number(table, entry) == UINT32_MAX ? 0 : field(table, base, entry, 0);
}

/* The size of one element of an array with one for each kind of barrier. */
static size_t barrier_stride(struct table *table, enum entry array, size_t kinds) {
    size_t stride = size_of(table, array) / kinds;
    table->sound &= stride >= sizeof(uint64_t) &&
                    (size_t)number(table, array) + size_of(table, array) <= OFFSETS_BLOCK;
    return stride;
}

static void fill_thread(struct libomp_offsets *offsets, struct table *table) {
    offsets_fill_gap(offsets, field(table, 0, TH_SERIAL_TEAM, 8), field(table, 0, TH_IDENT, 8));
    size_t description = field(table, 0, TH_INFO, 0);
    offsets->thread.handle = field(table, description, DS_THREAD, 8);
    offsets->thread.gtid = field(table, description, DS_GTID, 4);
    offsets->thread.team = field(table, 0, TH_TEAM, 8);
    offsets->thread.root = field(table, 0, TH_ROOT, 8);
    offsets->thread.spinning = field(table, 0, TH_SPIN_HERE, 4);
    offsets->thread.task_team = field(table, 0, TH_TASK_TEAM, 8);
    offsets->thread.task = field(table, 0, TH_CURRENT_TASK, 8);
    offsets->thread.barrier_stride = barrier_stride(table, TH_BAR, offsets->barrier_kinds);
    offsets->thread.arrivals = arrivals(table, field(table, 0, TH_BAR, 0), TH_B_WORKER_ARRIVED);
    table->sound &= !offsets->thread.arrivals || (size_t)number(table, TH_B_WORKER_ARRIVED) + 4 <=
                                                     offsets->thread.barrier_stride;
}

static void fill_team(struct libomp_offsets *offsets, struct table *table) {
    offsets->team.parent = field(table, 0, T_PARENT, 8);
    offsets->team.size = field(table, 0, T_NPROC, 4);
    offsets->team.threads = field(table, 0, T_THREADS, 8);
    offsets->team.barriers = field(table, 0, T_BAR, 0);
    offsets->team.barrier_stride = barrier_stride(table, T_BAR, offsets->barrier_kinds);
    offsets->team.master_arrivals = arrivals(table, 0, T_B_MASTER_ARRIVED);
    offsets->team.arrivals = arrivals(table, 0, T_B_TEAM_ARRIVED);
    table->sound &= offsets->team.master_arrivals + 4 <= offsets->team.barrier_stride &&
                    offsets->team.arrivals + 4 <= offsets->team.barrier_stride;
    if (!offsets->team.master_arrivals || !offsets->team.arrivals)
        offsets->thread.arrivals = 0;
}

static void fill_tasks(struct libomp_offsets *offsets, struct table *table) {
    offsets->task.flags = field(table, 0, TD_FLAGS, 4);
    offsets->task.waiter = field(table, 0, TD_TASKWAIT_THREAD, 4);
    offsets->queues.array = field(table, 0, TT_THREADS_DATA, 8);
    offsets->queues.in_use = field(table, 0, TT_FOUND_TASKS, 4);
    offsets->queues.stride = number(table, HD_SIZEOF_STRUCT);
    offsets->queues.length = field(table, 0, HD_DEQUE_NTASKS, 4);
    table->sound &= offsets->queues.length + 4 <= offsets->queues.stride;
}

static bool read_table(struct table *table, struct remote *remote, uint64_t address, size_t size) {
    while (table->variant < VARIANTS && variants[table->variant].size != size)
        table->variant++;
    if (table->variant == VARIANTS || !remote_read(remote, address, table->bytes, size))
        return false;
    const struct variant *variant = &variants[table->variant];
    uint32_t version = block_int(table->bytes, 0);
    return version >= variant->oldest_version && version <= NEWEST_VERSION &&
           block_int(table->bytes, sizeof version) == size &&
           block_word(table->bytes, variant->last_field) == version &&
           number(table, ADDRESS_WIDTH) == sizeof(uint64_t) &&
           number(table, LAST_BARRIER) > BARRIER_JOIN &&
           number(table, LAST_BARRIER) <= BARRIER_KINDS;
}

enum offsets_result offsets_from_table(struct libomp_offsets *offsets, struct remote *remote,
                                       const struct image *image) {
    uint64_t size = 0;
    uint64_t address = image_symbol(image, remote, "__kmp_omp_debug_struct_info", &size);
    if (!address || size == sizeof(int32_t)) /* a placeholder keeps the linker's script happy */
        return OFFSETS_NONE;
    struct table table = {.sound = true};
    if (!read_table(&table, remote, address, size))
        return OFFSETS_BAD;
    *offsets = (struct libomp_offsets){.barrier_kinds = number(&table, LAST_BARRIER)};
    offsets->threads = variable(&table, THREADS, 8);
    offsets->roots = variable(&table, ROOTS, 8);
    offsets->capacity = variable(&table, CAPACITY, 4);
    offsets->root.hot_team = field(&table, 0, R_HOT_TEAM, 8);
    offsets->root.master = field(&table, 0, R_UBER_THREAD, 8);
    fill_thread(offsets, &table);
    fill_team(offsets, &table);
    fill_tasks(offsets, &table);
    return table.sound ? OFFSETS_FOUND : OFFSETS_BAD;
}
