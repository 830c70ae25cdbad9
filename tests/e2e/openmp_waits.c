/* waits SHAPE: OpenMP programs whose waits are easily mistaken for something else. */
#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static atomic_int cured;

static void cure(int signal_number) {
    cured = signal_number;
}

static void timed_futex(void) {
    static int word;
#pragma omp parallel
    syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){3600, 0});
}

/* Once cured, it computes, where libgomp cannot show that it does not spin on a lock. */
static void contended_then_busy(void) {
#pragma omp parallel
    {
        while (!cured) {
#pragma omp critical
            usleep(40000);
            usleep(1000);
        }
        while (cured)
            continue;
    }
}

int main(int count, char **words) {
    signal(SIGUSR1, cure);
    if (count == 2 && strcmp(words[1], "timed_futex") == 0)
        timed_futex();
    if (count == 2 && strcmp(words[1], "contended_then_busy") == 0)
        contended_then_busy();
    return 2;
}
