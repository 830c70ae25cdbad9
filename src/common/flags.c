/* Command lines in the style of Prometheus exporters. getopt_long() does not serve: it accepts
 * abbreviations, which a later flag would break. */
#include "common/flags.h"

#include <ctype.h>
#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/memory.h"

struct setting {
    const struct plugin_flag *flag; /* NULL for an operand */
    const char *value;
};

struct flags {
    struct setting *defined, *given;
    size_t defined_count, defined_capacity, given_count, given_capacity;
};

static const struct {
    const char *placeholder, *expected;
} TYPES[] = {
    [PLUGIN_FLAG_TEXT] = {"TEXT", ""},
    [PLUGIN_FLAG_SWITCH] = {"", "true or false"},
    [PLUGIN_FLAG_NUMBER] = {"NUMBER", "a number that is not negative"},
    [PLUGIN_FLAG_DURATION] = {"DURATION", "a duration such as 250ms, 5s or 1m, of a year at most"},
    [PLUGIN_FLAG_REGEX] = {"REGEX", ""},
};

struct flags *flags_new(void) {
    return memory_new(1, sizeof(struct flags));
}

void flags_free(struct flags *flags) {
    free(flags->defined);
    free(flags->given);
    free(flags);
}

void flags_define(struct flags *flags, const struct plugin_flag *definitions, size_t count) {
    flags->defined = memory_grow(flags->defined, &flags->defined_capacity,
                                 flags->defined_count + count, sizeof *flags->defined);
    for (size_t i = 0; i < count; i++)
        flags->defined[flags->defined_count++] = (struct setting){.flag = &definitions[i]};
}

static const struct plugin_flag *find(const struct flags *flags, const char *name, size_t length) {
    for (size_t i = 0; i < flags->defined_count; i++) {
        const struct plugin_flag *flag = flags->defined[i].flag;
        if (strlen(flag->name) == length && memcmp(flag->name, name, length) == 0)
            return flag;
    }
    return NULL;
}

const struct plugin_flag *flags_definition(const struct flags *flags, const char *name) {
    return find(flags, name, strlen(name));
}

static const char *given(const struct flags *flags, const struct plugin_flag *flag, size_t index) {
    for (size_t i = 0; i < flags->given_count; i++)
        if (flags->given[i].flag == flag && index-- == 0)
            return flags->given[i].value;
    return NULL;
}

