/* Reads the texts that sysfs gives. */
#include "plugins/hca/parse.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void parse_trim(char *text) {
    size_t end = strlen(text), start = 0;
    while (end > 0 && isspace((unsigned char)text[end - 1]))
        end--;
    text[end] = '\0';
    while (isspace((unsigned char)text[start]))
        start++;
    if (start)
        memmove(text, text + start, end - start + 1);
}

bool parse_count(const char *text, uint64_t *count) {
    uint64_t number = 0;
    const char *next = text;
    for (; *next >= '0' && *next <= '9'; next++)
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *next - '0', &number))
            return false;
    *count = number;
    return next != text && !*next;
}

double parse_leading_number(const char *text) {
    char *end = NULL;
    double number = strtod(text, &end);
    bool whole = end != text && (!*end || *end == ':' || *end == ' ');
    return whole && isfinite(number) ? number : NAN;
}

struct rate parse_rate(const char *text) {
    struct rate rate = {.gigabits = parse_leading_number(text)};
    const char *detail = strchr(text, '(');
    if (!(rate.gigabits >= 0) || !strcasestr(text, " Gb/s"))
        return (struct rate){.gigabits = NAN};
    /* Old kernels name no speed for SDR. */
    if (rate.gigabits > 0 && detail &&
        sscanf(detail, "(%7[0-9X] %7[A-Z0-9]", rate.width, rate.speed) == 1)
        memcpy(rate.speed, "SDR", sizeof "SDR");
    return rate;
}

uint64_t parse_guid(const char *text) {
    uint64_t guid = 0;
    for (unsigned groups = 1; strspn(text, "0123456789abcdefABCDEF") == 4; groups++, text += 5) {
        guid = guid << 16 | strtoul(text, NULL, 16);
        if (text[4] != ':')
            return !text[4] && (groups == 4 || groups == 8) ? guid : 0;
    }
    return 0;
}
