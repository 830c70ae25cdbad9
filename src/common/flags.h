/* Command lines in the style of Prometheus exporters, read against a table of flags. */
#ifndef COMMON_FLAGS_H
#define COMMON_FLAGS_H

#include <stdio.h>

#include "plugin.h"

struct flags;

struct flags *flags_new(void);
void flags_free(struct flags *flags);

/* The definitions must outlive `flags`. */
void flags_define(struct flags *flags, const struct plugin_flag *definitions, size_t count);
const struct plugin_flag *flags_definition(const struct flags *flags, const char *name);

/* Reads --name=value, --name value, --name, --no-name, -h for --help, and at most `max_operands`
 * other words. `words` excludes the program's name. Logs one line and fails on a bad word. */
bool flags_parse(struct flags *flags, char *const *words, size_t max_operands);

/* The value or the fallback, else NULL. `index` counts through a repeatable flag. */
const char *flags_text(const struct flags *flags, const char *name, size_t index);
/* A number, a duration in seconds, or a switch as 0 or 1. NaN if the flag has no value. */
double flags_number(const struct flags *flags, const char *name);
uint64_t flags_nanoseconds(const struct flags *flags, const char *name);
bool flags_on(const struct flags *flags, const char *name);
bool flags_given(const struct flags *flags, const char *name);
const char *flags_operand(const struct flags *flags, size_t index);

void flags_print_help(const struct flags *flags, FILE *out);

#define FLAGS_LONGEST_SECONDS (366 * 86400.0)

/* Reads 250ms, 5s, 1.5m, 1h30m, 2d or 0, up to FLAGS_LONGEST_SECONDS. Anything else is NaN. */
double flags_parse_duration(const char *text);

#endif
