/* Constructs the memory of a process with an OpenMP runtime, for tests and for the fuzzer. */
#include "unit/openmp_image.h"

#include <stdlib.h>

#include "common/memory.h"
#include "plugins/openmp/machine.h"

/* The library's parts, from its base. The heap follows. */
enum { DYNAMIC = 256, SYMBOLS = 384, STRINGS = 448, HASH = 512, RELOCATION = 576, DATA = 640 };
enum { TABLE = 704, VARIABLES = 1664, HEAP = 2048, CAPACITY = 8, RECORD_BELOW_HANDLE = 192 };

static const struct {
    const char *name;
    size_t positions[2];
} entries[] = {
    {"lib_version", {0, 0}},
    {"sizeof_this_structure", {4, 4}},
    {"threads", {88, 72}},
    {"roots", {104, 88}},
    {"capacity", {120, 104}},
    {"address_width", {232, 232}},
    {"last_barrier", {240, 240}},
    {"th_info", {252, 252}},
    {"th_team", {260, 260}},
    {"th_root", {268, 268}},
    {"th_serial_team", {276, 276}},
    {"th_ident", {284, 284}},
    {"th_spin_here", {292, 292}},
    {"th_task_team", {308, 308}},
    {"th_current_task", {316, 316}},
    {"th_bar", {332, 332}},
    {"th_b_worker_arrived", {340, 340}},
    {"ds_gtid", {392, 360}},
    {"ds_thread", {400, 368}},
    {"t_parent", {428, 396}},
    {"t_nproc", {436, 404}},
    {"t_threads", {444, 412}},
    {"t_bar", {500, 460}},
    {"t_b_master_arrived", {508, 468}},
    {"t_b_team_arrived", {516, 476}},
    {"r_hot_team", {536, 496}},
    {"r_uber_thread", {544, 504}},
    {"tt_threads_data", {660, 640}},
    {"tt_found_tasks", {668, 648}},
    {"td_flags", {712, 700}},
    {"td_taskwait_thread", {784, 832}},
    {"hd_sizeof_struct", {880, 748}},
    {"hd_deque_ntasks", {916, 776}},
    {"last_field", {936, 792}},
};

struct offsets {
    size_t handle, gtid, team, root, serial_team, ident, spinning, sleeping, task_team, task;
    size_t barriers, parent, size, threads, hot_team, master, queues, stride, length;
};

static const struct offsets usual = {24, 36,  64,  72,  320, 424, 400, 408, 440, 448,
                                     64, 400, 524, 768, 16,  24,  144, 192, 148};
static const struct offsets unusual = {48,  16, 104, 96, 200, 296, 272, 280, 120, 112,
                                       256, 8,  20,  40, 48,  8,   32,  40,  12};

void fake_put(struct fake *fake, uint64_t address, uint64_t value, size_t size) {
    memcpy(fake->bytes + (address - FAKE_BASE), &value, size);
}

static void put(struct fake *fake, uint64_t address, uint64_t word) {
    fake_put(fake, address, word, sizeof word);
}

static uint64_t allocate(struct fake *fake, size_t size) {
    uint64_t address = FAKE_BASE + fake->used;
    fake->used += (size + 63) / 64 * 64;
    return address;
}

size_t fake_position(enum fake_kind kind, const char *name) {
    for (size_t i = 0; i < PLUGIN_COUNT(entries); i++)
        if (strcmp(entries[i].name, name) == 0)
            return entries[i].positions[kind == FAKE_OLD_TABLE];
    abort();
}

static void build_library(struct fake *fake, enum fake_kind kind, size_t symbol_size) {
    Elf64_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64},
                         .e_machine = MACHINE,
                         .e_phoff = sizeof header,
                         .e_phnum = 2};
    Elf64_Phdr segments[] = {
        {.p_type = PT_DYNAMIC, .p_vaddr = DYNAMIC, .p_memsz = SYMBOLS - DYNAMIC},
        {.p_type = PT_LOAD, .p_flags = PF_W, .p_vaddr = DATA, .p_memsz = HEAP - DATA},
    };
    bool old = kind == FAKE_OLD_TABLE;
    Elf64_Dyn tags[] = {{DT_SYMTAB, {FAKE_BASE + SYMBOLS}},
                        {DT_STRTAB, {STRINGS}},
                        {old ? DT_HASH : DT_GNU_HASH, {HASH}},
                        {DT_RELA, {RELOCATION}},
                        {DT_RELASZ, {sizeof(Elf64_Rela)}}};
    Elf64_Sym symbols[] = {{0}, {.st_shndx = 1, .st_value = TABLE, .st_size = symbol_size}};
    /* Of three buckets, the name is in the one that the linker's hash gives. */
    uint32_t hash[] = {3, 2, 0, 1, 0, 0, 0}, gnu_hash[] = {3, 1, 0, 0, 1, 0, 0, 1};
    Elf64_Rela relocation = {.r_offset = DATA, .r_info = MACHINE_THREAD_LOCAL};
    memcpy(fake->bytes, &header, sizeof header);
    memcpy(fake->bytes + sizeof header, segments, sizeof segments);
    memcpy(fake->bytes + DYNAMIC, tags, sizeof tags);
    memcpy(fake->bytes + SYMBOLS, symbols, sizeof symbols);
    snprintf((char *)fake->bytes + STRINGS, HASH - STRINGS, "__kmp_omp_debug_struct_info");
    memcpy(fake->bytes + HASH, old ? hash : gnu_hash, old ? sizeof hash : sizeof gnu_hash);
    memcpy(fake->bytes + RELOCATION, &relocation, sizeof relocation);
    put(fake, FAKE_BASE + DATA, -machine_thread_pointer() - RECORD_BELOW_HANDLE);
    fake->table = FAKE_BASE + TABLE;
}

