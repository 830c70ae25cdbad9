/* Reads the state of LLVM's and Intel's OpenMP runtime, given its fields' offsets.
 *
 * All threads are copied in one call, so that their states are of nearly one instant. Their teams,
 * roots and tasks are read after that, and may have moved on: only what persists can be judged. */
#include "plugins/openmp/libomp.h"

enum {
    MAX_GTIDS = 4 * MAX_TEAM, /* the runtime makes room for four threads a CPU */
    MAX_NESTING = 32,
    BARRIER_STEP = 4,        /* what a barrier adds to its team's word */
    TASK_EXPLICIT = 1 << 16, /* in td_flags */
    OMPT_IDLE_FRAME = 24,    /* after the state; only set in a worker, and only under OMPT */
    HELPER_THREADS = 8,
};

/* Ranges of ompt_state_t, from the OpenMP specification. */
static const struct {
    uint32_t first, last;
    enum thread_state state;
} ompt_states[] = {
    {0x000, 0x00f, STATE_WORK}, {0x010, 0x01f, STATE_BARRIER}, {0x020, 0x02f, STATE_TASKWAIT},
    {0x040, 0x04f, STATE_LOCK}, {0x080, 0x08f, STATE_WORK},    {0x100, 0x100, STATE_IDLE},
    {0x101, 0x101, STATE_WORK},
};

struct kmp_thread {
    uint64_t address, handle, team, root, task_team, task;
    uint32_t gtid, ompt_state, arrivals[BARRIER_KINDS];
    bool spinning, sleeping;
    bool explicit_task, in_taskwait;
};

struct kmp_team {
    uint64_t address, parent, master;
    uint32_t size;
    uint64_t passed[BARRIER_KINDS];
    uint32_t arrivals[BARRIER_KINDS], master_arrivals[BARRIER_KINDS];
    bool queues_read;
};

struct look {
    struct libomp *libomp;
    const struct libomp_offsets *offsets;
    struct remote *remote;
    struct snapshot *snapshot;
    struct kmp_thread *threads;
    size_t count;
    struct {
        uint64_t address, master;
        bool helpers;
    } root; /* the latest one read */
};

static size_t largest(const size_t *offsets, size_t count) {
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = offsets[i] > most ? offsets[i] : most;
    return most;
}

/* How many bytes of a struct hold the fields at these offsets. */
#define EXTENT(...)                                                                                \
    (largest((size_t[]){__VA_ARGS__}, PLUGIN_COUNT(((size_t[]){__VA_ARGS__}))) + sizeof(uint64_t))

static void decode_thread(struct look *look, struct kmp_thread *thread, const char *block) {
    const struct libomp_offsets *offsets = look->offsets;
    thread->handle = block_word(block, offsets->thread.handle);
    thread->team = block_word(block, offsets->thread.team);
    thread->root = block_word(block, offsets->thread.root);
    thread->task_team = block_word(block, offsets->thread.task_team);
    thread->task = block_word(block, offsets->thread.task);
    thread->spinning = block_int(block, offsets->thread.spinning) != 0;
    if (offsets->thread.ompt_state) {
        thread->sleeping = block_word(block, offsets->thread.sleeping) != 0;
        thread->ompt_state = block_int(block, offsets->thread.ompt_state);
        look->libomp->ompt |= block_word(block, offsets->thread.ompt_state + OMPT_IDLE_FRAME) != 0;
    }
    for (size_t kind = 0; offsets->thread.arrivals && kind < offsets->barrier_kinds; kind++)
        thread->arrivals[kind] =
            block_int(block, offsets->thread.arrivals + kind * offsets->thread.barrier_stride);
}

static size_t read_capacity(struct look *look, uint64_t array) {
    uint32_t given = 0;
    uint64_t capacity = 0;
    if (!look->offsets->capacity)
        capacity = (remote_word(look->remote, look->offsets->roots) - array) / sizeof array;
    else if (remote_read(look->remote, look->offsets->capacity, &given, sizeof given))
        capacity = given;
    return capacity < MAX_GTIDS ? capacity : MAX_GTIDS;
}

