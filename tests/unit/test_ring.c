/* The ring under contention. Built with MUTANT, against a ring.c that lacks its recheck, the same
 * stress must find a torn frame: that shows that it can. */
#include <pthread.h>
#include <stdatomic.h>

#include "common/clock.h"
#include "core/ring.h"
#include "plugin.h"
#include "unit/unit.h"

enum { WORDS = 256, READERS = 3, ENOUGH_READS = 20000 };

struct stress {
    struct ring *ring;
    _Atomic bool stop;
    _Atomic uint64_t whole, torn;
};

static uint64_t word_of(uint64_t number, size_t index) {
    return number * (2 * index + 1) + index;
}

static void push_frame(struct ring *ring, uint64_t number) {
    uint64_t frame[WORDS];
    for (size_t i = 0; i < WORDS; i++)
        frame[i] = word_of(number, i);
    ring_push(ring, frame);
}

static bool is_frame(const uint64_t *frame, uint64_t number) {
    for (size_t i = 0; i < WORDS; i++)
        if (frame[i] != word_of(number, i))
            return false;
    return true;
}

/* The oldest frame is the next to be overwritten, so the one most likely to tear. */
static void *read_frames(void *context) {
    struct stress *stress = context;
    uint64_t frame[WORDS];
    while (!stress->stop) {
        uint64_t oldest = ring_oldest(stress->ring);
        if (ring_read(stress->ring, oldest, frame))
            ++*(is_frame(frame, oldest) ? &stress->whole : &stress->torn);
        if (ring_read_newest(stress->ring, frame))
            ++*(is_frame(frame, frame[0]) ? &stress->whole : &stress->torn);
    }
    return NULL;
}

/* Writes for `least` seconds and enough reads, or until a frame tears. Returns how many did. */
static uint64_t count_torn_frames(uint64_t least) {
    struct stress stress = {.ring = ring_new(WORDS, 2)};
    pthread_t readers[READERS];
    for (size_t i = 0; i < READERS; i++)
        assert_int_equal(pthread_create(&readers[i], NULL, read_frames, &stress), 0);
    uint64_t began = clock_now();
    for (uint64_t number = 0; !stress.torn; number++) {
        push_frame(stress.ring, number);
        uint64_t seconds = (clock_now() - began) / PLUGIN_SECOND;
        if ((seconds >= least && stress.whole >= ENOUGH_READS) || seconds >= 60)
            break;
    }
    stress.stop = true;
    for (size_t i = 0; i < READERS; i++)
        pthread_join(readers[i], NULL);
    ring_free(stress.ring);
    assert_true(stress.torn || stress.whole >= ENOUGH_READS);
    return stress.torn;
}

TEST(the_ring_holds_its_last_frames_and_no_others) {
    struct ring *ring = ring_new(WORDS, 3);
    uint64_t frame[WORDS];
    assert_false(ring_read_newest(ring, frame));
    assert_false(ring_read(ring, 0, frame));
    for (uint64_t number = 0; number < 5; number++)
        push_frame(ring, number);
    assert_int_equal(ring_oldest(ring), 2);
    for (uint64_t number = 0; number < 7; number++)
        assert_int_equal(ring_read(ring, number, frame) && is_frame(frame, number),
                         number >= 2 && number < 5);
    assert_true(ring_read_newest(ring, frame) && is_frame(frame, 4));
    ring_free(ring);
}

#ifdef MUTANT
TEST(frames_tear_only_without_the_recheck) {
    assert_int_not_equal(count_torn_frames(60), 0);
}
#else
TEST(frames_tear_only_without_the_recheck) {
    assert_int_equal(count_torn_frames(2), 0);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ring_holds_its_last_frames_and_no_others),
        cmocka_unit_test(frames_tear_only_without_the_recheck),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