static void build_table(struct fake *fake, enum fake_kind kind, size_t size) {
    const struct offsets *at = &unusual;
    uint64_t version = kind == FAKE_TABLE ? 9 : 6;
    const struct {
        const char *name;
        uint64_t value, size; /* without a size, a plain number */
    } values[] = {
        {"lib_version", version, 0},
        {"sizeof_this_structure", size, 0},
        {"last_field", version, 0},
        {"address_width", 8, 0},
        {"last_barrier", 3, 0},
        {"hd_sizeof_struct", at->stride, 0},
        {"th_info", 8, 56},
        {"ds_thread", at->handle - 8, 8},
        {"ds_gtid", at->gtid - 8, 4},
        {"th_team", at->team, 8},
        {"th_root", at->root, 8},
        {"th_serial_team", at->serial_team, 8},
        {"th_ident", at->ident, 8},
        {"th_spin_here", at->spinning, 4},
        {"th_task_team", at->task_team, 8},
        {"th_current_task", at->task, 8},
        {"th_bar", 512, 384},
        {"th_b_worker_arrived", 100, 4},
        {"t_parent", at->parent, 8},
        {"t_nproc", at->size, 4},
        {"t_threads", at->threads, 8},
        {"t_bar", at->barriers, 192},
        {"t_b_master_arrived", 8, 8},
        {"t_b_team_arrived", 16, 8},
        {"r_hot_team", at->hot_team, 8},
        {"r_uber_thread", at->master, 8},
        {"tt_threads_data", at->queues, 8},
        {"tt_found_tasks", at->queues + 8, 4},
        {"td_flags", 4, 4},
        {"td_taskwait_thread", 60, 4},
        {"hd_deque_ntasks", at->length, 4},
    };
    for (size_t i = 0; i < PLUGIN_COUNT(values); i++)
        fake_put(fake, fake->table + fake_position(kind, values[i].name),
                 values[i].value | values[i].size << 32, values[i].size ? 8 : 4);
    const char *variables[] = {"threads", "roots", "capacity"};
    for (size_t i = 0; i < PLUGIN_COUNT(variables); i++) {
        uint64_t entry = fake->table + fake_position(kind, variables[i]);
        put(fake, entry, FAKE_BASE + VARIABLES + 64 * i);
        fake_put(fake, entry + 8, i < 2 ? 8 : 4, 4);
    }
}

static uint64_t build_team(struct fake *fake, const struct offsets *at, uint64_t parent,
                           size_t size) {
    uint64_t team = allocate(fake, OFFSETS_BLOCK), list = allocate(fake, 64);
    if (at == &usual)
        put(fake, team + at->size - 12, team + at->size + 100); /* its arguments */
    put(fake, team + at->parent, parent);
    fake_put(fake, team + at->size, size, 4);
    put(fake, team + at->threads, list);
    for (size_t i = 0; i < size; i++)
        put(fake, list + 8 * i, fake->threads[i]);
    return team;
}

