/* What clears a job's condition, and what does not. */
#include "unit/openmp_scene.h"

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
    judge_free(&scene->judge);
    run(WINDOW);
    fall_ill(condition);
    assert_int_equal(run(2 * WINDOW), 1U << condition);
    scene->ever_clear = 0;
}

static void restart(void) {
    judge_free(&scene->judge);
    scene->judge.past_unseen = true;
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

TEST(wakings_that_may_be_a_debuggers_neither_clear_a_stall_nor_raise_one) {
    scene->advancing = false;
    put(0, STATE_WORK, SLEEP_TIMER, 0, 0);
    put(1, STATE_BARRIER, SLEEP_FUTEX, 0, 0);
    check_only_ever(ONLY(STALLED));
    assert_true(judge_suspects_hang(&scene->judge, false));
    scene->list[0].stirred = true;
    scene->list[0].quiet = false;
    check_only_ever(ONLY(STALLED));
    restart();
    assert_int_equal(run(3 * WINDOW), NONE);
    assert_false(scene->ever_clear & ONLY(STALLED));
    recover();
    run(1);
    assert_false(judge_suspects_hang(&scene->judge, true));
}

TEST(a_wait_that_may_have_a_timeout_gives_no_verdict_on_a_hang) {
    scene->advancing = false;
    infer_locks();
    put(0, STATE_LOCK, SLEEP_FUTEX, 0, 0);
    scene->list[3].guessed = true;
    check_only_ever(NONE);
    assert_false(scene->ever_clear & (ONLY(DEADLOCKED) | ONLY(STALLED)));
    scene->facts.workers_missing = 1;
    scene->threads.stat.forked = true;
    check_only_ever(ONLY(DEADLOCKED));
}

TEST(contention_fades_for_a_new_collector_only_after_a_window_without_it) {
    infer_locks();
    const struct condition_state *contention = &scene->judge.conditions[CONDITION_LOCK_CONTENDED];
    run(WINDOW - 1);
    assert_false(contention->faded);
    run(1);
    assert_true(contention->faded);
    restart();
    put(1, STATE_LOCK, SLEEP_FUTEX, 0, 0);
    check_only_ever(ONLY(LOCK_CONTENDED));
    assert_false(contention->faded);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(a_new_collector_never_clears_a_condition_that_still_holds),
        SCENE(a_job_that_has_recovered_is_cleared_by_the_same_collector_or_a_new_one),
        SCENE(a_stopped_job_is_no_evidence_and_is_as_sick_afterwards),
        SCENE(a_new_collector_does_not_clear_a_stall_whose_past_it_missed),
        SCENE(contention_that_once_showed_clears_when_it_no_longer_does),
        SCENE(a_job_that_keeps_waking_is_cleared_though_it_mostly_looks_stalled),
        SCENE(wakings_that_may_be_a_debuggers_neither_clear_a_stall_nor_raise_one),
        SCENE(a_wait_that_may_have_a_timeout_gives_no_verdict_on_a_hang),
        SCENE(contention_fades_for_a_new_collector_only_after_a_window_without_it),
        SCENE(a_busy_neighbour_does_not_clear_a_shortage_of_cpus),
        SCENE(a_wait_for_other_ranks_must_last_ten_times_the_longest_pause),
        SCENE(every_condition_carries_its_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
