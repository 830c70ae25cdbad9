/* Discovers the offsets of a stripped libomp, from the cycles that its pointers form.
 *
 * Some variable of the library points at the thread array. That array's first thread has a root,
 * which points back at it, and a second variable points at the array of roots. The root's teams
 * list the same thread first, and its task names one of those teams. The fields between these
 * landmarks have kept their order in every version; what lies around them has not. */
#include "plugins/openmp/offsets.h"

#include <stdlib.h>

#include "common/memory.h"
#include "plugin.h"

/* Offsets that no version has moved. */
enum {
    THREAD_HANDLE = 24,
    THREAD_GTID = 36,
    THREAD_TEAM = 64,
    THREAD_ROOT = 72,
    TEAM_BARRIERS = 64,
    TASK_FLAGS = 4,
    TASK_TEAM = 8,
    TASK_WAITER = 60,
};

/* Distances between neighbours. */
enum {
    ARGUMENTS_TO_SIZE = 12, /* t_argv to t_nproc */
    IDENT_TO_TASK = 24,     /* th_ident to th_current_task */
    QUEUE_TO_LENGTH = 20,   /* td_deque, in the last line of its struct, to td_deque_ntasks */
};

enum { WORD = 8, MAX_DATA = 2 << 20, MAX_ARRAY = 1 << 20, MAX_CANDIDATES = 16 };
enum { THREAD_BLOCK = 1024, QUEUES_BLOCK = 320 };

/* The gap holds OMPT's record, which has grown, and the fields that mark a waiting thread. */
static const struct {
    size_t gap, ompt_state, spinning, sleeping; /* from th_serial_team */
} gaps[] = {{88, 32, 72, 80}, {96, 32, 72, 80}, {104, 40, 80, 88}};

struct landmarks {
    uint64_t master, root_team, hot_team;
};

bool offsets_fill_gap(struct libomp_offsets *offsets, size_t serial_team, size_t ident) {
    for (size_t i = 0; i < PLUGIN_COUNT(gaps); i++) {
        if (serial_team + gaps[i].gap != ident)
            continue;
        offsets->thread.ompt_state = serial_team + gaps[i].ompt_state;
        offsets->thread.spinning = serial_team + gaps[i].spinning;
        offsets->thread.sleeping = serial_team + gaps[i].sleeping;
        return true;
    }
    return false;
}

/* Returns the root of the array's first thread, if the two point at each other. */
static uint64_t first_root(struct libomp_offsets *offsets, struct remote *remote, uint64_t array,
                           struct landmarks *marks) {
    char thread[THREAD_ROOT + WORD], root[CACHE_LINE];
    uint64_t master = remote_word(remote, array);
    if (!remote_points(master, CACHE_LINE) || !remote_read(remote, master, thread, sizeof thread) ||
        block_int(thread, THREAD_GTID) != 0 ||
        !remote_read(remote, block_word(thread, THREAD_ROOT), root, sizeof root))
        return 0;
    for (size_t at = 3 * (size_t)WORD; at < sizeof root; at += WORD) {
        if (block_word(root, at) != master)
            continue;
        offsets->root.master = at;
        offsets->root.hot_team = at - WORD;
        *marks = (struct landmarks){master, block_word(root, at - 2 * (size_t)WORD),
                                    block_word(root, at - WORD)};
        return block_word(thread, THREAD_ROOT);
    }
    return 0;
}

/* The two arrays are one allocation, the roots after the threads. */
static bool find_arrays(struct libomp_offsets *offsets, struct remote *remote, uint64_t address,
                        const uint64_t *words, size_t count, struct landmarks *marks) {
    for (size_t i = 0, tried = 0; i < count && tried < MAX_CANDIDATES; i++) {
        uint64_t root =
            remote_points(words[i], CACHE_LINE) ? first_root(offsets, remote, words[i], marks) : 0;
        tried += root != 0;
        for (size_t j = 0; root && j < count; j++) {
            if (words[j] <= words[i] || words[j] - words[i] > MAX_ARRAY ||
                remote_word(remote, words[j]) != root)
                continue;
            offsets->threads = address + i * WORD;
            offsets->roots = address + j * WORD;
            return true;
        }
    }
    return false;
}

static bool lists_first(struct remote *remote, uint64_t team, size_t threads, uint64_t thread) {
    return remote_word(remote, remote_word(remote, team + threads)) == thread;
}