static void build_libomp(struct fake *fake, const struct offsets *at) {
    uint64_t array = allocate(fake, 2 * CAPACITY * 8), root = allocate(fake, 64);
    uint64_t task_team = allocate(fake, 320), queues = allocate(fake, FAKE_THREADS * at->stride);
    for (size_t i = 0; i < FAKE_THREADS; i++)
        fake->threads[i] = allocate(fake, 1024);
    fake->root_team = build_team(fake, at, 0, 1);
    fake->team = build_team(fake, at, fake->root_team, FAKE_THREADS);
    for (size_t i = 0; i < FAKE_THREADS; i++) {
        uint64_t thread = fake->threads[i], task = allocate(fake, 64);
        put(fake, array + 8 * (i ? i + 4 : 0), thread);
        fake_put(fake, thread + at->gtid, i ? i + 4 : 0, 4);
        put(fake, thread + at->handle, fake->reader.snapshot.members[i].handle);
        put(fake, thread + at->team, fake->team);
        put(fake, thread + at->root, root);
        put(fake, thread + at->task_team, task_team);
        put(fake, thread + at->task, task);
        put(fake, task + 8, fake->team);
        put(fake, queues + i * at->stride, thread);
        fake_put(fake, queues + i * at->stride + at->length, i ? i + 1 : 0, 4);
    }
    put(fake, fake->threads[0] + at->serial_team, build_team(fake, at, 0, 1));
    put(fake, fake->threads[1] + at->sleeping, fake->threads[1]);
    fake_put(fake, fake->threads[2] + at->spinning, 1, 4);
    put(fake, task_team + at->queues, queues);
    put(fake, task_team + at->queues + 8, 1);
    put(fake, fake->team + at->barriers, UINT64_C(4) * 17);
    put(fake, fake->team + at->barriers + 64, UINT64_C(4) * 7);
    put(fake, fake->team + at->barriers + 128, UINT64_C(4) * 3);
    put(fake, root + at->hot_team - 8, fake->root_team);
    put(fake, root + at->hot_team, fake->team);
    put(fake, root + at->master, fake->threads[0]);
    put(fake, array + CAPACITY * 8, root);
    put(fake, FAKE_BASE + VARIABLES, array);
    put(fake, FAKE_BASE + VARIABLES + 64, array + CAPACITY * 8);
    put(fake, FAKE_BASE + VARIABLES + 128, CAPACITY);
    fake->thread_team = at->team;
    fake->team_parent = at->parent;
}

/* As GCC 10 laid it out, one word shorter than the runtime that the other tests meet. */
static void build_libgomp(struct fake *fake) {
    enum { TASKS = 1344, TASK_SIZE = 208 };
    uint64_t pool = allocate(fake, 192), list = allocate(fake, 64);
    uint64_t team = fake->team = allocate(fake, TASKS + FAKE_THREADS * TASK_SIZE);
    for (size_t i = 0; i < FAKE_THREADS; i++) {
        uint64_t record = fake->reader.snapshot.members[i].handle - RECORD_BELOW_HANDLE;
        put(fake, list + 8 * i, fake->threads[i] = record);
        put(fake, record + 16, team);
        put(fake, record + 40, i | UINT64_C(1) << 32);
        put(fake, record + 48, 1);
        put(fake, record + 80, team + TASKS + i * TASK_SIZE);
        put(fake, record + 96, pool);
    }
    put(fake, pool, list);
    fake_put(fake, pool + 12, FAKE_THREADS, 4);
    fake_put(fake, pool + 68, 8 << 3, 4);
    put(fake, team, FAKE_THREADS);
    put(fake, team + 80, team + TASKS + FAKE_THREADS * TASK_SIZE);
    put(fake, team + 128, FAKE_THREADS | UINT64_C(27) << 35);
    put(fake, team + 192, (FAKE_THREADS - 1) | (uint64_t)FAKE_THREADS << 32);
    fake_put(fake, team + TASKS - 20, 5, 4);
    fake->thread_team = 16;
}

static bool gather(struct remote *remote, const uint64_t *addresses, size_t count, size_t size,
                   void *out) {
    struct fake *fake = (struct fake *)remote;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = addresses[i] - FAKE_BASE;
        fake->reads++;
        if (offset > FAKE_SIZE || size > FAKE_SIZE - offset)
            return false;
        memcpy((char *)out + i * size, fake->bytes + offset, size);
    }
    return true;
}

static enum sleep workers_sleep(struct remote *remote, struct member *member) {
    (void)remote;
    return member->tid > 1 ? SLEEP_FUTEX : SLEEP_NONE;
}

struct fake *fake_new(enum fake_kind kind) {
    struct fake *fake = memory_new(1, sizeof *fake);
    fake->remote =
        (struct remote){.gather = gather, .sleep = workers_sleep, .examine = workers_sleep};
    fake->maps = (struct maps){
        .libraries = {{kind == FAKE_LIBGOMP ? RUNTIME_LIBGOMP : RUNTIME_LIBOMP, FAKE_BASE, false}},
        .count = 1};
    fake->used = HEAP;
    struct snapshot *snapshot = &fake->reader.snapshot;
    snapshot->members = memory_new(FAKE_THREADS, sizeof *snapshot->members);
    for (; snapshot->count < FAKE_THREADS; snapshot->count++)
        snapshot->members[snapshot->count] = (struct member){
            .tid = (pid_t)snapshot->count + 1, .handle = allocate(fake, 256) + RECORD_BELOW_HANDLE};

    size_t table_size = kind == FAKE_TABLE ? 944 : kind == FAKE_OLD_TABLE ? 848 : 4;
    build_library(fake, kind, table_size);
    if (table_size > 4)
        build_table(fake, kind, table_size);
    if (kind == FAKE_LIBGOMP)
        build_libgomp(fake);
    else
        build_libomp(fake, kind == FAKE_STRIPPED ? &usual : &unusual);
    return fake;
}

void fake_free(struct fake *fake) {
    reader_free(&fake->reader);
    free(fake);
}
