/* The call stack's accounts, against a model that charges each tick by itself. */
#include "unit/unit.h"

#include "trace/stack.h"

enum { REGIONS = 5, FIRST_MPI = 3, EVENTS = 200 };

struct model {
    uint32_t open[EVENTS];
    size_t depth;
    struct stack_tally tallies[REGIONS];
    uint64_t in_mpi, repairs;
};

static bool is_open(const struct model *model, uint32_t region) {
    for (size_t i = 0; i < model->depth; i++)
        if (model->open[i] == region)
            return true;
    return false;
}

static void tick(struct model *model) {
    bool in_mpi = is_open(model, FIRST_MPI) || is_open(model, FIRST_MPI + 1);
    model->in_mpi += in_mpi;
    for (uint32_t region = 0; region < REGIONS; region++) {
        model->tallies[region].inclusive += is_open(model, region);
        model->tallies[region].outside_mpi += is_open(model, region) && !in_mpi;
    }
    if (model->depth)
        model->tallies[model->open[model->depth - 1]].exclusive++;
}

static void leave(struct model *model, uint32_t region) {
    if (!is_open(model, region))
        model->repairs++;
    else
        while (model->open[--model->depth] != region)
            model->repairs++;
}

static void replay_thread(struct stack *stack, struct model *model, uint64_t *seed) {
    uint64_t start = unit_random(seed) / 2;
    uint64_t time = start;
    assert_int_equal(stack_advance(stack, time), STACK_SOUND);
    for (int event = 0; event < EVENTS; event++) {
        for (uint64_t ticks = unit_random(seed) % 4; ticks > 0; ticks--, time++)
            tick(model);
        uint32_t region = (uint32_t)(unit_random(seed) % REGIONS);
        if (unit_random(seed) % 2) {
            model->open[model->depth++] = region;
            model->tallies[region].calls++;
            assert_int_equal(stack_enter(stack, time, region), STACK_SOUND);
        } else {
            leave(model, region);
            assert_int_equal(stack_leave(stack, time, region), STACK_SOUND);
        }
    }
    struct stack_thread thread = stack_finish(stack);
    assert_int_equal(thread.in_mpi, model->in_mpi);
    assert_int_equal(thread.outside_mpi, time - start - model->in_mpi);
    assert_int_equal(thread.repairs[STACK_CLOSED_AT_END].count, model->depth);
    assert_int_equal(thread.repairs[STACK_CLOSED_WITH_CALLER].count +
                         thread.repairs[STACK_LEAVE_IGNORED].count,
                     model->repairs);
    model->depth = model->in_mpi = model->repairs = 0;
}

TEST(any_order_of_events_charges_each_tick_once) {
    struct stack stack;
    stack_init(&stack, REGIONS);
    stack.tallies[FIRST_MPI].mpi = stack.tallies[FIRST_MPI + 1].mpi = true;
    for (uint64_t round = 0, seed = 1; round < 300; round++) {
        struct model model = {0};
        replay_thread(&stack, &model, &seed);
        replay_thread(&stack, &model, &seed);
        for (size_t i = 0; i < REGIONS; i++) {
            assert_int_equal(stack.tallies[i].calls, model.tallies[i].calls);
            assert_int_equal(stack.tallies[i].inclusive, model.tallies[i].inclusive);
            assert_int_equal(stack.tallies[i].exclusive, model.tallies[i].exclusive);
            assert_int_equal(stack.tallies[i].outside_mpi, model.tallies[i].outside_mpi);
        }
        stack_clear(&stack);
    }
    stack_free(&stack);
}

TEST(every_kind_of_event_refuses_an_earlier_time) {
    struct stack stack;
    stack_init(&stack, 1);
    assert_int_equal(stack_enter(&stack, 10, 0), STACK_SOUND);
    assert_int_equal(stack_enter(&stack, 9, 0), STACK_TIME_REVERSED);
    assert_int_equal(stack_leave(&stack, 9, 0), STACK_TIME_REVERSED);
    assert_int_equal(stack_pause(&stack, 9, true), STACK_TIME_REVERSED);
    stack_free(&stack);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_order_of_events_charges_each_tick_once),
        cmocka_unit_test(every_kind_of_event_refuses_an_earlier_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
