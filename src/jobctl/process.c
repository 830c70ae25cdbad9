/* What /proc says of the processes whose stacks are wanted. */
#include "jobctl/process.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "common/text.h"
#include "job/job.h"
#include "plugin.h"

enum { READ_SIZE = 4096 };

static const struct {
    const char *start;
    enum library library;
} LIBRARIES[] = {
    {"libc.", LIBRARY_C},        {"libc-", LIBRARY_C},         {"libpthread", LIBRARY_C},
    {"[vdso]", LIBRARY_C},       {"libgomp", LIBRARY_OPENMP},  {"libomp.", LIBRARY_OPENMP},
    {"libomp-", LIBRARY_OPENMP}, {"libiomp5", LIBRARY_OPENMP}, {"libmpi", LIBRARY_MPI},
};

/* The innermost launcher's comes first: mpirun's ranks also inherit their batch step's. */
static const char *const RANK_VARIABLES[] = {
    "RANK=", "OMPI_COMM_WORLD_RANK=", "PMI_RANK=", "PMIX_RANK=", "SLURM_PROCID="};

enum library process_library(const char *path) {
    const char *name = basename(path);
    for (size_t i = 0; i < PLUGIN_COUNT(LIBRARIES); i++)
        if (strncmp(name, LIBRARIES[i].start, strlen(LIBRARIES[i].start)) == 0)
            return LIBRARIES[i].library;
    return LIBRARY_OTHER;
}

char *process_read(pid_t pid, const char *name, size_t *size) {
    char *path = memory_format("/proc/%d/%s", pid, name);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    struct buffer text = {0};
    for (ssize_t got; descriptor >= 0 &&
                      (got = read(descriptor, buffer_reserve(&text, READ_SIZE), READ_SIZE)) > 0;)
        text.length += (size_t)got;
    if (descriptor >= 0)
        close(descriptor);
    if (size)
        *size = text.length;
    buffer_append(&text, "", 1);
    return text.data;
}

char process_thread_state(pid_t pid, pid_t tid) {
    char *name = memory_format("task/%d/stat", tid), *text = process_read(pid, name, NULL);
    const char *end = strrchr(text, ')');
    char state = '\0';
    if (end && end[1])
        state = end[2];
    free(text);
    free(name);
    return state;
}

json_t *process_text(const char *bytes) {
    char text[PATH_MAX];
    text_printable(text, sizeof text, bytes);
    return json_string(text);
}

static json_t *find_rank(const char *environment, size_t size) {
    for (size_t i = 0; i < PLUGIN_COUNT(RANK_VARIABLES); i++) {
        size_t length = strlen(RANK_VARIABLES[i]);
        for (const char *at = environment; at < environment + size; at += strlen(at) + 1)
            if (strncmp(at, RANK_VARIABLES[i], length) == 0 && isdigit((unsigned char)at[length]))
                return json_integer(strtol(at + length, NULL, 10) & INT_MAX);
    }
    return NULL;
}

static char *read_command(pid_t pid) {
    size_t size = 0;
    char *command = process_read(pid, "comm", &size);
    if (size)
        command[size - 1] = '\0';
    return command;
}

json_t *process_describe(pid_t pid) {
    size_t size = 0;
    char *command = read_command(pid), *environment = process_read(pid, "environ", &size);
    json_t *process = json_pack("{si so so*}", "pid", pid, "command", process_text(command), "rank",
                                find_rank(environment, size));
    free(environment);
    free(command);
    return process;
}

static bool works_for(pid_t pid, const char *id) {
    char *cgroups = process_read(pid, "cgroup", NULL), *command = read_command(pid);
    struct job job = job_of_process(cgroups);
    bool found = strcmp(job.id, id) == 0 && !job_is_helper(&job, command);
    free(command);
    free(cgroups);
    return found;
}

static bool is_parallel(pid_t pid) {
    char *maps = process_read(pid, "maps", NULL);
    bool found = false;
    for (char *rest = maps; rest && !found;)
        found = process_library(strsep(&rest, "\n")) >= LIBRARY_OPENMP;
    free(maps);
    return found;
}

json_t *process_list_job(const char *id, bool all, size_t *left_out) {
    json_t *every = json_array(), *parallel = json_array();
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid <= 0 || pid == getpid() || !works_for(pid, id))
            continue;
        json_t *process = process_describe(pid);
        if (!all && is_parallel(pid))
            json_array_append(parallel, process);
        json_array_append_new(every, process);
    }
    if (folder)
        closedir(folder);
    json_t *chosen = json_incref(json_array_size(parallel) ? parallel : every);
    *left_out = json_array_size(every) - json_array_size(chosen);
    json_decref(parallel);
    json_decref(every);
    return chosen;
}
