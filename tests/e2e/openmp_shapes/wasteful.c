/* Shapes that go on, or could, but waste their threads. */

#include "shapes.h"

static void sleeping_straggler(void) {
#pragma omp parallel
#pragma omp master
    rest(1000000);
}

/* Of two threads' time, 0.40 is at the barrier. */
static void imbalanced(void) {
#pragma omp parallel num_threads(2)
    {
        rest(omp_get_thread_num() ? 100 : 20);
#pragma omp barrier
    }
}

static void imbalanced_busy(void) {
#pragma omp parallel for num_threads(2) schedule(static)
    for (int i = 0; i < 2; i++)
        burn(i ? 80 : 400);
}

static void contended(void) {
#pragma omp parallel num_threads(2)
    while (!cured) {
#pragma omp critical
        rest(40);
        rest(1);
    }
}

static void long_serial_phase(void) {
    balanced();
    burn(1e9);
}

const struct shape wasteful_shapes[] = {
    SHAPE(sleeping_straggler), SHAPE(imbalanced),        SHAPE(imbalanced_busy),
    SHAPE(contended),          SHAPE(long_serial_phase), {0},
};
