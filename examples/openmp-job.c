/* A light OpenMP job for the demo: two threads that compute a little and mostly sleep.
 * Build it with `gcc -fopenmp openmp-job.c`. It runs until it is killed. */
#include <stdio.h>
#include <unistd.h>

enum { TERMS = 1000000, PAUSE_MICROSECONDS = 250000 };

/* Leibniz's series, which stands in for a solver's time step. */
static double estimate_pi(void) {
    double sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
    {
#pragma omp for
        for (int term = 0; term < TERMS; term++)
            sum += (term % 2 ? -4.0 : 4.0) / (2 * term + 1);
        usleep(PAUSE_MICROSECONDS);
    }
    return sum;
}

int main(void) {
    printf("pi is about %.5f\n", estimate_pi());
    fflush(stdout);
    for (;;)
        estimate_pi();
}
