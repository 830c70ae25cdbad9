/* Reads the state of GCC's OpenMP runtime.
 *
 * Each thread has a thread-local record, which names its team and its pool of threads. The runtime
 * keeps no state for a thread: a team's barrier only counts how many have arrived. So the threads
 * that look most like waiting are taken to be those, and any more that sleep on a futex are taken
 * to wait for a lock. */
#include "plugins/openmp/libgomp.h"

enum { WORD = 8 };

/* struct gomp_team. Its pointer to the end of the implicit tasks moves along with the pool. */
enum { TEAM_BARRIER = 128, TEAM_SIZE = 200, POOL_TO_TASKS_END = 16, MAX_TEAM_HEAD = 8192 };
enum { USUAL_IMPLICIT_TASKS = 1344, MAX_ANCESTORS = 16 };

/* gomp_barrier_t. Its generation counts above three bits, of which two tell of tasks. */
enum { BARRIER_GENERATION = 4, BARRIER_AWAITED = 64, BARRIER_AWAITED_FINAL = 68 };
enum { GENERATION_SHIFT = 3, GENERATION_BITS = 29, TASK_PENDING = 1, WAITING_FOR_TASK = 2 };

/* Just before a team's implicit tasks. */
struct task_counts {
    uint32_t unfinished, queued, others[4];
};

struct gomp_thread {
    struct member *member;
    uint64_t team, pool, task;
    uint32_t number;
    bool in_region, settled, explicit_task;
    enum sleep sleep;
};

struct look {
    struct libgomp *libgomp;
    struct remote *remote;
    struct snapshot *snapshot;
    struct gomp_thread *threads;
    size_t count;
};

struct gomp_pool {
    uint64_t address;
    char block[POOL_SIZE];
};

struct gomp_team {
    uint64_t address;
    char block[TEAM_SIZE];
    size_t size, present; /* its threads, and those of them whose innermost team it is */
    size_t in_tasks;
    bool tasking;
};

static bool read_threads(struct look *look) {
    struct libgomp *libgomp = look->libgomp;
    struct snapshot *snapshot = look->snapshot;
    size_t size = libgomp->pool + WORD, count = 0;
    uint64_t *addresses = (void *)buffer_reserve(&libgomp->addresses, snapshot->count * WORD);
    for (size_t i = 0; i < snapshot->count; i++)
        if (snapshot->members[i].handle)
            addresses[count++] = snapshot->members[i].handle + libgomp->record;
    char *block = buffer_reserve(&libgomp->blocks, count * size);
    if (!remote_gather(look->remote, addresses, count, size, block))
        return false;
    look->threads = (void *)buffer_reserve(&libgomp->threads, count * sizeof *look->threads);
    for (size_t i = 0; i < snapshot->count; i++) {
        if (!snapshot->members[i].handle)
            continue;
        struct gomp_thread thread = {
            .member = &snapshot->members[i],
            .team = block_word(block, RECORD_TEAM),
            .pool = block_word(block, libgomp->pool),
            .task = block_word(block, libgomp->pool - POOL_TO_TASK),
            .number = block_int(block, RECORD_NUMBER),
            .in_region = block_word(block, RECORD_TEAM) && block_int(block, RECORD_ACTIVE_LEVEL),
        };
        if (thread.pool)
            look->threads[look->count++] = thread;
        block += size;
    }
    return true;
}

static void settle(struct gomp_thread *thread, enum thread_state state) {
    thread->settled = true;
    snapshot_enrol(thread->member, state, true);
}

static bool belongs(const struct gomp_thread *thread, const struct gomp_team *team) {
    return !thread->settled && thread->team == team->address;
}

static uint64_t tasks_end(const struct look *look, const struct gomp_team *team) {
    return block_word(team->block, look->libgomp->pool - POOL_TO_TASKS_END);
}

/* A thread's implicit task is one of an array that ends the team, which gives that array's start.
 */
static void note_task(struct look *look, struct gomp_team *team, struct gomp_thread *thread) {
    uint64_t end = tasks_end(look, team);
    thread->explicit_task = thread->task < team->address || thread->task >= end;
    team->in_tasks += thread->explicit_task;
    if (thread->explicit_task || thread->number >= team->size || look->libgomp->implicit_tasks)
        return;
    uint64_t stride = (end - thread->task) / (team->size - thread->number);
    uint64_t start = end - stride * team->size - team->address;
    if (start > TEAM_SIZE && start < MAX_TEAM_HEAD &&
        team->address + start + stride * thread->number == thread->task)
        look->libgomp->implicit_tasks = start;
}

