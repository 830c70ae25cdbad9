/* One printable line on stderr for each message. */
#include "common/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"

static const char *const LEVELS[] = {"debug", "info", "warn", "error"};

static struct {
    const char *program, *part;
    enum plugin_level threshold;
} settings = {.threshold = PLUGIN_INFO};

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
    fprintf(stderr, "%s: %s: %s%s%s\n",
            settings.program ? settings.program : program_invocation_short_name, LEVELS[level],
            settings.part ? settings.part : "", settings.part ? ": " : "", printable);
    errno = saved_errno;
}
