/* The pool of readers, with tasks that hang until they are let go. */
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include "plugin.h"
#include "plugins/hca/pool.h"
#include "unit/unit.h"

#define MILLISECOND (PLUGIN_SECOND / 1000)

struct reader {
    struct task task;
    bool hangs;
    atomic_uint runs;
};

static sem_t release;

static void run(void *data) {
    struct reader *reader = data;
    reader->runs++;
    if (reader->hangs)
        sem_wait(&release);
}

/* The first `hanging` of them hang. */
static struct pool *start(uint64_t period, struct reader *readers, size_t count, size_t hanging) {
    struct pool *pool = pool_new(period);
    sem_init(&release, 0, 0);
    for (size_t i = 0; i < count; i++) {
        readers[i] = (struct reader){{.run = run, .data = &readers[i]}, i < hanging, 0};
        assert_true(pool_add(pool, &readers[i].task));
    }
    return pool;
}

static void wait_for_runs(struct pool *pool, struct reader *reader, unsigned runs) {
    for (; reader->runs < runs; usleep(1000))
        pool_wait(pool, 0);
}

static void finish(struct pool *pool, struct reader *readers, size_t count) {
    for (size_t i = 0; i < count; i++)
        pool_remove(pool, &readers[i].task);
    for (size_t i = 0; i < count; i++)
        sem_post(&release);
    while (!pool_stop(pool))
        continue;
    pool_free(pool);
}

TEST(stuck_reads_hold_up_no_other_and_are_never_doubled) {
    struct reader readers[5];
    struct pool *pool = start(0, readers, 5, 3);
    wait_for_runs(pool, &readers[4], 1);
    for (unsigned round = 0; round < 100; round++) {
        while (!pool_take(pool, &readers[4].task))
            usleep(1000);
        assert_false(pool_add(pool, &readers[0].task));
        assert_true(pool_add(pool, &readers[4].task));
        pool_wait(pool, 3600 * PLUGIN_SECOND); /* not for those that are stuck */
    }
    assert_int_equal(readers[4].runs, 101);
    assert_int_equal(readers[0].runs, 1);
    assert_false(pool_take(pool, &readers[0].task));
    assert_false(pool_remove(pool, &readers[0].task));
    assert_false(pool_stop(pool));
    finish(pool, readers, 5);
}

TEST(a_periodic_pool_goes_on_past_a_stuck_read) {
    struct reader readers[3];
    struct pool *pool = start(MILLISECOND, readers, 3, 1);
    wait_for_runs(pool, &readers[2], 50);
    assert_int_equal(readers[0].runs, 1);
    sem_post(&release);
    wait_for_runs(pool, &readers[0], 2);
    finish(pool, readers, 3);
}

TEST(the_threads_are_bounded) {
    struct reader readers[POOL_MAX_WORKERS + 1];
    struct pool *pool = start(MILLISECOND, readers, POOL_MAX_WORKERS + 1, POOL_MAX_WORKERS);
    wait_for_runs(pool, &readers[POOL_MAX_WORKERS - 1], 1);
    for (unsigned i = 0; i < 20; i++, usleep(1000))
        pool_wait(pool, 0);
    assert_int_equal(readers[POOL_MAX_WORKERS].runs, 0);
    finish(pool, readers, POOL_MAX_WORKERS + 1);
}

int main(void) {
    alarm(120);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stuck_reads_hold_up_no_other_and_are_never_doubled),
        cmocka_unit_test(a_periodic_pool_goes_on_past_a_stuck_read),
        cmocka_unit_test(the_threads_are_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
