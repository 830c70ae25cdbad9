/* One look at an OpenMP runtime, in the same terms for all of them. */
#include "plugins/openmp/snapshot.h"

#include <stdlib.h>

#include "common/memory.h"

void snapshot_begin(struct snapshot *snapshot) {
    snapshot->facts = (struct runtime_facts){0};
    for (size_t i = 0; i < snapshot->count; i++)
        snapshot->members[i].enrolled = false;
    for (size_t i = 0; i < snapshot->tally_count; i++)
        snapshot->tallies[i].seen = false;
}

/* A thread is in serial code for every runtime but the one that it works or waits in. */
static unsigned precedence(enum thread_state state, bool inferred) {
    static const unsigned ranks[STATE_COUNT] = {
        [STATE_SERIAL] = 0, [STATE_IDLE] = 1,     [STATE_WORK] = 2,   [STATE_UNKNOWN] = 3,
        [STATE_LOCK] = 4,   [STATE_TASKWAIT] = 4, [STATE_BARRIER] = 5};
    return 2 * ranks[state] + !inferred;
}

void snapshot_enrol(struct member *member, enum thread_state state, bool inferred) {
    if (member->enrolled &&
        precedence(member->state, member->inferred) > precedence(state, inferred))
        return;
    member->enrolled = true;
    member->state = state;
    member->inferred = inferred;
}

static uint64_t gain(struct counter *counter, uint64_t reading, uint8_t bits) {
    uint64_t before = counter->total;
    counter_update(counter, reading, (struct plugin_format){.bits = bits, .wraps = true});
    return counter->total - before;
}

void snapshot_tally(struct snapshot *snapshot, uint64_t key, uint64_t regions, uint64_t barriers,
                    uint8_t bits) {
    size_t at = 0;
    while (at < snapshot->tally_count && snapshot->tallies[at].key != key)
        at++;
    if (at == MAX_TEAM)
        return;
    if (at == snapshot->tally_count) {
        snapshot->tallies = memory_grow(snapshot->tallies, &snapshot->tally_capacity,
                                        ++snapshot->tally_count, sizeof *snapshot->tallies);
        snapshot->tallies[at] = (struct tally){.key = key};
    }
    struct tally *tally = &snapshot->tallies[at];
    tally->seen = true;
    snapshot->regions += gain(&tally->regions, regions, bits);
    snapshot->barriers += gain(&tally->barriers, barriers, bits);
}

void snapshot_keep(struct snapshot *snapshot, uint64_t key) {
    for (size_t i = 0; i < snapshot->tally_count; i++)
        snapshot->tallies[i].seen |= snapshot->tallies[i].key == key;
}

void snapshot_end(struct snapshot *snapshot) {
    size_t kept = 0;
    for (size_t i = 0; i < snapshot->tally_count; i++)
        if (snapshot->tallies[i].seen)
            snapshot->tallies[kept++] = snapshot->tallies[i];
    snapshot->tally_count = kept;
}

void snapshot_free(struct snapshot *snapshot) {
    free(snapshot->members);
    free(snapshot->tallies);
}
