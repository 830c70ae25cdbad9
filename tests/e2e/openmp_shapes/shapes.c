/* What the shapes are made of. */
#include "shapes.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

atomic_int cured;
omp_lock_t locks[2];
pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
int silent[2];

void rest(unsigned milliseconds) {
    usleep(milliseconds * 1000);
}

static double cpu_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

void burn(double milliseconds) {
    for (double end = cpu_seconds() + milliseconds / 1000; !cured && cpu_seconds() < end;)
        for (volatile int i = 0; i < 2000; i++)
            continue;
}

void await_input(void) {
    char byte = 0;
    if (read(silent[0], &byte, 1) == 0)
        exit(1);
}

void start_thread(void *(*run)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, run, NULL);
}

void balanced(void) {
#pragma omp parallel
    rest(50);
}

void *keep_balanced(void *unused) {
    while (!cured)
        balanced();
    return unused;
}

void *await_input_apart(void *unused) {
    await_input();
    return unused;
}
