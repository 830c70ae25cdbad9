/* What the shapes are made of. Most sleep in place of work, so that many can run at once and their
 * timing is their own. */
#ifndef E2E_SHAPES_H
#define E2E_SHAPES_H

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

struct shape {
    const char *name;
    void (*run)(void);
};

#define SHAPE(name)                                                                                \
    { #name, name }

/* Each ends with one that has no name. */
extern const struct shape healthy_shapes[], deadlocked_shapes[], wasteful_shapes[],
    measured_shapes[];

extern atomic_int cured;
extern omp_lock_t locks[2];
extern pthread_mutex_t mutexes[2];
extern int silent[2]; /* a pipe that nobody writes to */

void rest(unsigned milliseconds);
void burn(double milliseconds);
void await_input(void);
void balanced(void);

void start_thread(void *(*run)(void *));
void *keep_balanced(void *unused);
void *await_input_apart(void *unused);

#endif
