/* Makes bytes from a device, a job or a file safe for a label, a log or a terminal. */
#include "common/text.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unictype.h>
#include <unistr.h>

#include "plugin.h"

enum { ESCAPE_LENGTH = 4 };

/* The length of the printable character at `at`, or 0. */
static size_t printable_length(const uint8_t *at) {
    if (*at < 0x80)
        return *at >= ' ' && *at != 0x7f;
    ucs4_t character = 0;
    int length = u8_strmbtouc(&character, at);
    uint32_t unprintable =
        UC_CATEGORY_MASK_Cc | UC_CATEGORY_MASK_Cf | UC_CATEGORY_MASK_Zl | UC_CATEGORY_MASK_Zp;
    return length > 0 && !uc_is_general_category_withtable(character, unprintable) ? (size_t)length
                                                                                   : 0;
}

size_t text_printable(char *out, size_t size, const char *bytes) {
    size_t used = 0;
    for (const uint8_t *at = (const uint8_t *)bytes; *at;) {
        size_t length = printable_length(at);
        if (used + (length ? length : ESCAPE_LENGTH) >= size)
            break;
        if (length == 0)
            used += (size_t)snprintf(out + used, size - used, "\\x%02x", *at++);
        while (length-- > 0)
            out[used++] = (char)*at++;
    }
    out[used] = '\0';
    return used;
}

struct text_room text_number(double number) {
    struct text_room digits, room = {""};
    snprintf(digits.text, sizeof digits.text, "%.15g", number);
    size_t whole = strspn(digits.text, "0123456789"), length = 0;
    for (size_t i = 0; digits.text[i]; i++) {
        if (i > 0 && i < whole && (whole - i) % 3 == 0)
            room.text[length++] = ',';
        room.text[length++] = digits.text[i];
    }
    return room;
}

struct text_room text_state(const char *states, double number) {
    const char *name = states;
    for (unsigned skipped = 0; name && skipped != number; skipped++)
        name = strchr(name, ',') ? strchr(name, ',') + 1 : NULL;
    struct text_room room = text_number(number);
    if (name && strcspn(name, ",") > 0)
        snprintf(room.text, sizeof room.text, "%.*s", (int)strcspn(name, ","), name);
    return room;
}

struct text_room text_duration(uint64_t nanoseconds) {
    static const struct {
        unsigned seconds;
        const char *name;
    } UNITS[] = {{86400, "d"}, {3600, "h"}, {60, "min"}, {1, "s"}};
    uint64_t seconds =
        nanoseconds < PLUGIN_SECOND ? 1 : (nanoseconds / (PLUGIN_SECOND / 2) + 1) / 2;
    size_t unit = 0;
    while (seconds < UNITS[unit].seconds)
        unit++;
    unsigned whole = (unsigned)(seconds / UNITS[unit].seconds);
    unsigned rest = (unsigned)(seconds % UNITS[unit].seconds);
    struct text_room room;
    if (rest && rest >= UNITS[unit + 1].seconds)
        snprintf(room.text, sizeof room.text, "%u %s %u %s", whole, UNITS[unit].name,
                 rest / UNITS[unit + 1].seconds, UNITS[unit + 1].name);
    else
        snprintf(room.text, sizeof room.text, "%u %s", whole, UNITS[unit].name);
    return room;
}

struct text_room text_time(double unix_seconds) {
    struct text_room room = {"?"};
    struct tm parts;
    if (unix_seconds >= 0 && unix_seconds < 1e11 &&
        localtime_r(&(time_t){(time_t)unix_seconds}, &parts))
        strftime(room.text, sizeof room.text, "%F %T", &parts);
    return room;
}

size_t text_byte_order_mark(const char *text) {
    static const char MARK[] = "\xef\xbb\xbf";
    return strncmp(text, MARK, strlen(MARK)) == 0 ? strlen(MARK) : 0;
}

uint32_t text_hash(const char *bytes, size_t length) {
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)bytes[i]) * 16777619U;
    return hash;
}
