/* A job on a simulated clock and a node larger than the test machine, for the judge to judge. */
#ifndef UNIT_OPENMP_SCENE_H
#define UNIT_OPENMP_SCENE_H

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "plugins/openmp/judge.h"
#include "unit/unit.h"

enum { TEAM = 8, WINDOW = 100 /* samples */, NONE = 0 };

#define ONLY(name) (1U << CONDITION_##name)

/* A job that was given CPUs 0 to 7, whose eight threads are all at work. */
struct scene {
    struct node node;
    struct threads threads;
    struct thread list[TEAM + 1];
    struct runtime_facts facts;
    struct judge judge;
    struct crowd crowd;
    bool advancing, blind, throttled, waits_for_ranks;
    double job_cpus;
    unsigned samples, ever, ever_clear;
};

static struct scene *scene;

static inline int set_up(void **state) {
    (void)state;
    scene = memory_new(1, sizeof *scene);
    scene->node.window = 60 * PLUGIN_SECOND;
    for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
        scene->node.core_of[cpu] = (uint16_t)cpu;
    scene->threads = (struct threads){.node = &scene->node,
                                      .list = scene->list,
                                      .count = TEAM,
                                      .timed = true,
                                      .quota.known = true,
                                      .now = 100 * PLUGIN_SECOND};
    cpus_parse(&scene->threads.given, "0-7");
    for (size_t i = 0; i < TEAM; i++)
        scene->list[i] = (struct thread){
            .member = true, .state = STATE_WORK, .running = 1, .affinity = scene->threads.given};
    scene->facts.progress = 1;
    scene->advancing = true;
    return 0;
}

static inline int tear_down(void **state) {
    (void)state;
    crowd_free(&scene->crowd);
    judge_free(&scene->judge);
    free(scene);
    return 0;
}

/* Threads `first` and up. */
static inline void put(size_t first, enum thread_state state, enum sleep sleep, double running,
                       double waiting) {
    for (struct thread *at = scene->list + first; at < scene->list + TEAM; at++) {
        at->state = state;
        at->sleep = sleep;
        at->quiet = sleep != SLEEP_NONE;
        at->running = running;
        at->waiting = waiting;
    }
}

static inline void infer_locks(void) {
    for (size_t i = 0; i < TEAM; i++)
        scene->list[i].inferred = true;
}

static inline enum verdict verdict(size_t condition) {
    return scene->judge.conditions[condition].verdict;
}

/* Returns the conditions that stand at the end. */
static inline unsigned run(unsigned samples) {
    unsigned raised = 0;
    for (; samples > 0; samples--) {
        scene->threads.now += scene->node.window / WINDOW;
        scene->facts.progress += scene->advancing;
        scene->threads.quota.periods++;
        scene->threads.quota.throttled_periods += scene->throttled;
        if (scene->threads.paused)
            scene->threads.paused_at = scene->threads.now;
        scene->threads.span_began =
            scene->threads.now - scene->node.window / WINDOW_SLICES * SPAN_SLICES;
        for (size_t i = 0; i < scene->threads.count; i++)
            if (!scene->list[i].quiet)
                scene->list[i].ran_at = scene->threads.now;
        judge_sample(&scene->judge, &scene->threads, scene->blind ? NULL : &scene->facts);
        if (++scene->samples % (WINDOW / WINDOW_SLICES) == 0) {
            crowd_add(&scene->crowd, &scene->threads);
            struct crowding crowding = crowd_weigh(&scene->crowd, scene->job_cpus);
            struct standstill standstill = {scene->advancing         ? SYMPTOM_DISPROVED
                                            : scene->waits_for_ranks ? SYMPTOM_PRESENT
                                                                     : SYMPTOM_ABSENT,
                                            2, scene->judge.progressed_at,
                                            scene->judge.longest_pause};
            judge_slice(&scene->judge, &scene->threads, &crowding, &standstill,
                        scene->waits_for_ranks);
        }
        raised = 0;
        for (unsigned i = 0; i < CONDITION_COUNT; i++) {
            raised |= (unsigned)(verdict(i) == VERDICT_RAISED) << i;
            scene->ever_clear |= (unsigned)(verdict(i) == VERDICT_CLEAR) << i;
        }
        scene->ever |= raised;
    }
    return raised;
}

static inline void check_only_ever(unsigned conditions) {
    assert_int_equal(run(3 * WINDOW), conditions);
    assert_int_equal(scene->ever, conditions);
}

#define SCENE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

#endif
