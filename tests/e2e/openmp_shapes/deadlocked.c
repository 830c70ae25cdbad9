/* Shapes that can never go on. */
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shapes.h"

static void lock_order(void) {
#pragma omp parallel num_threads(2)
    {
        omp_set_lock(&locks[omp_get_thread_num()]);
#pragma omp barrier
        omp_set_lock(&locks[1 - omp_get_thread_num()]);
        omp_unset_lock(&locks[omp_get_thread_num()]);
    }
}

static void lock_at_barrier(void) {
#pragma omp parallel
    omp_set_lock(&locks[0]);
}

static void skipped_barrier(void) {
#pragma omp parallel
    if (omp_get_thread_num() == 0) {
#pragma omp barrier
    }
}

static void mutex_order(void) {
#pragma omp parallel num_threads(2)
    {
        pthread_mutex_lock(&mutexes[omp_get_thread_num()]);
#pragma omp barrier
        pthread_mutex_lock(&mutexes[1 - omp_get_thread_num()]);
    }
}

static void lock_in_task(void) {
#pragma omp parallel
#pragma omp single
    {
        omp_set_lock(&locks[0]);
#pragma omp task
        omp_set_lock(&locks[0]);
#pragma omp taskwait
    }
}

static void become_child(void) {
    balanced();
    if (fork() != 0)
        wait(NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    printf("child %d\n", getpid());
    fflush(stdout);
}

/* With libgomp, the child waits for workers that only its parent has. */
static void region_after_fork(void) {
    become_child();
    keep_balanced(NULL);
}

/* The new thread takes a dead worker's stack. */
static void region_after_fork_and_thread(void) {
    become_child();
    start_thread(await_input_apart);
    keep_balanced(NULL);
}

/* This one is healthy. */
static void input_after_fork_and_thread(void) {
    become_child();
    start_thread(await_input_apart);
    await_input();
}

static void *event_loop(void *unused) {
    struct epoll_event event;
    for (int events = epoll_create1(0); epoll_wait(events, &event, 1, -1) < 0;)
        continue; /* a debugger interrupts it */
    return unused;
}

/* As under MPI, which has threads of its own. */
static void lock_order_beside_thread(void) {
    start_thread(event_loop);
    lock_order();
}

const struct shape deadlocked_shapes[] = {
    SHAPE(lock_order),
    SHAPE(lock_at_barrier),
    SHAPE(skipped_barrier),
    SHAPE(mutex_order),
    SHAPE(lock_in_task),
    SHAPE(region_after_fork),
    SHAPE(region_after_fork_and_thread),
    SHAPE(input_after_fork_and_thread),
    SHAPE(lock_order_beside_thread),
    {0},
};
