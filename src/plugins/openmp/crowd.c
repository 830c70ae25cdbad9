/* Compares the busy threads of a whole job, all its ranks together, with the CPUs it was given.
 *
 * Other tenants make a light thread wait for a CPU, and so look busy. Threads that are only partly
 * busy therefore count only if they themselves fill the CPUs that they can have. */
#include "plugins/openmp/crowd.h"

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"

#define ALWAYS_READY 0.8  /* of a thread's time */
#define FILLED_SHARE 0.75 /* of the CPUs that the threads can have */
#define QUEUED_THREADS                                                                             \
    0.25                /* fewer than this wait for a CPU, on average, where it does no harm       \
                         */
#define USED_SHARE 0.55 /* of the cores that the job was given */

struct load {
    size_t threads, seated; /* how many of them can run at once */
    double running, waiting;
};

void crowd_add(struct crowd *crowd, const struct threads *threads) {
    crowd->processes = memory_grow(crowd->processes, &crowd->capacity, crowd->count + 1,
                                   sizeof(const struct threads *));
    crowd->processes[crowd->count++] = threads;
}

void crowd_add_sibling(struct crowd *crowd, const struct threads *threads) {
    crowd_add(crowd, threads);
    crowd->sibling_count++;
}

/* Of the first `count` processes, the threads that wanted a CPU for `demand` of the span or more.
 */
static struct load measure(struct crowd *crowd, size_t count, double demand) {
    struct load load = {0};
    for (size_t i = 0; i < count; i++) {
        const struct threads *threads = crowd->processes[i];
        crowd->affinities = memory_grow(crowd->affinities, &crowd->affinity_capacity,
                                        load.threads + threads->count, sizeof(const struct cpus *));
        for (const struct thread *at = threads->list; at < threads->list + threads->count; at++) {
            if (at->running + at->waiting < demand)
                continue;
            bool known = cpus_next(&at->affinity, 0) < MAX_CPUS;
            crowd->affinities[load.threads++] = known ? &at->affinity : &threads->given;
            load.running += at->running;
            load.waiting += at->waiting;
        }
    }
    return load;
}

static void note_shortage(struct shortage *known, struct shortage found) {
    if (!known->threads || !found.doubtful)
        *known = found;
}

static void weigh_load(struct crowd *crowd, bool with_siblings, double demand,
                       struct crowding *crowding) {
    struct load load =
        measure(crowd, crowd->count - (with_siblings ? 0 : crowd->sibling_count), demand);
    if (load.waiting < QUEUED_THREADS)
        return;
    load.seated = cpus_match(crowd->affinities, load.threads);
    bool doubtful = demand < ALWAYS_READY && load.running < FILLED_SHARE * (double)load.seated;
    if (load.threads > crowding->given && !with_siblings)
        note_shortage(&crowding->oversubscribed,
                      (struct shortage){load.threads, crowding->given, doubtful});
    if (load.seated < load.threads && load.seated < crowding->given)
        note_shortage(with_siblings ? &crowding->misbound_with_siblings : &crowding->misbound,
                      (struct shortage){load.threads, load.seated, doubtful});
}

/* Counts cores, since leaving a core's other hardware threads free is a common and sound choice. */
static void weigh_use(struct crowd *crowd, const struct cpus *given, double job_cpus,
                      struct crowding *crowding) {
    const struct threads *first = crowd->processes[0];
    double cores = (double)node_count_cores(first->node, given), quota = first->quota.cpus;
    /* A pod without a limit shares its CPUs with the others, so none of them is its to use. */
    crowding->use_known = !isnan(job_cpus) && (quota > 0 || !first->identity.job.pod);
    if (quota > 0 && quota < cores)
        cores = quota;
    size_t count = crowd->count - crowd->sibling_count;
    bool computing = measure(crowd, count, BUSY_SHARE).threads > 0;
    struct load all = measure(crowd, count, 0);
    crowding->used = fmax(job_cpus, all.running);
    crowding->cores = cores;
    crowding->underused = crowding->use_known && computing && cores >= 2 &&
                          crowding->used + all.waiting <= USED_SHARE * cores;
}

struct crowding crowd_weigh(struct crowd *crowd, double job_cpus) {
    struct cpus given = {0};
    size_t count = crowd->count - crowd->sibling_count;
    struct crowding crowding = {.known = count > 0};
    for (size_t i = 0; i < crowd->count; i++)
        cpus_merge(&given, &crowd->processes[i]->given);
    for (size_t i = 0; i < count; i++)
        crowding.known &= crowd->processes[i]->timed && !threads_were_paused(crowd->processes[i]);
    crowding.given = cpus_count(&given);
    crowding.known &= crowding.given > 0;
    if (crowding.known) {
        weigh_load(crowd, false, ALWAYS_READY, &crowding);
        weigh_load(crowd, false, BUSY_SHARE, &crowding);
        weigh_use(crowd, &given, job_cpus, &crowding);
    }
    if (crowding.known && crowd->sibling_count) {
        weigh_load(crowd, true, ALWAYS_READY, &crowding);
        weigh_load(crowd, true, BUSY_SHARE, &crowding);
    }
    crowd->count = crowd->sibling_count = 0;
    return crowding;
}

void crowd_free(struct crowd *crowd) {
    free(crowd->processes);
    free(crowd->affinities);
}
