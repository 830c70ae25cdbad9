/* Keeps libotf2's error messages off stderr, and remembers the one that matters. */
#include "trace/library.h"

#include <otf2/otf2.h>
#include <stdio.h>

static char first_error[512];
static void (*first_error_hook)(void *data);

static OTF2_ErrorCode remember(void *data, const char *file __attribute__((unused)),
                               uint64_t line __attribute__((unused)),
                               const char *function __attribute__((unused)), OTF2_ErrorCode code,
                               const char *format, va_list arguments) {
    if (code > OTF2_SUCCESS && !first_error[0]) {
        char detail[384];
        vsnprintf(detail, sizeof detail, format ? format : "", arguments);
        snprintf(first_error, sizeof first_error, "%s: %s", OTF2_Error_GetDescription(code),
                 detail);
        if (first_error_hook)
            first_error_hook(data);
    }
    return code;
}

void library_catch_errors(void (*hook)(void *data), void *data) {
    first_error_hook = hook;
    first_error[0] = '\0';
    OTF2_Error_RegisterCallback(remember, data);
}

const char *library_error(void) {
    return first_error[0] ? first_error : NULL;
}