/* Leaves the threads' addresses in `addresses` too. */
static bool list_threads(struct look *look) {
    uint64_t array = remote_word(look->remote, look->offsets->threads);
    size_t capacity = read_capacity(look, array);
    uint64_t *addresses = (void *)buffer_reserve(&look->libomp->addresses, capacity * sizeof array);
    if (!capacity || !remote_read(look->remote, array, addresses, capacity * sizeof array))
        return false;
    look->libomp->threads.length = 0;
    for (uint32_t gtid = 0; gtid < capacity && look->count < MAX_TEAM; gtid++) {
        if (!addresses[gtid])
            continue;
        struct kmp_thread thread = {.address = addresses[gtid], .gtid = gtid};
        buffer_append(&look->libomp->threads, &thread, sizeof thread);
        addresses[look->count++] = thread.address;
    }
    look->threads = (void *)look->libomp->threads.data;
    return true;
}

static bool read_threads(struct look *look) {
    const struct libomp_offsets *offsets = look->offsets;
    size_t last_barrier = (offsets->barrier_kinds - 1) * offsets->thread.barrier_stride;
    size_t size = EXTENT(offsets->thread.handle, offsets->thread.gtid, offsets->thread.team,
                         offsets->thread.root, offsets->thread.spinning, offsets->thread.task_team,
                         offsets->thread.task, offsets->thread.sleeping,
                         offsets->thread.arrivals + last_barrier);
    char *blocks = buffer_reserve(&look->libomp->blocks, look->count * size);
    if (!remote_gather(look->remote, (void *)look->libomp->addresses.data, look->count, size,
                       blocks))
        return false;
    for (size_t i = 0; i < look->count; i++) {
        if (block_int(blocks + i * size, offsets->thread.gtid) != look->threads[i].gtid)
            return false;
        decode_thread(look, &look->threads[i], blocks + i * size);
    }
    return true;
}

static bool read_tasks(struct look *look) {
    size_t size = EXTENT(look->offsets->task.flags, look->offsets->task.waiter), count = 0;
    uint64_t *addresses = (void *)look->libomp->addresses.data;
    for (size_t i = 0; i < look->count; i++)
        if (look->threads[i].team && look->threads[i].task)
            addresses[count++] = look->threads[i].task;
    char *block = buffer_reserve(&look->libomp->blocks, count * size);
    if (!remote_gather(look->remote, addresses, count, size, block))
        return false;
    for (size_t i = 0; i < look->count; i++) {
        struct kmp_thread *thread = &look->threads[i];
        if (!thread->team || !thread->task)
            continue;
        thread->explicit_task = block_int(block, look->offsets->task.flags) & TASK_EXPLICIT;
        thread->in_taskwait = block_int(block, look->offsets->task.waiter) == thread->gtid + 1;
        block += size;
    }
    return true;
}

static bool read_team(struct look *look, struct kmp_team *team) {
    const struct libomp_offsets *offsets = look->offsets;
    char block[OFFSETS_BLOCK];
    size_t barriers_end =
        offsets->team.barriers + offsets->barrier_kinds * offsets->team.barrier_stride;
    if (!remote_read(look->remote, team->address, block,
                     EXTENT(offsets->team.parent, offsets->team.size, offsets->team.threads,
                            barriers_end - sizeof(uint64_t))))
        return false;
    team->parent = block_word(block, offsets->team.parent);
    team->size = block_int(block, offsets->team.size);
    team->master = remote_word(look->remote, block_word(block, offsets->team.threads));
    for (size_t kind = 0; kind < offsets->barrier_kinds; kind++) {
        const char *barrier = block + offsets->team.barriers + kind * offsets->team.barrier_stride;
        team->passed[kind] = block_word(barrier, 0) / BARRIER_STEP;
        team->arrivals[kind] = block_int(barrier, offsets->team.arrivals);
        team->master_arrivals[kind] = block_int(barrier, offsets->team.master_arrivals);
        look->snapshot->facts.progress += team->passed[kind];
        look->snapshot->facts.barriers += team->passed[kind];
    }
    return team->size >= 1 && team->size <= MAX_TEAM;
}

