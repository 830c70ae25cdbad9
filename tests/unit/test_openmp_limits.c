/* What bounds the plugin: the runner of reads that hang, and the number and life of rows. */
#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

#include "plugins/openmp/rows.h"
#include "unit/unit.h"

enum { HANGERS = RUNNER_STUCK_PER_OWNER + 2 };

struct trial {
    struct task task;
    sem_t *gate; /* NULL for one that does not hang */
    int runs;
};

static void finish(struct runner *runner) {
    while (!runner_stop(runner))
        continue;
    runner_free(runner);
}

static void run_trial(struct task *task) {
    struct trial *trial = (struct trial *)task;
    if (trial->gate)
        sem_wait(trial->gate);
    trial->runs++;
}

TEST(reads_that_hang_are_left_behind_and_cost_only_their_owner) {
    sem_t gate;
    sem_init(&gate, 0, 0);
    struct runner *runner = runner_new_serial(PLUGIN_SECOND / 4);
    struct trial hangers[HANGERS], bystander = {.task = {.run = run_trial, .owner = 2}};
    runner_offer(runner, &bystander.task);
    for (size_t i = 0; i < HANGERS; i++) {
        hangers[i] = (struct trial){.task = {.run = run_trial, .owner = 1}, .gate = &gate};
        runner_offer(runner, &hangers[i].task);
    }
    runner_run_round(runner);
    assert_true(bystander.task.done);
    size_t stuck = 0;
    for (size_t i = 0; i < HANGERS; i++) {
        assert_false(hangers[i].task.done);
        stuck += runner_holds(runner, &hangers[i].task);
    }
    assert_int_equal(stuck, RUNNER_STUCK_PER_OWNER);

    for (size_t i = 0; i < stuck; i++)
        sem_post(&gate);
    int runs = 0;
    for (size_t i = 0; i < HANGERS; i++) {
        while (runner_holds(runner, &hangers[i].task))
            sched_yield();
        runs += hangers[i].runs;
    }
    assert_int_equal(runs, RUNNER_STUCK_PER_OWNER);
    finish(runner);
}

static void dawdle(struct task *task) {
    usleep(60000);
    ((struct trial *)task)->runs++;
}

TEST(a_read_that_is_slow_again_and_again_rests) {
    struct runner *runner = runner_new_serial(PLUGIN_SECOND / 4);
    struct trial slow = {.task.run = dawdle};
    for (int round = 0; round <= RUNNER_SLOW_RUNS; round++) {
        runner_offer(runner, &slow.task);
        runner_run_round(runner);
        while (runner_holds(runner, &slow.task))
            sched_yield();
    }
    assert_int_equal(slow.runs, RUNNER_SLOW_RUNS);
    finish(runner);
}

static bool adopt(struct rows *rows, pid_t pid) {
    struct identity identity = {.pid = pid, .uid = (uid_t)pid % 4};
    return rows_adopt(rows, &identity);
}

TEST(a_finished_row_stays_for_two_minutes_unless_a_live_one_needs_its_place) {
    static struct node node = {.procfs = -1 /* so every process has ended */,
                               .max_processes = MAX_PROCESSES};
    node.host = &(struct plugin_host){.procfs = "/nonexistent"};
    struct rows rows = {.node = &node, .runner = runner_new_serial(60 * PLUGIN_SECOND)};
    rows.search = search_new(&node, rows.runner);
    for (pid_t pid = 1; pid <= MAX_ROWS; pid++)
        assert_true(adopt(&rows, pid));
    assert_false(adopt(&rows, MAX_ROWS + 1));

    rows_sample(&rows, PLUGIN_SECOND, false);
    assert_int_equal(rows.process_count, 0);
    assert_true(adopt(&rows, MAX_ROWS + 1));
    rows_expire(&rows, 120 * PLUGIN_SECOND);
    assert_int_equal(rows.count, MAX_ROWS);
    rows_expire(&rows, 121 * PLUGIN_SECOND);
    assert_int_equal(rows.count, 1);
    rows_free(&rows);
    search_free(rows.search);
    finish(rows.runner);
}

static void give_verdict(struct process *process, enum verdict verdict) {
    struct condition_state *state = &process->judge.conditions[CONDITION_DEADLOCKED];
    state->verdict = verdict;
    state->last_known = verdict == VERDICT_UNKNOWN ? state->last_known : verdict;
}

TEST(healthy_ranks_do_not_clear_a_sick_one_but_its_end_does) {
    static struct process healthy, sick, newcomer;
    healthy.next = &sick;
    sick.predates_collector = true;
    struct row row = {.processes = &healthy};
    give_verdict(&healthy, VERDICT_CLEAR);
    assert_int_equal(rows_pass_verdict(&row, CONDITION_DEADLOCKED).verdict, VERDICT_UNKNOWN);
    give_verdict(&sick, VERDICT_RAISED);
    assert_int_equal(rows_pass_verdict(&row, CONDITION_DEADLOCKED).verdict, VERDICT_RAISED);
    give_verdict(&sick, VERDICT_UNKNOWN);
    assert_int_equal(rows_pass_verdict(&row, CONDITION_DEADLOCKED).verdict, VERDICT_UNKNOWN);
    assert_true(rows_pass_verdict(&row, CONDITION_DEADLOCKED).has_suspect);

    row.processes = &newcomer;
    assert_false(rows_pass_verdict(&row, CONDITION_DEADLOCKED).has_suspect);
    assert_int_equal(rows_pass_verdict(&row, CONDITION_DEADLOCKED).verdict, VERDICT_UNKNOWN);
    newcomer.next = &healthy;
    healthy.next = NULL;
    assert_int_equal(rows_pass_verdict(&row, CONDITION_DEADLOCKED).verdict, VERDICT_CLEAR);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_that_hang_are_left_behind_and_cost_only_their_owner),
        cmocka_unit_test(a_read_that_is_slow_again_and_again_rests),
        cmocka_unit_test(a_finished_row_stays_for_two_minutes_unless_a_live_one_needs_its_place),
        cmocka_unit_test(healthy_ranks_do_not_clear_a_sick_one_but_its_end_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
