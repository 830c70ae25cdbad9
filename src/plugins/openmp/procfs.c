/* Reads and parses the small text files of /proc and of cgroups. */
#include "plugins/openmp/procfs.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"
#include "plugin.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_UTIME = 14,
    STAT_THREADS = 20,
    STAT_STARTED = 22,
    STAT_STACK = 28,
    STAT_CPU = 39
};

enum { PF_FORKNOEXEC = 0x40 };

/* Parts of the names of kernel functions, which differ between versions. A sleep that is resumed
 * after a stop has no function of its own, and shows the entry of all system calls. */
static const struct {
    const char *part;
    enum sleep sleep;
} wait_channels[] = {
    {"futex", SLEEP_FUTEX},         {"nanosleep", SLEEP_TIMER},     {"pause", SLEEP_TIMER},
    {"sigsuspend", SLEEP_TIMER},    {"poll", SLEEP_POLL},           {"select", SLEEP_POLL},
    {"ptrace_stop", SLEEP_STOPPED}, {"signal_stop", SLEEP_STOPPED}, {"freezer", SLEEP_STOPPED},
    {"get_signal", SLEEP_STOPPED},  {"_syscall", SLEEP_TIMER},      {"_sys_call", SLEEP_TIMER},
};

static bool read_open(int descriptor, char *text, size_t size) {
    ssize_t length = descriptor < 0 ? -1 : pread(descriptor, text, size - 1, 0);
    text[length < 0 ? 0 : length] = '\0';
    return length >= 0;
}

bool procfs_read_kept(int folder, const char *name, int *kept, char *text, size_t size) {
    if (kept && *kept >= 0)
        return read_open(*kept, text, size);
    int descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC);
    bool was_read = read_open(descriptor, text, size);
    /* A new descriptor is the lowest free one, so its number tells how many are in use. */
    if (kept && descriptor < getdtablesize() / 2)
        *kept = descriptor;
    else
        procfs_close(&descriptor);
    return was_read;
}

bool procfs_read(int folder, const char *name, char *text, size_t size) {
    return procfs_read_kept(folder, name, NULL, text, size);
}

bool procfs_read_thread(int process, pid_t tid, const char *name, int *kept, char *text,
                        size_t size) {
    char path[64] = "";
    if (!kept || *kept < 0)
        snprintf(path, sizeof path, "task/%d/%s", tid, name);
    return procfs_read_kept(process, path, kept, text, size);
}

void procfs_close(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

int procfs_open_process(int procfs, pid_t pid) {
    char name[16];
    snprintf(name, sizeof name, "%d", pid);
    return openat(procfs, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

pid_t procfs_parse_id(const char *name) {
    char *end = NULL;
    long id = strtol(name, &end, 10);
    return *end == '\0' && id > 0 && id <= INT_MAX ? (pid_t)id : 0;
}

size_t procfs_parse_numbers(const char *text, uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        text += strspn(text, " \t");
        if (!isdigit((unsigned char)*text))
            return i;
        char *end = NULL;
        numbers[i] = strtoull(text, &end, 10);
        text = end;
    }
    return count;
}

const char *procfs_field(const char *text, const char *key) {
    size_t length = strlen(key);
    while (*text) {
        if (strncmp(text, key, length) == 0 && isblank((unsigned char)text[length]))
            return text + length + strspn(text + length, " \t");
        text += strcspn(text, "\n");
        text += *text != '\0';
    }
    return "";
}

static uint64_t ticks_to_nanoseconds(uint64_t ticks) {
    return ticks * (PLUGIN_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

bool procfs_parse_stat(const char *text, struct procfs_stat *stat) {
    /* The command may hold anything, so it ends at the last parenthesis. */
    const char *opening = strchr(text, '(');
    const char *closing = strrchr(text, ')');
    if (!opening || !closing || closing < opening || closing[1] != ' ' || !closing[2])
        return false;
    uint64_t fields[STAT_CPU + 1] = {0};
    const char *at = closing + 2;
    for (size_t field = STAT_STATE + 1; field <= STAT_CPU && at; field++) {
        at = strchr(at, ' ');
        if (!at && field <= STAT_STACK)
            return false;
        fields[field] = at ? strtoull(++at, NULL, 10) : 0;
    }
    *stat = (struct procfs_stat){
        .state = closing[2],
        .forked = fields[STAT_FLAGS] & PF_FORKNOEXEC,
        .parent = (pid_t)(fields[STAT_PARENT] & INT_MAX),
        .threads = fields[STAT_THREADS],
        .cpu_time = ticks_to_nanoseconds(fields[STAT_UTIME] + fields[STAT_UTIME + 1]),
        .started = ticks_to_nanoseconds(fields[STAT_STARTED]),
        .stack = fields[STAT_STACK],
        .cpu = fields[STAT_CPU],
    };
    char command[16];
    snprintf(command, sizeof command, "%.*s", (int)(closing - opening - 1), opening + 1);
    text_printable(stat->command, sizeof stat->command, command);
    return true;
}

enum sleep procfs_parse_wchan(const char *text) {
    for (size_t i = 0; i < PLUGIN_COUNT(wait_channels); i++)
        if (strstr(text, wait_channels[i].part))
            return wait_channels[i].sleep;
    return isalpha((unsigned char)*text) || *text == '_' ? SLEEP_OTHER : SLEEP_NONE;
}
