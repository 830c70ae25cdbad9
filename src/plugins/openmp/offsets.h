/* Where libomp keeps what is read of it. The debugger's table fills this in, or else a search. */
#ifndef OPENMP_OFFSETS_H
#define OPENMP_OFFSETS_H

#include "plugins/openmp/image.h"

enum {
    OFFSETS_BLOCK = 2048, /* every offset leaves room for a word below this */
    CACHE_LINE = 64,
};

enum barrier_kind { BARRIER_PLAIN, BARRIER_JOIN, BARRIER_REDUCTION, BARRIER_KINDS };

/* Offsets are in bytes. Those marked optional are 0 if unknown. */
struct libomp_offsets {
    uint64_t threads, roots; /* the addresses of __kmp_threads and __kmp_root */
    uint64_t capacity;       /* of __kmp_threads_capacity; optional */
    size_t barrier_kinds;
    struct {
        size_t handle, gtid, team, root, spinning, task_team, task;
        size_t sleeping, ompt_state;     /* optional */
        size_t arrivals, barrier_stride; /* optional */
    } thread;
    struct {
        size_t parent, size, threads, barriers, barrier_stride;
        size_t master_arrivals, arrivals; /* optional, within a barrier */
    } team;
    struct {
        size_t hot_team, master;
    } root;
    struct {
        size_t flags, waiter;
    } task;
    struct {
        size_t array, in_use; /* in a task team */
        size_t stride, length;
    } queues; /* optional */
};

enum offsets_result { OFFSETS_FOUND, OFFSETS_NONE, OFFSETS_BAD };

/* OFFSETS_NONE: the runtime has no table, or only the placeholder. */
enum offsets_result offsets_from_table(struct libomp_offsets *offsets, struct remote *remote,
                                       const struct image *image);

/* OFFSETS_NONE: nothing looks like a thread array, as before the runtime's first use. */
enum offsets_result offsets_discover(struct libomp_offsets *offsets, struct remote *remote,
                                     const struct image *image);

/* Fills in `queues` from a task team, once that has had a task. `master` is its team's. */
void offsets_discover_queues(struct libomp_offsets *offsets, struct remote *remote,
                             uint64_t task_team, uint64_t master);

/* Places the fields that lie between th_serial_team and th_ident, by the size of that gap. */
bool offsets_fill_gap(struct libomp_offsets *offsets, size_t serial_team, size_t ident);

#endif