static bool find_team_fields(struct libomp_offsets *offsets, struct remote *remote,
                             const struct landmarks *marks) {
    char hot[OFFSETS_BLOCK], root[OFFSETS_BLOCK];
    if (!remote_read(remote, marks->hot_team, hot, sizeof hot) ||
        !remote_read(remote, marks->root_team, root, sizeof root))
        return false;
    size_t at = TEAM_BARRIERS + BARRIER_KINDS * (size_t)CACHE_LINE;
    while (at < sizeof hot && block_word(hot, at) != marks->root_team)
        at += WORD;
    offsets->team.parent = at;

    /* The root team has one thread, and keeps its empty list of arguments inside itself. */
    for (at += CACHE_LINE - at % CACHE_LINE; at < sizeof root; at += CACHE_LINE) {
        if (!offsets->team.size && block_word(root, at) - marks->root_team < sizeof root &&
            block_int(root, at + ARGUMENTS_TO_SIZE) == 1)
            offsets->team.size = at + ARGUMENTS_TO_SIZE;
        if (offsets->team.size && lists_first(remote, marks->root_team, at, marks->master) &&
            lists_first(remote, marks->hot_team, at, marks->master)) {
            offsets->team.threads = at;
            return true;
        }
    }
    return false;
}

static bool is_current_task(struct remote *remote, const struct libomp_offsets *offsets,
                            uint64_t task, uint64_t master) {
    return remote_points(task, WORD) && lists_first(remote, remote_word(remote, task + TASK_TEAM),
                                                    offsets->team.threads, master);
}

static bool find_thread_fields(struct libomp_offsets *offsets, struct remote *remote,
                               uint64_t master) {
    char thread[THREAD_BLOCK];
    if (!remote_read(remote, master, thread, sizeof thread))
        return false;
    size_t serial = 2 * (size_t)CACHE_LINE, last = sizeof thread - 3 * (size_t)CACHE_LINE;
    while (serial < last &&
           !lists_first(remote, block_word(thread, serial), offsets->team.threads, master))
        serial += CACHE_LINE;
    for (size_t i = 0; serial < last && i < PLUGIN_COUNT(gaps); i++) {
        size_t ident = serial + gaps[i].gap;
        offsets->thread.task = ident + IDENT_TO_TASK;
        offsets->thread.task_team = offsets->thread.task - WORD;
        if (is_current_task(remote, offsets, block_word(thread, offsets->thread.task), master))
            return offsets_fill_gap(offsets, serial, ident);
    }
    return false;
}

enum offsets_result offsets_discover(struct libomp_offsets *offsets, struct remote *remote,
                                     const struct image *image) {
    *offsets = (struct libomp_offsets){
        .barrier_kinds = BARRIER_KINDS,
        .thread = {.handle = THREAD_HANDLE,
                   .gtid = THREAD_GTID,
                   .team = THREAD_TEAM,
                   .root = THREAD_ROOT},
        .team = {.barriers = TEAM_BARRIERS, .barrier_stride = CACHE_LINE},
        .task = {.flags = TASK_FLAGS, .waiter = TASK_WAITER},
    };
    /* The variables start as zero, so they lie towards the segment's end. */
    size_t count = (image->data_size < MAX_DATA ? image->data_size : MAX_DATA) / WORD;
    uint64_t address = ((image->data + image->data_size) / WORD - count) * WORD;
    uint64_t *words = memory_new(count + 1, WORD);
    struct landmarks marks = {0};
    bool found = remote_read(remote, address, words, count * WORD) &&
                 find_arrays(offsets, remote, address, words, count, &marks);
    free(words);
    if (!found)
        return OFFSETS_NONE;
    return find_team_fields(offsets, remote, &marks) &&
                   find_thread_fields(offsets, remote, marks.master)
               ? OFFSETS_FOUND
               : OFFSETS_BAD;
}

/* Each queue starts with its thread, and has the thread's deque in its last cache line. */
static size_t queue_stride(const struct libomp_offsets *offsets, struct remote *remote,
                           uint64_t array, uint64_t master) {
    uint64_t root = remote_word(remote, master + offsets->thread.root);
    for (size_t stride = CACHE_LINE; root && stride < QUEUES_BLOCK; stride += CACHE_LINE) {
        uint64_t second = remote_word(remote, array + stride);
        if (second != master && remote_word(remote, second + offsets->thread.root) == root)
            return stride;
    }
    return 0;
}

void offsets_discover_queues(struct libomp_offsets *offsets, struct remote *remote,
                             uint64_t task_team, uint64_t master) {
    char block[QUEUES_BLOCK];
    if (!remote_read(remote, task_team, block, sizeof block))
        return;
    for (size_t at = CACHE_LINE; at + WORD < sizeof block; at += WORD) {
        uint64_t array = block_word(block, at);
        if (!remote_points(array, CACHE_LINE) || remote_word(remote, array) != master)
            continue;
        offsets->queues.array = at;
        offsets->queues.in_use = at + WORD;
        offsets->queues.stride = queue_stride(offsets, remote, array, master);
        offsets->queues.length = offsets->queues.stride + QUEUE_TO_LENGTH - CACHE_LINE;
        return;
    }
}
