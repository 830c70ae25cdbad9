/* One printable line on stderr for each message. */
#include "common/log.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"

static const char *const LEVELS[] = {"debug", "info", "warn", "error"};

static struct {
    const char *program, *part;
    enum plugin_level threshold;
    bool never_wait;
} settings = {.threshold = PLUGIN_INFO};

static _Atomic unsigned long dropped;

void log_never_wait(void) {
    settings.never_wait = true;
}

void log_setup(const char *program, const char *part, enum plugin_level threshold) {
    settings.program = program;
    settings.part = part;
    settings.threshold = threshold;
}

bool log_parse_level(const char *name, enum plugin_level *level) {
    for (size_t i = 0; i < PLUGIN_COUNT(LEVELS); i++) {
        if (strcmp(name, LEVELS[i]) == 0) {
            *level = (enum plugin_level)i;
            return true;
        }
    }
    return false;
}

/* O_NONBLOCK is no way to do this: whoever started us shares that flag. */
static bool would_wait(void) {
    return settings.never_wait &&
           poll(&(struct pollfd){STDERR_FILENO, .events = POLLOUT}, 1, 0) == 0;
}

static void print_line(enum plugin_level level, const char *text) {
    if (would_wait()) {
        dropped++;
        return;
    }
    char gap[80] = "";
    unsigned long count = dropped;
    if (count) {
        dropped -= count;
        snprintf(gap, sizeof gap, " (stderr was full; lines dropped before this one: %lu)", count);
    }
    fprintf(stderr, "%s: %s: %s%s%s%s\n",
            settings.program ? settings.program : program_invocation_short_name, LEVELS[level],
            settings.part ? settings.part : "", settings.part ? ": " : "", text, gap);
}

void log_line(enum plugin_level level, const char *format, ...) {
    if (level < settings.threshold || level > PLUGIN_ERROR)
        return;
    int saved_errno = errno;
    char raw[1024];
    char printable[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    text_printable(printable, sizeof printable, raw);
    print_line(level, printable);
    errno = saved_errno;
}

bool log_flush_stdout(const char *what) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    log_error("cannot write %s: %m", what);
    return false;
}