/* Reads each team once in a look. The result is valid until the next call. */
static struct kmp_team *team_at(struct look *look, uint64_t address) {
    struct buffer *known = &look->libomp->teams;
    for (size_t i = known->length / sizeof(struct kmp_team); i-- > 0;) {
        struct kmp_team *team = (struct kmp_team *)(void *)known->data + i;
        if (team->address == address)
            return team;
    }
    struct kmp_team *team = (void *)buffer_reserve(known, sizeof *team);
    *team = (struct kmp_team){.address = address};
    if (known->length >= MAX_TEAM * sizeof *team || !read_team(look, team))
        return NULL;
    known->length += sizeof *team;
    return team;
}

static const struct kmp_thread *thread_at(const struct look *look, uint64_t address) {
    for (size_t i = 0; i < look->count; i++)
        if (look->threads[i].address == address)
            return &look->threads[i];
    return NULL;
}

/* A root's hot team runs all its outermost regions, so that team's barriers count them. */
static bool read_root(struct look *look, uint64_t address) {
    if (address && address == look->root.address)
        return true;
    look->root.address = address;
    look->root.master = remote_word(look->remote, address + look->offsets->root.master);
    const struct kmp_thread *master = thread_at(look, look->root.master);
    const struct kmp_team *hot =
        team_at(look, remote_word(look->remote, address + look->offsets->root.hot_team));
    if (!master || !hot || hot->master != master->address)
        return false;
    /* The hidden helpers, which wait in a region of their own for target tasks. */
    look->root.helpers = master->gtid == 1 && hot->size == HELPER_THREADS;
    struct snapshot *snapshot = look->snapshot;
    snapshot_keep(snapshot, hot->address);
    if (look->root.helpers)
        return true;
    snapshot_tally(snapshot, hot->address, hot->passed[BARRIER_JOIN],
                   hot->passed[BARRIER_PLAIN] + hot->passed[BARRIER_REDUCTION], 64);
    /* The "dist" barrier leaves the words at 0. */
    if (hot->passed[BARRIER_JOIN] || hot->passed[BARRIER_PLAIN] || hot->passed[BARRIER_REDUCTION])
        snapshot->has_regions = snapshot->has_barriers = true;
    if (hot->size > snapshot->facts.team_size)
        snapshot->facts.team_size = hot->size;
    return true;
}

/* Climbs from a team to the first that `wanted` names or, if that is 0, that has several threads.
 * Sets `found` to it, or to NULL at the top. False if the chain is broken or has no end. */
static bool climb(struct look *look, uint64_t address, uint64_t wanted, struct kmp_team **found) {
    for (size_t level = 0; level < MAX_NESTING; level++) {
        *found = address ? team_at(look, address) : NULL;
        if (!*found || (wanted ? address == wanted : (*found)->size > 1))
            return *found || !address;
        address = (*found)->parent;
    }
    return false;
}

/* The team of several threads in which a thread is, or NULL. Between regions, workers stay in
 * their team and look as if they were at a barrier; but its master has left. */
static bool find_region(struct look *look, const struct kmp_thread *thread,
                        struct kmp_team **team) {
    if (!climb(look, thread->team, 0, team))
        return false;
    const struct kmp_thread *master = *team ? thread_at(look, (*team)->master) : NULL;
    return !*team || climb(look, master ? master->team : 0, (*team)->address, team);
}

/* Only a runtime with the debugger's table counts arrivals, and not at the end of a region. */
static bool has_arrived(const struct look *look, const struct kmp_thread *thread,
                        const struct kmp_team *team) {
    if (!look->offsets->thread.arrivals || thread->team != team->address)
        return false;
    const uint32_t *own =
        thread->address == team->master ? team->master_arrivals : thread->arrivals;
    for (size_t kind = 0; kind < look->offsets->barrier_kinds; kind++)
        if (own[kind] == team->arrivals[kind] + 1)
            return true;
    return false;
}

