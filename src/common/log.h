/* One printable line on stderr for each message. Plugins log through their host instead. */
#ifndef COMMON_LOG_H
#define COMMON_LOG_H

#include "plugin.h"

/* Call before starting threads. `part` names the speaker after the program, or is NULL. */
void log_setup(const char *program, const char *part, enum plugin_level threshold);

/* From now on a line that stderr cannot take at once is dropped, and the next one says so. */
void log_never_wait(void);

/* Reads debug, info, warn or error. */
bool log_parse_level(const char *name, enum plugin_level *level);

void log_line(enum plugin_level level, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For the end of a command: flushes stdout, and logs "cannot write WHAT" if any of it was lost. */
bool log_flush_stdout(const char *what);

#define log_debug(...) log_line(PLUGIN_DEBUG, __VA_ARGS__)
#define log_info(...) log_line(PLUGIN_INFO, __VA_ARGS__)
#define log_warn(...) log_line(PLUGIN_WARN, __VA_ARGS__)
#define log_error(...) log_line(PLUGIN_ERROR, __VA_ARGS__)

#endif
