/* Reads and parses the small text files of /proc and of cgroups. */
#ifndef OPENMP_PROCFS_H
#define OPENMP_PROCFS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { PROCFS_LINE = 1024, PROCFS_PAGE = 16384, COMMAND_SIZE = 64 };

/* What a thread sleeps on. */
enum sleep {
    SLEEP_NONE,  /* it runs, or could */
    SLEEP_FUTEX, /* a lock or a barrier, as far as is known */
    SLEEP_EVENT, /* a futex that is not a lock of this process alone, or has a timeout */
    SLEEP_TIMER,
    SLEEP_POLL,
    SLEEP_DISK,    /* uninterruptibly */
    SLEEP_STOPPED, /* by a signal, a debugger or a freezer */
    SLEEP_OTHER,   /* input, mostly */
};

struct procfs_stat {
    char command[COMMAND_SIZE]; /* printable */
    char state;
    bool forked; /* and it has not run a program of its own since */
    pid_t parent;
    uint64_t threads;
    uint64_t cpu_time; /* nanoseconds */
    uint64_t started;  /* nanoseconds after boot */
    uint64_t stack;    /* changes at exec; 0 once the main thread has ended */
    uint64_t cpu;      /* where it last ran */
};

/* Reads as much of a file as fits, as a string. `name` is relative to the open `folder`. */
bool procfs_read(int folder, const char *name, char *text, size_t size);

/* If `kept` is given, the file stays open in it while descriptors are plentiful. It starts as -1,
 * and procfs_close ends it. */
bool procfs_read_kept(int folder, const char *name, int *kept, char *text, size_t size);
bool procfs_read_thread(int process, pid_t tid, const char *name, int *kept, char *text,
                        size_t size);
void procfs_close(int *descriptor);

/* Opens a process's folder. Like a pidfd, it never comes to mean another process. */
int procfs_open_process(int procfs, pid_t pid);

/* A folder entry's name as a process or thread id, else 0. */
pid_t procfs_parse_id(const char *name);

/* Reads up to `count` numbers that blanks separate, and returns how many there were. */
size_t procfs_parse_numbers(const char *text, uint64_t *numbers, size_t count);

/* What follows `key` and blanks on the first line that starts with them, else "". */
const char *procfs_field(const char *text, const char *key);

bool procfs_parse_stat(const char *text, struct procfs_stat *stat);
enum sleep procfs_parse_wchan(const char *text);

#endif
