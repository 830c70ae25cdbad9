/* OpenMP programs that are hard to read, for the tests: `openmp_hostile SHAPE`.
 * Most run regions until SIGUSR1, then spoil their runtime's variables and sleep. */
#include <fcntl.h>
#include <link.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096 };

static volatile sig_atomic_t signalled;
static uintptr_t data_start, data_end; /* libomp's last writable segment, in whole pages */

static void note_signal(int number) {
    signalled = number;
}

static int find_data(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    for (int i = 0; strstr(library->dlpi_name, "libomp") && i < library->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W) {
            data_start = (library->dlpi_addr + segment->p_vaddr + segment->p_filesz) / PAGE * PAGE;
            data_end = (library->dlpi_addr + segment->p_vaddr + segment->p_memsz) / PAGE * PAGE;
        }
    }
    return 0;
}

static void *run_region(void *unused) {
#pragma omp parallel
    usleep(2000);
    return unused;
}

static void run_until_signal(void) {
    for (signalled = 0; !signalled;)
        run_region(NULL);
    usleep(500000); /* for the workers to fall asleep */
    dl_iterate_phdr(find_data, NULL);
}

/* Every pointer leads to itself. */
static void cyclic(void) {
    run_until_signal();
    for (uintptr_t at = data_start; at < data_end; at += sizeof at)
        *(uintptr_t *)at = at / 64 * 64;
}

static void corrupt(void) {
    run_until_signal();
    for (uintptr_t at = data_start; at < data_end; at += sizeof at)
        *(long *)at = random() << 16;
}

/* Pages that never arrive, as on a dead network file system. */
static void stalling(void) {
    run_until_signal();
    int faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC);
    struct uffdio_api api = {.api = UFFD_API};
    struct uffdio_register pages = {.range = {data_start, data_end - data_start},
                                    .mode = UFFDIO_REGISTER_MODE_MISSING};
    if (ioctl(faults, UFFDIO_API, &api) != 0 ||
        mmap((void *)data_start, data_end - data_start, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED ||
        ioctl(faults, UFFDIO_REGISTER, &pages) != 0)
        perror("no userfaultfd");
}

/* Roots, teams and forked children come and go all the time. */
static void churning(void) {
    for (;;) {
        pthread_t root;
        run_region(NULL);
        pthread_create(&root, NULL, run_region, NULL);
        pthread_join(root, NULL);
        if (fork() == 0) {
            usleep(20000);
            _exit(0);
        }
        wait(NULL);
    }
}

/* Runs itself again, as programs do that must set a variable before the runtime loads. */
static void executing(void) {
    for (volatile long i = 0; i < 300000000; i++)
        continue;
    run_until_signal();
    execl("/proc/self/exe", "exe", "corrupt", NULL);
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {{"cyclic", cyclic},
                  {"corrupt", corrupt},
                  {"stalling", stalling},
                  {"churning", churning},
                  {"executing", executing}};
    signal(SIGUSR1, note_signal);
    if (getenv("NAME"))
        prctl(PR_SET_NAME, getenv("NAME"));
    for (size_t i = 0; count == 2 && i < sizeof shapes / sizeof *shapes; i++)
        if (strcmp(shapes[i].name, words[1]) == 0)
            shapes[i].run();
    fputs("spoiled\n", stderr);
    for (;;)
        pause();
}
