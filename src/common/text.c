/* Makes bytes from a device, a job or a file safe for a label, a log or a terminal. */
#include "common/text.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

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

uint32_t text_hash(const char *bytes, size_t length) {
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)bytes[i]) * 16777619U;
    return hash;
}