double flags_parse_duration(const char *text) {
    static const struct {
        const char *suffix;
        double seconds;
    } UNITS[] = {{"ms", 1e-3}, {"us", 1e-6}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
    if (strcmp(text, "0") == 0)
        return 0;
    double seconds = 0;
    do {
        char *end = NULL;
        double count = strtod(text, &end);
        size_t unit = 0;
        while (unit < PLUGIN_COUNT(UNITS) &&
               strncmp(end, UNITS[unit].suffix, strlen(UNITS[unit].suffix)) != 0)
            unit++;
        if (end == text || end != text + strspn(text, "0123456789.") || unit == PLUGIN_COUNT(UNITS))
            return NAN;
        seconds += count * UNITS[unit].seconds;
        text = end + strlen(UNITS[unit].suffix);
    } while (*text);
    return seconds <= FLAGS_LONGEST_SECONDS ? seconds : NAN;
}

static double to_number(const struct plugin_flag *flag, const char *value) {
    if (flag->type == PLUGIN_FLAG_DURATION)
        return flags_parse_duration(value);
    if (flag->type == PLUGIN_FLAG_SWITCH)
        return strcmp(value, "true") == 0 ? 1 : strcmp(value, "false") == 0 ? 0 : NAN;
    char *end = NULL;
    double number = strtod(value, &end);
    return end != value && *end == '\0' && number >= 0 && isfinite(number) ? number : NAN;
}

static bool check_regex(const struct plugin_flag *flag, const char *value) {
    regex_t regex;
    int error = regcomp(&regex, value, REG_EXTENDED | REG_NOSUB);
    if (error) {
        char reason[128];
        regerror(error, &regex, reason, sizeof reason);
        log_error("--%s=%s: %s", flag->name, value, reason);
        return false;
    }
    regfree(&regex);
    return true;
}

static bool check(const struct plugin_flag *flag, const char *value) {
    if (flag->type == PLUGIN_FLAG_TEXT)
        return true;
    if (flag->type == PLUGIN_FLAG_REGEX)
        return check_regex(flag, value);
    double number = to_number(flag, value);
    const char *unit = flag->type == PLUGIN_FLAG_DURATION ? "s" : "";
    if (isnan(number))
        log_error("--%s=%s: expected %s", flag->name, value, TYPES[flag->type].expected);
    else if (number < flag->minimum)
        log_error("--%s=%s: the least is %.10g%s", flag->name, value, flag->minimum, unit);
    else if (flag->maximum > 0 && number > flag->maximum)
        log_error("--%s=%s: the most is %.10g%s", flag->name, value, flag->maximum, unit);
    else
        return true;
    return false;
}

/* As with other exporters, giving a flag twice is an error unless it is repeatable. */
static bool add(struct flags *flags, const struct plugin_flag *flag, const char *value) {
    if (flag && !flag->repeatable && given(flags, flag, 0)) {
        log_error("--%s is given twice", flag->name);
        return false;
    }
    flags->given = memory_grow(flags->given, &flags->given_capacity, flags->given_count + 1,
                               sizeof *flags->given);
    flags->given[flags->given_count++] = (struct setting){flag, value};
    return !flag || check(flag, value);
}

/* Takes the flag at `*cursor`, and moves to its value if that is the next word. */
static bool parse_flag(struct flags *flags, char *const **cursor) {
    const char *word = strcmp(**cursor, "-h") == 0 ? "--help" : **cursor;
    size_t length = strcspn(word, "=");
    const struct plugin_flag *flag = word[1] == '-' ? find(flags, word + 2, length - 2) : NULL;
    if (!flag && strncmp(word, "--no-", 5) == 0) {
        flag = flags_definition(flags, word + 5);
        if (flag && flag->type == PLUGIN_FLAG_SWITCH)
            return add(flags, flag, "false");
        flag = NULL;
    }
    if (!flag) {
        log_error("unknown flag %.*s; see --help", (int)length, word);
        return false;
    }
    if (word[length] == '=')
        return add(flags, flag, word + length + 1);
    if (flag->type == PLUGIN_FLAG_SWITCH)
        return add(flags, flag, "true");
    const char *next = (*cursor)[1];
    if (!next || strncmp(next, "--", 2) == 0) {
        log_error("--%s needs a value", flag->name);
        return false;
    }
    ++*cursor;
    return add(flags, flag, next);
}

bool flags_parse(struct flags *flags, char *const *words, size_t max_operands) {
    for (bool flags_ended = false; *words; words++) {
        if (!flags_ended && strcmp(*words, "--") == 0) {
            flags_ended = true;
        } else if (!flags_ended && (*words)[0] == '-' && (*words)[1]) {
            if (!parse_flag(flags, &words))
                return false;
        } else if (max_operands-- > 0) {
            add(flags, NULL, *words);
        } else {
            log_error("unexpected argument '%s'; see --help", *words);
            return false;
        }
    }
    return true;
}

const char *flags_text(const struct flags *flags, const char *name, size_t index) {
    const struct plugin_flag *flag = flags_definition(flags, name);
    if (!flag)
        return NULL;
    const char *value = given(flags, flag, index);
    return value || index > 0 ? value : flag->fallback;
}

double flags_number(const struct flags *flags, const char *name) {
    const struct plugin_flag *flag = flags_definition(flags, name);
    const char *value = flags_text(flags, name, 0);
    if (!flag || !value)
        return flag && flag->type == PLUGIN_FLAG_SWITCH ? 0 : NAN;
    return to_number(flag, value);
}

uint64_t flags_nanoseconds(const struct flags *flags, const char *name) {
    double seconds = flags_number(flags, name);
    return isnan(seconds) ? 0 : (uint64_t)llround(seconds * 1e9);
}

bool flags_on(const struct flags *flags, const char *name) {
    return flags_number(flags, name) == 1;
}

bool flags_given(const struct flags *flags, const char *name) {
    const struct plugin_flag *flag = flags_definition(flags, name);
    return flag && given(flags, flag, 0);
}

const char *flags_operand(const struct flags *flags, size_t index) {
    return given(flags, NULL, index);
}

void flags_print_help(const struct flags *flags, FILE *out) {
    for (size_t i = 0; i < flags->defined_count; i++) {
        const struct plugin_flag *flag = flags->defined[i].flag;
        if (flag->type == PLUGIN_FLAG_SWITCH)
            fprintf(out, "  --%s%s\n", flag->fallback ? "[no-]" : "", flag->name);
        else
            fprintf(out, "  --%s=%s\n", flag->name,
                    flag->placeholder ? flag->placeholder : TYPES[flag->type].placeholder);
        fprintf(out, "        %s", flag->help ? flag->help : "");
        if (flag->repeatable)
            fputs(" Repeatable.", out);
        if (flag->fallback)
            fprintf(out, " Default: %s", flag->fallback);
        fputc('\n', out);
    }
}
