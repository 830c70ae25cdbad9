/* OpenMP programs, sick and healthy, for the tests: `openmp_shapes SHAPE`.
 * Each repeats its shape until it is killed. SIGUSR1 cures it: it then repeats a healthy one. Most
 * sleep in place of work, so that many can run at once and their timing is their own. */
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static atomic_int cured;
static omp_lock_t locks[2];
static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static int silent[2]; /* a pipe that nobody writes to */

static void rest(unsigned milliseconds) {
    usleep(milliseconds * 1000);
}

static double cpu_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static void burn(double milliseconds) {
    for (double end = cpu_seconds() + milliseconds / 1000; !cured && cpu_seconds() < end;)
        for (volatile int i = 0; i < 2000; i++)
            continue;
}

static const char *setting(const char *name) {
    const char *value = getenv(name);
    if (!value)
        exit(2);
    return value;
}

static void await_input(void) {
    char byte = 0;
    if (read(silent[0], &byte, 1) == 0)
        exit(1);
}

static void start_thread(void *(*run)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, run, NULL);
}

/* Healthy. */

static void balanced(void) {
#pragma omp parallel
    rest(50);
}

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

static void *keep_balanced(void *unused) {
    while (!cured)
        balanced();
    return unused;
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

static void *await_input_apart(void *unused) {
    await_input();
    return unused;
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

/* Deadlocked. */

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

/* Sick in other ways. */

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

/* Of known size. */

/* Passes 1000 regions and 3000 barriers each time that a line of input comes. */
static void counted(void) {
    if (getchar() == EOF)
        exit(0);
    for (int i = 0; i < 1000; i++) {
#pragma omp parallel num_threads(2 + i / 500)
        for (int j = 0; j < 3; j++) {
#pragma omp barrier
        }
    }
    puts("counted");
    fflush(stdout);
}

/* Prints how long a fixed amount of finely divided work takes, each time that a line comes. */
static void timed(void) {
    if (getchar() == EOF)
        exit(0);
    double began = omp_get_wtime();
    for (int i = 0; i < 20000; i++) {
#pragma omp parallel
        for (volatile double sum = 1; sum < 1e4;)
            sum += 1;
    }
    printf("%f\n", omp_get_wtime() - began);
    fflush(stdout);
}

/* Regions of REGION_MICROSECONDS, of which the workers use WORKER_SHARE. After each, the file
 * TRUTH holds the seconds that have passed, and those that the average thread worked. */
static void self_timed(void) {
    double length = strtod(setting("REGION_MICROSECONDS"), NULL) / 1e6;
    double share = strtod(setting("WORKER_SHARE"), NULL);
    double *truth = mmap(NULL, 2 * sizeof *truth, PROT_READ | PROT_WRITE, MAP_SHARED,
                         open(setting("TRUTH"), O_RDWR), 0);
    for (double began = omp_get_wtime();;) {
        double worked = 0;
#pragma omp parallel reduction(+ : worked)
        {
            double start = omp_get_wtime();
            while (worked < length * (omp_get_thread_num() ? share : 1))
                worked = omp_get_wtime() - start;
        }
        truth[0] = omp_get_wtime() - began;
        truth[1] += worked / omp_get_max_threads();
    }
}

/* Of 50 tasks, each of two threads is held up in one. */
static void backlog(void) {
#pragma omp parallel num_threads(2)
#pragma omp master
    for (int i = 0; i < 50; i++) {
#pragma omp task
        await_input();
    }
}

static void taskwait(void) {
    static atomic_int taken;
#pragma omp parallel num_threads(2)
#pragma omp master
    {
#pragma omp task
        {
            taken = 1;
            await_input();
        }
        while (!taken)
            rest(1);
#pragma omp taskwait
    }
}

#define SHAPE(name)                                                                                \
    { #name, name }

static const struct {
    const char *name;
    void (*run)(void);
} shapes[] = {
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
    SHAPE(lock_order),
    SHAPE(lock_at_barrier),
    SHAPE(skipped_barrier),
    SHAPE(mutex_order),
    SHAPE(lock_in_task),
    SHAPE(region_after_fork),
    SHAPE(region_after_fork_and_thread),
    SHAPE(input_after_fork_and_thread),
    SHAPE(lock_order_beside_thread),
    SHAPE(sleeping_straggler),
    SHAPE(imbalanced),
    SHAPE(imbalanced_busy),
    SHAPE(contended),
    SHAPE(long_serial_phase),
    SHAPE(counted),
    SHAPE(timed),
    SHAPE(self_timed),
    SHAPE(backlog),
    SHAPE(taskwait),
};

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
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        if (strcmp(shapes[i].name, name) == 0)
            shapes[i].run();
}

int main(int count, char **words) {
    signal(SIGUSR1, cure);
    signal(SIGUSR2, break_lock);
    omp_init_lock(&locks[0]);
    omp_init_lock(&locks[1]);
    if (count != 2 || pipe(silent) != 0)
        return 2;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        while (strcmp(shapes[i].name, words[1]) == 0)
            (cured ? balanced : shapes[i].run)();
    return 2;
}
