/* What the small commands of hcactl share. */
#include "hcactl/command.h"

#include <stdlib.h>

#include "common/log.h"
#include "common/text.h"

static const struct plugin_flag FLAGS[] = {
    {"json", PLUGIN_FLAG_SWITCH, .help = "Print JSON."},
    {"help", PLUGIN_FLAG_SWITCH, .help = "Show this help."},
};

static int print_help(const struct command *command, const struct flags *flags) {
    printf("%s\n\nFlags:\n", command->usage);
    flags_print_help(flags, stdout);
    return EXIT_SUCCESS;
}

int command_main(const struct command *command, char **words) {
    log_setup("hcactl", NULL, PLUGIN_INFO);
    struct flags *flags = flags_new();
    flags_define(flags, command->flags, command->flag_count);
    if (command->define_more)
        command->define_more(flags);
    flags_define(flags, FLAGS, PLUGIN_COUNT(FLAGS));
    int status = COMMAND_TROUBLE;
    if (flags_parse(flags, words + 1, command->max_operands))
        status = flags_on(flags, "help") ? print_help(command, flags) : command->run(flags);
    flags_free(flags);
    return log_flush_stdout("the output") ? status : COMMAND_TROUBLE;
}

void command_print_json(const json_t *value) {
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
}

void command_print_text(const char *text) {
    char printable[4096];
    text_printable(printable, sizeof printable, text);
    fputs(printable, stdout);
}
