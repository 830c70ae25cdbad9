/* Bounds how much the collector, by running, has changed what it sees of a team. */
#include "plugins/openmp/intrusion.h"

#include <math.h>

#define WAKING_TIME (PLUGIN_SECOND / 20000) /* before the collector can read its clock */

void intrusion_add(struct intrusion *intrusion, const struct node *node, int cpu) {
    if (cpu >= 0 && cpu < MAX_CPUS)
        cpus_add(&intrusion->cores, node->core_of[cpu]);
}

bool intrusion_reaches(const struct intrusion *intrusion, const struct node *node, uint64_t cpu) {
    return cpu < MAX_CPUS && cpus_next(&intrusion->cores, node->core_of[cpu]) == node->core_of[cpu];
}

static bool spins_at_barrier(const struct snapshot *snapshot) {
    for (const struct member *at = snapshot->members; at < snapshot->members + snapshot->count;
         at++)
        if (at->enrolled && at->active && at->state == STATE_BARRIER)
            return true;
    return false;
}

static bool all_flat_out(const struct snapshot *snapshot) {
    for (const struct member *at = snapshot->members; at < snapshot->members + snapshot->count;
         at++)
        if (at->enrolled && at->active && !at->flat_out)
            return false;
    return true;
}

void intrusion_note_pace(struct pace *pace, const struct snapshot *snapshot, uint64_t now) {
    uint64_t barriers = snapshot->facts.barriers ? snapshot->facts.barriers : pace->barriers;
    *pace = (struct pace){now, snapshot->regions, barriers};
}

double intrusion_error(const struct intrusion *intrusion, struct pace *pace,
                       const struct snapshot *snapshot, uint64_t now, uint64_t cpu_time) {
    struct pace before = *pace;
    intrusion_note_pace(pace, snapshot, now);
    if (!snapshot->facts.progress) /* its barriers are not counted, and may come at any rate */
        return spins_at_barrier(snapshot);
    if (!before.at)
        return 0;
    double passed = fmax((double)(pace->regions - before.regions),
                         before.barriers ? (double)(pace->barriers - before.barriers) : 0);
    double delay = (double)(cpu_time - intrusion->cpu_time + WAKING_TIME);
    if (now > intrusion->due && !all_flat_out(snapshot))
        delay = fmax(delay, (double)(now - intrusion->due));
    double others = 1 - 1 / fmax(2, snapshot->facts.team_size);
    return others * fmin(1, passed * delay / (double)(now - before.at));
}
