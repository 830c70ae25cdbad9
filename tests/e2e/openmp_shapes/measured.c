/* Shapes whose counts or times are known. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "shapes.h"

static const char *setting(const char *name) {
    const char *value = getenv(name);
    if (!value)
        exit(2);
    return value;
}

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

const struct shape measured_shapes[] = {
    SHAPE(counted), SHAPE(timed), SHAPE(self_timed), SHAPE(backlog), SHAPE(taskwait), {0},
};