/* In a team that never leaves its explicit tasks, the implicit task that they descend from can
 * still confirm the usual place. A task starts with its parent. */
static void confirm_usual_tasks(struct look *look, const struct gomp_team *team, uint64_t task) {
    uint64_t start = team->address + USUAL_IMPLICIT_TASKS, end = tasks_end(look, team);
    for (size_t step = 0; task && step < MAX_ANCESTORS && (task < start || task >= end); step++)
        task = remote_word(look->remote, task);
    uint64_t stride = (end - start) / team->size;
    if (task >= start && task < end && stride * team->size == end - start &&
        (task - start) % stride == 0)
        look->libgomp->implicit_tasks = USUAL_IMPLICIT_TASKS;
}

static bool read_tasks(struct look *look, struct gomp_team *team) {
    struct runtime_facts *facts = &look->snapshot->facts;
    struct task_counts counts = {0};
    size_t offset = look->libgomp->implicit_tasks;
    if (offset &&
        !remote_read(look->remote, team->address + offset - sizeof counts, &counts, sizeof counts))
        return false;
    uint32_t generation = block_int(team->block, TEAM_BARRIER + BARRIER_GENERATION);
    team->tasking =
        counts.unfinished || team->in_tasks || generation & (TASK_PENDING | WAITING_FOR_TASK);
    facts->tasking |= team->tasking;
    facts->tasks += counts.queued;
    facts->progress += generation >> GENERATION_SHIFT;
    facts->barriers += generation >> GENERATION_SHIFT;
    return counts.queued <= INT32_MAX;
}

static bool read_team(struct look *look, struct gomp_team *team) {
    if (!remote_read(look->remote, team->address, team->block, sizeof team->block))
        return false;
    team->size = block_int(team->block, 0);
    if (team->size == 0 || team->size > MAX_TEAM ||
        block_int(team->block, TEAM_BARRIER) != team->size ||
        block_int(team->block, TEAM_BARRIER + BARRIER_AWAITED) > team->size ||
        block_int(team->block, TEAM_BARRIER + BARRIER_AWAITED_FINAL) > team->size)
        return false;
    uint64_t task = 0;
    for (size_t i = 0; i < look->count; i++) {
        if (belongs(&look->threads[i], team)) {
            team->present++;
            task = look->threads[i].task;
            note_task(look, team, &look->threads[i]);
        }
    }
    if (!look->libgomp->implicit_tasks)
        confirm_usual_tasks(look, team, task);
    return read_tasks(look, team);
}

/* Threads at a barrier run tasks if there are any, so those that run one are not counted. */
static size_t count_waiting(const struct gomp_team *team) {
    const char *barrier = team->block + TEAM_BARRIER;
    size_t arrived = 2 * team->size - block_int(barrier, BARRIER_AWAITED) -
                     block_int(barrier, BARRIER_AWAITED_FINAL);
    if (arrived > team->size || block_int(barrier, BARRIER_GENERATION) & WAITING_FOR_TASK)
        arrived = team->size;
    return arrived > team->in_tasks ? arrived - team->in_tasks : 0;
}

/* Whether the barriers stood still, so that the threads' sleep is of the same instant. */
static bool stood_still(struct look *look, const struct gomp_pool *pool,
                        const struct gomp_team *team) {
    char barrier[TEAM_SIZE - TEAM_BARRIER], block[POOL_SIZE];
    return remote_read(look->remote, team->address + TEAM_BARRIER, barrier, sizeof barrier) &&
           memcmp(barrier, team->block + TEAM_BARRIER, sizeof barrier) == 0 &&
           remote_read(look->remote, pool->address, block, sizeof block) &&
           memcmp(block, pool->block, sizeof block) == 0;
}

/* Takes up to `waiting` threads to be at the barrier, and returns how many more must be. */
static size_t seat(struct look *look, const struct gomp_team *team, size_t waiting,
                   unsigned sleeps) {
    for (size_t i = 0; i < look->count && waiting > 0; i++) {
        struct gomp_thread *thread = &look->threads[i];
        if (belongs(thread, team) && !thread->explicit_task && sleeps >> thread->sleep & 1) {
            settle(thread, STATE_BARRIER);
            waiting--;
        }
    }
    return waiting;
}

