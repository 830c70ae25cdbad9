/* Conditions, on a simulated clock and a node larger than the test machine. */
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

static int set_up(void **state) {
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

static int tear_down(void **state) {
    (void)state;
    crowd_free(&scene->crowd);
    free(scene);
    return 0;
}

/* Threads `first` and up. */
static void put(size_t first, enum thread_state state, enum sleep sleep, double running,
                double waiting) {
    for (struct thread *at = scene->list + first; at < scene->list + TEAM; at++) {
        at->state = state;
        at->sleep = sleep;
        at->quiet = sleep != SLEEP_NONE;
        at->running = running;
        at->waiting = waiting;
    }
}

static void infer_locks(void) {
    for (size_t i = 0; i < TEAM; i++)
        scene->list[i].inferred = true;
}

static enum verdict verdict(size_t condition) {
    return scene->judge.conditions[condition].verdict;
}

/* Returns the conditions that stand at the end. */
static unsigned run(unsigned samples) {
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

static void check_only_ever(unsigned conditions) {
    assert_int_equal(run(3 * WINDOW), conditions);
    assert_int_equal(scene->ever, conditions);
}

TEST(nothing_is_judged_before_a_window_has_passed) {
    run(WINDOW - 1);
    for (size_t i = 0; i < CONDITION_COUNT; i++)
        assert_int_equal(verdict(i), VERDICT_UNKNOWN);
    run(2);
    for (size_t i = 0; i < CONDITION_COUNT; i++)
        assert_int_equal(verdict(i), VERDICT_CLEAR);
}

TEST(a_deadlock_needs_every_sample_of_a_window_and_clears_at_once) {
    scene->advancing = false;
    put(0, STATE_LOCK, SLEEP_NONE, 1, 0);
    assert_int_equal(run(WINDOW - 2), NONE);
    scene->list[3].state = STATE_WORK;
    run(1);
    scene->list[3].state = STATE_BARRIER;
    assert_int_equal(run(WINDOW - 2), NONE);
    assert_int_equal(run(3), ONLY(DEADLOCKED));
    scene->advancing = true;
    assert_int_equal(run(1), NONE);
}

TEST(a_team_that_gets_no_cpu_is_not_deadlocked) {
    scene->advancing = false;
    put(0, STATE_BARRIER, SLEEP_NONE, 0, 0);
    run(1);
    scene->list[0].quiet = true;
    check_only_ever(NONE);
}

TEST(a_team_with_a_thread_unaccounted_for_is_not_deadlocked) {
    scene->advancing = false;
    scene->facts.partial = true;
    put(0, STATE_LOCK, SLEEP_NONE, 1, 0);
    check_only_ever(NONE);
}

TEST(a_thread_that_hangs_on_a_file_system_is_a_stall) {
    scene->advancing = false;
    put(0, STATE_SERIAL, SLEEP_DISK, 0, 0);
    put(1, STATE_IDLE, SLEEP_FUTEX, 0, 0);
    check_only_ever(ONLY(STALLED));
}

TEST(a_team_that_waits_for_a_busy_thread_outside_it_is_healthy) {
    scene->advancing = false;
    scene->job_cpus = NAN;
    put(0, STATE_WORK, SLEEP_FUTEX, 0, 0);
    scene->list[scene->threads.count++] = (struct thread){.running = 1};
    check_only_ever(NONE);
}

TEST(without_the_runtime_only_a_job_that_was_parallel_can_stall) {
    put(0, STATE_WORK, SLEEP_FUTEX, 0, 0);
    scene->blind = true;
    check_only_ever(NONE);
    put(0, STATE_WORK, SLEEP_NONE, 1, 0);
    run(WINDOW);
    put(0, STATE_WORK, SLEEP_FUTEX, 0, 0);
    check_only_ever(ONLY(STALLED));
    assert_int_equal(verdict(CONDITION_DEADLOCKED), VERDICT_UNKNOWN);
}

TEST(imbalance_explains_unused_cpus_and_clears_within_a_window) {
    put(2, STATE_BARRIER, SLEEP_FUTEX, 0, 0);
    check_only_ever(ONLY(IMBALANCED));
    put(0, STATE_WORK, SLEEP_NONE, 1, 0);
    assert_int_equal(run(WINDOW), NONE);
}

TEST(barrier_waits_that_other_tenants_can_have_caused_are_not_imbalance) {
    put(0, STATE_WORK, SLEEP_NONE, 0.95, 0.05);
    put(4, STATE_BARRIER, SLEEP_NONE, 0.95, 0.05);
    check_only_ever(NONE);
    assert_false(scene->ever_clear & ONLY(IMBALANCED));
}

TEST(barrier_waits_count_only_beyond_what_the_collector_can_have_caused) {
    put(4, STATE_BARRIER, SLEEP_NONE, 1, 0);
    scene->facts.error = 0.5;
    check_only_ever(NONE);
    assert_false(scene->ever_clear & ONLY(IMBALANCED));
    scene->facts.error = 0.2;
    check_only_ever(ONLY(IMBALANCED));
    put(0, STATE_WORK, SLEEP_NONE, 1, 0);
    assert_int_equal(run(WINDOW), NONE);
    assert_int_equal(verdict(CONDITION_IMBALANCED), VERDICT_CLEAR);
}

TEST(imbalance_beside_a_busy_neighbour_is_neither_cleared_nor_called_underuse) {
    put(0, STATE_WORK, SLEEP_NONE, 0.3, 0.7);
    put(2, STATE_BARRIER, SLEEP_FUTEX, 0, 0);
    check_only_ever(NONE);
    assert_false(scene->ever_clear & ONLY(IMBALANCED));
}

TEST(contention_is_not_ruled_out_where_spinning_looks_like_work) {
    infer_locks();
    check_only_ever(NONE);
    assert_int_equal(verdict(CONDITION_LOCK_CONTENDED), VERDICT_UNKNOWN);
}

TEST(contention_explains_barrier_waits) {
    put(1, STATE_LOCK, SLEEP_NONE, 1, 0);
    put(4, STATE_BARRIER, SLEEP_NONE, 1, 0);
    check_only_ever(ONLY(LOCK_CONTENDED));
}

TEST(one_thread_too_many_is_oversubscription_and_explains_the_rest) {
    cpus_parse(&scene->threads.given, "0-6");
    put(0, STATE_WORK, SLEEP_NONE, 0.87, 0.04);
    put(2, STATE_BARRIER, SLEEP_NONE, 0.87, 0.04);
    check_only_ever(ONLY(OVERSUBSCRIBED));
}

TEST(light_threads_that_others_delay_are_not_oversubscribed) {
    cpus_parse(&scene->threads.given, "0-1");
    put(0, STATE_WORK, SLEEP_NONE, 0.05, 0.5);
    check_only_ever(NONE);
}

TEST(two_threads_pinned_together_are_misbound) {
    for (size_t i = 0; i < TEAM; i++) {
        scene->list[i].affinity = (struct cpus){0};
        cpus_add(&scene->list[i].affinity, i);
    }
    put(6, STATE_WORK, SLEEP_NONE, 0.5, 0.5);
    check_only_ever(NONE);
    scene->list[7].affinity = scene->list[6].affinity;
    check_only_ever(ONLY(MISBOUND));
}

TEST(a_serial_phase_is_underuse_only_if_it_lasts) {
    put(0, STATE_SERIAL, SLEEP_NONE, 1, 0);
    put(1, STATE_IDLE, SLEEP_FUTEX, 0, 0);
    assert_int_equal(run(WINDOW - 10), NONE);
    assert_int_equal(run(10), ONLY(UNDERUSED));
}

TEST(one_thread_on_each_core_uses_them_all) {
    cpus_parse(&scene->threads.given, "0-15");
    for (uint16_t cpu = 0; cpu < 16; cpu++)
        scene->node.core_of[cpu] = cpu % 8;
    check_only_ever(NONE);
}

TEST(a_pod_is_underused_only_against_its_limit) {
    scene->threads.identity.job.pod = true;
    cpus_parse(&scene->threads.given, "0-127");
    run(2 * WINDOW);
    assert_int_equal(verdict(CONDITION_UNDERUSED), VERDICT_UNKNOWN);
    scene->threads.quota.cpus = 8;
    check_only_ever(NONE);
    scene->threads.quota.cpus = 32;
    check_only_ever(ONLY(UNDERUSED));
}

static void fall_ill(enum condition condition) {
    scene->advancing = condition > CONDITION_NO_PROGRESS;
    scene->waits_for_ranks = condition == CONDITION_NO_PROGRESS;
    scene->throttled = condition == CONDITION_THROTTLED;
    if (condition == CONDITION_DEADLOCKED || condition == CONDITION_LOCK_CONTENDED)
        put(condition == CONDITION_LOCK_CONTENDED, STATE_LOCK, SLEEP_NONE, 1, 0);
    if (condition == CONDITION_STALLED)
        put(0, STATE_WORK, SLEEP_DISK, 0, 0);
    if (condition == CONDITION_IMBALANCED || condition == CONDITION_NO_PROGRESS)
        put(2, STATE_BARRIER, SLEEP_NONE, 1, 0);
    if (condition == CONDITION_UNDERUSED)
        put(1, STATE_IDLE, SLEEP_FUTEX, 0, 0);
    if (condition == CONDITION_OVERSUBSCRIBED || condition == CONDITION_MISBOUND)
        put(0, STATE_WORK, SLEEP_NONE, 0.5, 0.5);
    if (condition == CONDITION_OVERSUBSCRIBED)
        cpus_parse(&scene->threads.given, "0-3");
    for (size_t i = 0; condition == CONDITION_MISBOUND && i < TEAM; i++)
        cpus_parse(&scene->list[i].affinity, "0-3");
}

static void recover(void) {
    scene->advancing = true;
    scene->throttled = scene->waits_for_ranks = false;
    cpus_parse(&scene->threads.given, "0-7");
    put(0, STATE_WORK, SLEEP_NONE, 1, 0);
    for (size_t i = 0; i < TEAM; i++)
        scene->list[i].affinity = scene->threads.given;
}

static void raise_afresh(enum condition condition) {
    recover();
    scene->judge = (struct judge){0};
    run(WINDOW);
    fall_ill(condition);
    assert_int_equal(run(2 * WINDOW), 1U << condition);
    scene->ever_clear = 0;
}

static void restart(void) {
    scene->judge = (struct judge){.past_unseen = true};
}

TEST(a_new_collector_never_clears_a_condition_that_still_holds) {
    for (enum condition i = 0; i < CONDITION_COUNT; i++) {
        raise_afresh(i);
        for (unsigned phase = 0; phase < WINDOW / WINDOW_SLICES; phase++) {
            restart();
            assert_int_equal(run(2 * WINDOW + 1), 1U << i);
        }
        assert_false(scene->ever_clear & 1U << i);
    }
}

TEST(a_job_that_has_recovered_is_cleared_by_the_same_collector_or_a_new_one) {
    for (unsigned i = 0; i < 2 * CONDITION_COUNT; i++) {
        raise_afresh(i / 2);
        recover();
        if (i % 2)
            restart();
        run(WINDOW + 1);
        assert_int_equal(verdict(i / 2), VERDICT_CLEAR);
    }
}

TEST(a_stopped_job_is_no_evidence_and_is_as_sick_afterwards) {
    for (enum condition i = 0; i < CONDITION_COUNT; i++) {
        raise_afresh(i);
        scene->threads.paused = true;
        scene->advancing = scene->throttled = false;
        put(0, STATE_WORK, SLEEP_STOPPED, 0, 0);
        run(2 * WINDOW);
        for (size_t each = 0; each < CONDITION_COUNT; each++)
            assert_int_equal(verdict(each), VERDICT_UNKNOWN);
        scene->threads.paused = false;
        put(0, STATE_WORK, SLEEP_NONE, 1, 0); /* as threads look that were just woken */
        run(2);
        fall_ill(i);
        assert_int_equal(run(WINDOW / 2), 1U << i);
        assert_false(scene->ever_clear & 1U << i);
    }
}

TEST(a_new_collector_does_not_clear_a_stall_whose_past_it_missed) {
    put(0, STATE_WORK, SLEEP_FUTEX, 0, 0);
    scene->blind = true;
    restart();
    run(3 * WINDOW);
    assert_false(scene->ever_clear & ONLY(STALLED));
}

TEST(contention_that_once_showed_clears_when_it_no_longer_does) {
    infer_locks();
    put(1, STATE_LOCK, SLEEP_FUTEX, 0, 0);
    check_only_ever(ONLY(LOCK_CONTENDED));
    recover();
    run(WINDOW);
    assert_int_equal(verdict(CONDITION_LOCK_CONTENDED), VERDICT_CLEAR);
}

TEST(a_job_that_keeps_waking_is_cleared_though_it_mostly_looks_stalled) {
    for (int restarted = 0; restarted < 2; restarted++) {
        raise_afresh(CONDITION_STALLED);
        if (restarted)
            restart();
        for (int turn = 0; turn < 2 * WINDOW / 10; turn++) {
            scene->list[0].sleep = SLEEP_NONE;
            scene->list[0].quiet = false;
            run(1);
            fall_ill(CONDITION_STALLED);
            run(9);
        }
        assert_int_equal(verdict(CONDITION_STALLED), VERDICT_CLEAR);
        assert_int_equal(verdict(CONDITION_DEADLOCKED), VERDICT_CLEAR);
    }
}

TEST(a_busy_neighbour_does_not_clear_a_shortage_of_cpus) {
    for (enum condition i = CONDITION_OVERSUBSCRIBED; i <= CONDITION_MISBOUND; i++) {
        raise_afresh(i);
        put(0, STATE_WORK, SLEEP_NONE, 0.1, 0.6);
        run(2 * WINDOW);
        assert_int_equal(verdict(i), VERDICT_UNKNOWN);
        assert_false(scene->ever_clear & 1U << i);
    }
}

TEST(a_wait_for_other_ranks_must_last_ten_times_the_longest_pause) {
    run(WINDOW);
    scene->advancing = false;
    run(WINDOW);
    scene->advancing = true;
    run(1);
    fall_ill(CONDITION_NO_PROGRESS);
    run(10 * WINDOW);
    assert_int_equal(scene->ever, NONE);
    assert_int_equal(run(WINDOW / 2), ONLY(NO_PROGRESS));
}

TEST(every_condition_carries_its_numbers) {
    static const char *const findings[CONDITION_COUNT] = {
        [CONDITION_DEADLOCKED] = "8 waiting threads: 8 on a lock",
        [CONDITION_STALLED] = "8 waiting threads: 8 in state D",
        [CONDITION_NO_PROGRESS] =
            "2 waiting ranks, and no region for 120 s; the longest pause before was 0.6 s",
        [CONDITION_IMBALANCED] = "75% of the time of 8 threads is spent at barriers",
        [CONDITION_LOCK_CONTENDED] = "88% of the time of 8 threads is spent waiting for locks",
        [CONDITION_OVERSUBSCRIBED] = "8 threads on 4 CPUs",
        [CONDITION_MISBOUND] = "8 threads on 4 CPUs, of 8 that the job was given",
        [CONDITION_UNDERUSED] = "1.0 of 8 cores in use",
        [CONDITION_THROTTLED] = "paused in 100% of the periods of a quota of 8 CPUs",
    };
    scene->threads.quota.cpus = 8;
    for (enum condition i = 0; i < CONDITION_COUNT; i++) {
        raise_afresh(i);
        assert_string_equal(scene->judge.findings[i], findings[i]);
    }
}

#define SCENE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(nothing_is_judged_before_a_window_has_passed),
        SCENE(a_deadlock_needs_every_sample_of_a_window_and_clears_at_once),
        SCENE(a_team_that_gets_no_cpu_is_not_deadlocked),
        SCENE(a_team_with_a_thread_unaccounted_for_is_not_deadlocked),
        SCENE(a_thread_that_hangs_on_a_file_system_is_a_stall),
        SCENE(a_team_that_waits_for_a_busy_thread_outside_it_is_healthy),
        SCENE(without_the_runtime_only_a_job_that_was_parallel_can_stall),
        SCENE(imbalance_explains_unused_cpus_and_clears_within_a_window),
        SCENE(barrier_waits_that_other_tenants_can_have_caused_are_not_imbalance),
        SCENE(barrier_waits_count_only_beyond_what_the_collector_can_have_caused),
        SCENE(imbalance_beside_a_busy_neighbour_is_neither_cleared_nor_called_underuse),
        SCENE(contention_is_not_ruled_out_where_spinning_looks_like_work),
        SCENE(contention_explains_barrier_waits),
        SCENE(one_thread_too_many_is_oversubscription_and_explains_the_rest),
        SCENE(light_threads_that_others_delay_are_not_oversubscribed),
        SCENE(two_threads_pinned_together_are_misbound),
        SCENE(a_serial_phase_is_underuse_only_if_it_lasts),
        SCENE(one_thread_on_each_core_uses_them_all),
        SCENE(a_pod_is_underused_only_against_its_limit),
        SCENE(a_new_collector_never_clears_a_condition_that_still_holds),
        SCENE(a_job_that_has_recovered_is_cleared_by_the_same_collector_or_a_new_one),
        SCENE(a_stopped_job_is_no_evidence_and_is_as_sick_afterwards),
        SCENE(a_new_collector_does_not_clear_a_stall_whose_past_it_missed),
        SCENE(a_job_that_keeps_waking_is_cleared_though_it_mostly_looks_stalled),
        SCENE(a_busy_neighbour_does_not_clear_a_shortage_of_cpus),
        SCENE(a_wait_for_other_ranks_must_last_ten_times_the_longest_pause),
        SCENE(every_condition_carries_its_numbers),
        SCENE(contention_that_once_showed_clears_when_it_no_longer_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
