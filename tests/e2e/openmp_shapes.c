/* OpenMP programs, sick and healthy, for the tests: `openmp_shapes SHAPE`, built with the folder of
 * that name. Each repeats its shape until it is killed. SIGUSR1 cures it: it then repeats a healthy
 * one. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "openmp_shapes/shapes.h"

static const struct shape *find_shape(const char *name) {
    const struct shape *lists[] = {healthy_shapes, deadlocked_shapes, wasteful_shapes,
                                   measured_shapes, NULL};
    for (const struct shape **list = lists; *list; list++)
        for (const struct shape *shape = *list; shape->name; shape++)
            if (strcmp(shape->name, name) == 0)
                return shape;
    return NULL;
}

static void cure(int signal_number) {
    cured = signal_number;
}

/* Not what a signal handler should do, but the lock's holder never will. */
static void break_lock(int signal_number) {
    cured = signal_number;
    omp_unset_lock(&locks[0]); /* NOLINT(bugprone-signal-handler) */
}

/* For a program that loads this as a library. */
void run_once(const char *name) {
    omp_init_lock(&locks[0]);
    omp_init_lock(&locks[1]);
    const struct shape *shape = find_shape(name);
    if (shape)
        shape->run();
}

int main(int count, char **words) {
    signal(SIGUSR1, cure);
    signal(SIGUSR2, break_lock);
    omp_init_lock(&locks[0]);
    omp_init_lock(&locks[1]);
    const struct shape *shape = count == 2 ? find_shape(words[1]) : NULL;
    if (!shape || pipe(silent) != 0)
        return 2;
    for (;;)
        (cured ? balanced : shape->run)();
}
