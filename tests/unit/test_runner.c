/* The runner, with tasks that hang until they are let go. */
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include "common/runner.h"
#include "plugin.h"
#include "unit/unit.h"

#define MILLISECOND (PLUGIN_SECOND / 1000)

struct reader {
    struct task task;
    bool hangs;
    atomic_uint runs;
};

static sem_t release;

static void run(struct task *task) {
    struct reader *reader = (struct reader *)task;
    reader->runs++;
    if (reader->hangs)
        sem_wait(&release);
}

/* The first `hanging` of them hang. */
static struct runner *start(uint64_t period, struct reader *readers, size_t count, size_t hanging) {
    struct runner *runner = runner_new(period);
    sem_init(&release, 0, 0);
    for (size_t i = 0; i < count; i++) {
        readers[i] = (struct reader){{.run = run}, i < hanging, 0};
        assert_true(runner_add(runner, &readers[i].task));
    }
    return runner;
}

static void wait_for_runs(struct runner *runner, struct reader *reader, unsigned runs) {
    for (; reader->runs < runs; usleep(1000))
        runner_wait(runner, 0);
}

static void finish(struct runner *runner, struct reader *readers, size_t count) {
    for (size_t i = 0; i < count; i++)
        runner_remove(runner, &readers[i].task);
    for (size_t i = 0; i < count; i++)
        sem_post(&release);
    while (!runner_stop(runner))
        continue;
    runner_free(runner);
}

TEST(stuck_reads_hold_up_no_other_and_are_never_doubled) {
    struct reader readers[5];
    struct runner *runner = start(0, readers, 5, 3);
    wait_for_runs(runner, &readers[4], 1);
    for (unsigned round = 0; round < 100; round++) {
        while (!runner_take(runner, &readers[4].task))
            usleep(1000);
        assert_false(runner_add(runner, &readers[0].task));
        assert_true(runner_add(runner, &readers[4].task));
        runner_wait(runner, 3600 * PLUGIN_SECOND); /* not for those that are stuck */
    }
    assert_int_equal(readers[4].runs, 101);
    assert_int_equal(readers[0].runs, 1);
    assert_false(runner_take(runner, &readers[0].task));
    assert_false(runner_remove(runner, &readers[0].task));
    assert_false(runner_stop(runner));
    finish(runner, readers, 5);
}

TEST(a_periodic_runner_goes_on_past_a_stuck_read) {
    struct reader readers[3];
    struct runner *runner = start(MILLISECOND, readers, 3, 1);
    wait_for_runs(runner, &readers[2], 50);
    assert_int_equal(readers[0].runs, 1);
    sem_post(&release);
    wait_for_runs(runner, &readers[0], 2);
    finish(runner, readers, 3);
}

TEST(the_threads_are_bounded) {
    struct reader readers[RUNNER_WORKERS + 1];
    struct runner *runner = start(MILLISECOND, readers, RUNNER_WORKERS + 1, RUNNER_WORKERS);
    wait_for_runs(runner, &readers[RUNNER_WORKERS - 1], 1);
    for (unsigned i = 0; i < 20; i++, usleep(1000))
        runner_wait(runner, 0);
    assert_int_equal(readers[RUNNER_WORKERS].runs, 0);
    finish(runner, readers, RUNNER_WORKERS + 1);
}

int main(void) {
    alarm(120);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stuck_reads_hold_up_no_other_and_are_never_doubled),
        cmocka_unit_test(a_periodic_runner_goes_on_past_a_stuck_read),
        cmocka_unit_test(the_threads_are_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
