/* Shapes that must raise nothing. */
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

#include "shapes.h"

static void balanced_busy(void) {
#pragma omp parallel
    burn(5);
}

static void long_region(void) {
#pragma omp parallel
    burn(1e9);
}

static void long_sleep(void) {
#pragma omp parallel
    rest(1000000);
}

static void many_light_threads(void) {
#pragma omp parallel num_threads(8)
    {
        burn(0.5);
        rest(50);
    }
}

static void serial_phases(void) {
    for (int i = 0; i < 20; i++)
        balanced();
    burn(300);
}

static void serial_input(void) {
    balanced();
    await_input();
}

static void input_in_region(void) {
#pragma omp parallel
#pragma omp single
    await_input();
}

static void input_in_critical(void) {
#pragma omp parallel
#pragma omp critical
    await_input();
}

/* As when another process posts it. */
static void semaphore_in_region(void) {
    sem_t semaphore;
    sem_init(&semaphore, 1, 0);
#pragma omp parallel
#pragma omp single
    sem_wait(&semaphore);
}

static void condition_in_region(void) {
    static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
#pragma omp parallel
    {
        pthread_mutex_lock(&mutexes[0]);
        pthread_cond_timedwait(&condition, &mutexes[0], &(struct timespec){time(NULL) + 3600, 0});
        pthread_mutex_unlock(&mutexes[0]);
    }
}

static void timed_lock(void) {
    pthread_mutex_lock(&mutexes[0]);
#pragma omp parallel
    if (omp_get_thread_num() == 1)
        pthread_mutex_timedlock(&mutexes[0], &(struct timespec){time(NULL) + 3600, 0});
}

/* As when another process holds it. */
static void shared_lock(void) {
    pthread_mutex_t mutex;
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&mutex, &shared);
#pragma omp parallel
    pthread_mutex_lock(&mutex);
}

static void *read_under_mutex(void *unused) {
    pthread_mutex_lock(&mutexes[0]);
    await_input();
    return unused;
}

static void reader_holds_mutex(void) {
    start_thread(read_under_mutex);
    while (pthread_mutex_trylock(&mutexes[0]) == 0) {
        pthread_mutex_unlock(&mutexes[0]);
        rest(10);
    }
#pragma omp parallel
    pthread_mutex_lock(&mutexes[0]);
}

static void brief_locks(void) {
#pragma omp parallel
    {
        rest(20);
#pragma omp critical
        burn(0.05);
    }
}

static void racing_barriers(void) {
#pragma omp parallel
    for (;;) {
#pragma omp barrier
    }
}

static void tasks(void) {
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 40; i++) {
#pragma omp task
        rest(10);
    }
}

static void nested(void) {
    omp_set_max_active_levels(2);
#pragma omp parallel
#pragma omp parallel num_threads(2)
    rest(100);
}

static void changing_teams(void) {
    for (int size = 1; size <= 4; size++) {
#pragma omp parallel num_threads(size)
        rest(40);
    }
}

static void two_roots(void) {
    start_thread(keep_balanced);
    keep_balanced(NULL);
}

static void hidden_helpers(void) {
    static int offloaded;
#pragma omp target nowait map(offloaded)
    offloaded = 1;
#pragma omp taskwait
    keep_balanced(NULL);
}

/* Another thread is to fulfil the event, once its input comes. */
static void detached_task(void) {
    start_thread(await_input_apart);
#pragma omp parallel
#pragma omp single
    {
        omp_event_handle_t event;
#pragma omp task detach(event)
        rest(1);
        (void)event;
    }
}

const struct shape healthy_shapes[] = {
    SHAPE(balanced),
    SHAPE(balanced_busy),
    SHAPE(long_region),
    SHAPE(long_sleep),
    SHAPE(many_light_threads),
    SHAPE(serial_phases),
    SHAPE(serial_input),
    SHAPE(input_in_region),
    SHAPE(input_in_critical),
    SHAPE(semaphore_in_region),
    SHAPE(condition_in_region),
    SHAPE(timed_lock),
    SHAPE(shared_lock),
    SHAPE(reader_holds_mutex),
    SHAPE(brief_locks),
    SHAPE(racing_barriers),
    SHAPE(tasks),
    SHAPE(nested),
    SHAPE(changing_teams),
    SHAPE(two_roots),
    SHAPE(hidden_helpers),
    SHAPE(detached_task),
    {0},
};
