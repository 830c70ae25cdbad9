/* Which condition each state of a job raises. */
#include "unit/openmp_scene.h"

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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
