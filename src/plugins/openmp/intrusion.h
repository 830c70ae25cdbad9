/* Bounds how much the collector, by running, has changed what it sees of a team.
 *
 * On a full machine it takes the CPU of one of the team's threads. The others then reach the next
 * barrier and wait for that thread, and the collector finds them waiting. That can only happen if
 * a barrier comes between its waking and its reading. So the chance is at most the CPU time that it
 * has used since, times the rate of barriers: a certainty for regions of 100 µs.
 *
 * Where threads sleep at barriers, the collector may instead be kept waiting until one does. Then
 * all the time since the sample was due counts. */
#ifndef OPENMP_INTRUSION_H
#define OPENMP_INTRUSION_H

#include "plugins/openmp/node.h"
#include "plugins/openmp/snapshot.h"

/* How long, and where, the collector has run in this round. */
struct intrusion {
    uint64_t due;
    uint64_t cpu_time; /* its own, when it woke */
    struct cpus cores;
};

/* How fast a process passes barriers. All zero has seen nothing. */
struct pace {
    uint64_t at, regions, barriers;
};

/* Adds a CPU, as sched_getcpu() names it. */
void intrusion_add(struct intrusion *intrusion, const struct node *node, int cpu);

/* Whether a thread that last ran on `cpu` shares a core with the collector. */
bool intrusion_reaches(const struct intrusion *intrusion, const struct node *node, uint64_t cpu);

/* For a snapshot without a thread that uses a CPU, which the collector cannot have changed. */
void intrusion_note_pace(struct pace *pace, const struct snapshot *snapshot, uint64_t now);

/* The most that a snapshot may be off by, as a share of its threads, if one of them was reached.
 * The clocks are read when it is complete. */
double intrusion_error(const struct intrusion *intrusion, struct pace *pace,
                       const struct snapshot *snapshot, uint64_t now, uint64_t cpu_time);

#endif
