/* Command lines, one word to a line. Regular expressions are libc's, and left out. */
#include <stdlib.h>

#include "common/buffer.h"
#include "common/flags.h"
#include "common/log.h"

static const struct plugin_flag FLAGS[] = {
    {"t", .repeatable = true},
    {"s", PLUGIN_FLAG_SWITCH, .fallback = "true"},
    {"n", PLUGIN_FLAG_NUMBER, .maximum = 9},
    {"d", PLUGIN_FLAG_DURATION, "1s", .minimum = 0.01},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    log_setup("fuzz", NULL, PLUGIN_ERROR + 1);
    struct buffer line = {0};
    buffer_append(&line, data, size);
    char *rest = buffer_text(&line);
    char *words[17] = {0};
    for (size_t i = 0; i < 16 && rest; i++)
        words[i] = strsep(&rest, "\n");
    struct flags *flags = flags_new();
    flags_define(flags, FLAGS, PLUGIN_COUNT(FLAGS));
    if (flags_parse(flags, words, 2) &&
        (flags_nanoseconds(flags, "d") < PLUGIN_SECOND / 100 || flags_number(flags, "n") > 9))
        abort();
    flags_free(flags);
    buffer_free(&line);
    return 0;
}
