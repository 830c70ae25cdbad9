/* Starts hca-exporter-collector. */
#include "collector/launch.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/record.h"
#include "common/clock.h"
#include "common/log.h"

enum { MAX_OUTPUT = 16 << 20, CHUNK = 16384 };

pid_t launch_start(char *const *words, int channel) {
    pid_t parent = getpid();
    pid_t child = fork();
    if (child != 0)
        return child;
    /* Its own group, so that what it forks can be killed with it. Its stdout is ours for --once. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent && setsid() >= 0 &&
        dup2(channel, RECORD_SOCKET) >= 0 && fcntl(RECORD_SOCKET, F_SETFD, 0) == 0 &&
        dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
        execv(words[0], words);
    log_error("cannot run %s: %m", words[0]);
    _exit(EXIT_FAILURE);
}

static bool read_to_end(int descriptor, uint64_t deadline, struct buffer *output) {
    struct pollfd readable = {.fd = descriptor, .events = POLLIN};
    while (output->length < MAX_OUTPUT && poll(&readable, 1, clock_timeout(deadline)) > 0) {
        ssize_t got = read(descriptor, buffer_reserve(output, CHUNK), CHUNK);
        if (got <= 0)
            return got == 0;
        output->length += (size_t)got;
    }
    return false;
}

int launch_and_wait(char *const *words, unsigned seconds, struct buffer *output) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    pid_t child = launch_start(words, ends[1]);
    close(ends[1]);
    int status = -1;
    if (child > 0 && read_to_end(ends[0], clock_now() + seconds * PLUGIN_SECOND, output))
        waitpid(child, &status, 0);
    else if (child > 0)
        kill(child, SIGKILL); /* no wait: it may be stuck in the kernel */
    close(ends[0]);
    return status;
}