/* Asks what the team's threads sleep on, and counts those on a lock or a barrier. */
static size_t count_sleepers(struct look *look, const struct gomp_team *team, bool closely) {
    size_t count = 0;
    for (size_t i = 0; i < look->count; i++) {
        struct gomp_thread *thread = &look->threads[i];
        if (!belongs(thread, team) || thread->member->flat_out)
            continue;
        if (!closely)
            thread->sleep = look->remote->sleep(look->remote, thread->member);
        else if (thread->sleep == SLEEP_FUTEX)
            thread->sleep = look->remote->examine(look->remote, thread->member);
        count += thread->sleep == SLEEP_FUTEX;
    }
    return count;
}

static bool follow_team(struct look *look, const struct gomp_pool *pool, uint64_t address) {
    struct gomp_team team = {.address = address};
    if (!read_team(look, &team))
        return false;
    size_t waiting = count_waiting(&team), on_futex = count_sleepers(look, &team, false);
    if (on_futex > waiting)
        on_futex = count_sleepers(look, &team, true);
    bool locked = on_futex > waiting && stood_still(look, pool, &team);
    waiting = seat(look, &team, waiting, 1U << SLEEP_FUTEX);
    if (team.present == team.size) { /* else those that arrived may be others, as after a fork */
        waiting = seat(look, &team, waiting, 1U << SLEEP_NONE);
        seat(look, &team, waiting, UINT32_MAX);
    }
    for (size_t i = 0; i < look->count; i++) {
        struct gomp_thread *thread = &look->threads[i];
        if (belongs(thread, &team) && locked && thread->sleep == SLEEP_FUTEX)
            settle(thread, team.tasking && !thread->explicit_task ? STATE_TASKWAIT : STATE_LOCK);
        else if (belongs(thread, &team))
            settle(thread, STATE_WORK);
    }
    return true;
}

/* Between regions, workers still name the team that the pool has put aside. */
static void settle_outsiders(struct look *look, const struct gomp_pool *pool) {
    uint64_t last_team = block_word(pool->block, POOL_LAST_TEAM);
    uint32_t regions = block_int(pool->block, POOL_DOCK + BARRIER_GENERATION) >> GENERATION_SHIFT;
    size_t present = 0;
    bool in_region = false;
    for (size_t i = 0; i < look->count; i++) {
        struct gomp_thread *thread = &look->threads[i];
        if (thread->pool != pool->address)
            continue;
        present++;
        if (!thread->in_region || thread->team == last_team)
            settle(thread, thread->number == 0 ? STATE_SERIAL : STATE_IDLE);
        in_region |= !thread->settled;
    }
    struct snapshot *snapshot = look->snapshot;
    snapshot->facts.progress += regions + 1;
    snapshot_keep(snapshot, pool->address);
    uint32_t size = block_int(pool->block, POOL_USED);
    if (in_region && present == 1 && size > 1)
        snapshot->facts.workers_missing = size - 1;
    if (present < 2) /* a forked child has its parent's pool and count, and none of the workers */
        return;
    snapshot_tally(snapshot, pool->address, regions, 0, GENERATION_BITS);
    snapshot->has_regions = true;
    if (size > snapshot->facts.team_size)
        snapshot->facts.team_size = size;
}

static bool follow_pool(struct look *look, uint64_t address) {
    struct gomp_pool pool = {.address = address};
    if (!remote_read(look->remote, address, pool.block, sizeof pool.block) ||
        block_int(pool.block, POOL_USED) > MAX_TEAM)
        return false;
    /* Until a pool has workers, its dock is not initialized. */
    if (block_int(pool.block, POOL_USED) == 0)
        memset(pool.block + POOL_DOCK, 0, POOL_SIZE - POOL_DOCK);
    settle_outsiders(look, &pool);
    for (size_t i = 0; i < look->count; i++) {
        const struct gomp_thread *thread = &look->threads[i];
        if (thread->pool == address && !thread->settled && !follow_team(look, &pool, thread->team))
            return false;
    }
    return true;
}

bool libgomp_sample(struct libgomp *libgomp, struct remote *remote, struct snapshot *snapshot) {
    struct look look = {.libgomp = libgomp, .remote = remote, .snapshot = snapshot};
    if (!read_threads(&look))
        return false;
    for (size_t i = 0; i < look.count; i++)
        if (!look.threads[i].settled && !follow_pool(&look, look.threads[i].pool))
            return false;
    snapshot->facts.has_tasks |= libgomp->implicit_tasks != 0;
    return true;
}

void libgomp_free(struct libgomp *libgomp) {
    buffer_free(&libgomp->addresses);
    buffer_free(&libgomp->blocks);
    buffer_free(&libgomp->threads);
}