static enum thread_state classify(const struct look *look, const struct kmp_thread *thread,
                                  const struct kmp_team *team) {
    if (thread->spinning)
        return STATE_LOCK;
    if (!team)
        return thread->address == look->root.master ? STATE_SERIAL : STATE_IDLE;
    if (thread->in_taskwait)
        return STATE_TASKWAIT;
    for (size_t i = 0; look->libomp->ompt && i < PLUGIN_COUNT(ompt_states); i++)
        if (thread->ompt_state >= ompt_states[i].first && thread->ompt_state <= ompt_states[i].last)
            return ompt_states[i].state;
    if (thread->explicit_task)
        return STATE_WORK;
    return thread->sleeping || has_arrived(look, thread, team) ? STATE_BARRIER : STATE_UNKNOWN;
}

static bool sum_queues(struct look *look, uint64_t array, size_t count) {
    uint64_t *addresses = (void *)buffer_reserve(&look->libomp->addresses, count * sizeof array);
    int32_t *lengths = (void *)buffer_reserve(&look->libomp->blocks, count * sizeof *lengths);
    for (size_t i = 0; i < count; i++)
        addresses[i] = array + i * look->offsets->queues.stride + look->offsets->queues.length;
    if (!remote_gather(look->remote, addresses, count, sizeof *lengths, lengths))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (lengths[i] < 0)
            return false;
        look->snapshot->facts.tasks += (uint64_t)lengths[i];
    }
    return true;
}

static bool read_queues(struct look *look, struct kmp_team *team, uint64_t task_team) {
    struct libomp_offsets *offsets = &look->libomp->offsets;
    team->queues_read = true;
    if (!offsets->queues.stride)
        offsets_discover_queues(offsets, look->remote, task_team, team->master);
    if (!offsets->queues.stride)
        return true;
    char block[OFFSETS_BLOCK];
    if (!remote_read(look->remote, task_team, block,
                     EXTENT(offsets->queues.array, offsets->queues.in_use)))
        return false;
    if (!block_int(block, offsets->queues.in_use))
        return true;
    look->snapshot->facts.tasking = true;
    return sum_queues(look, block_word(block, offsets->queues.array), team->size);
}

static void enrol(struct snapshot *snapshot, uint64_t handle, enum thread_state state) {
    for (size_t i = 0; handle && i < snapshot->count; i++) {
        if (snapshot->members[i].handle == handle) {
            snapshot_enrol(&snapshot->members[i], state, false);
            return;
        }
    }
    snapshot->facts.partial = true;
}

static bool follow_thread(struct look *look, const struct kmp_thread *thread) {
    if (!thread->team) { /* in the pool, without a root */
        enrol(look->snapshot, thread->handle, STATE_IDLE);
        return true;
    }
    if (!read_root(look, thread->root))
        return false;
    if (look->root.helpers)
        return true;
    struct kmp_team *team = NULL;
    if (!find_region(look, thread, &team))
        return false;
    enrol(look->snapshot, thread->handle, classify(look, thread, team));
    return !team || team->queues_read || !thread->task_team || thread->team != team->address ||
           read_queues(look, team, thread->task_team);
}

bool libomp_sample(struct libomp *libomp, struct remote *remote, struct snapshot *snapshot) {
    struct look look = {
        .libomp = libomp, .offsets = &libomp->offsets, .remote = remote, .snapshot = snapshot};
    libomp->teams.length = 0;
    bool sound = list_threads(&look) && read_threads(&look) && read_tasks(&look);
    for (size_t i = 0; sound && i < look.count; i++)
        sound = follow_thread(&look, &look.threads[i]);
    snapshot->facts.has_tasks |= sound && libomp->offsets.queues.stride != 0;
    buffer_free(&libomp->blocks); /* a kilobyte for each thread, which the next process can use */
    return sound;
}

void libomp_free(struct libomp *libomp) {
    buffer_free(&libomp->addresses);
    buffer_free(&libomp->blocks);
    buffer_free(&libomp->threads);
    buffer_free(&libomp->teams);
}
