/* `hcactl trace`, a program of its own so that hcactl does not need libotf2. */
#include <errno.h>
#include <string.h>

#include "common/log.h"
#include "trace/command.h"

static const struct command *const COMMANDS[] = {&COMMAND_SUMMARY, &COMMAND_EXPORT};

static const struct plugin_flag HELP = {
    .name = "help", .type = PLUGIN_FLAG_SWITCH, .help = "Show this help."};

static void print_commands(FILE *out) {
    fputs("Usage: hcactl trace COMMAND [FLAGS]\n\nReads and writes OTF2 traces.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < PLUGIN_COUNT(COMMANDS); i++)
        fprintf(out, "  %s %s\n        %s\n", COMMANDS[i]->name, COMMANDS[i]->operand,
                COMMANDS[i]->purpose);
    fputs("\nEach command takes --help.\n", out);
}

static int run_parsed(const struct command *command, const struct flags *flags) {
    const char *operand = flags_operand(flags, 0);
    if (flags_on(flags, "help")) {
        printf("Usage: hcactl trace %s [FLAGS] %s\n\n%s\n%s\n\nFlags:\n", command->name,
               command->operand, command->purpose, command->details);
        flags_print_help(flags, stdout);
        return 0;
    }
    if (operand && *operand)
        return command->run(flags, operand);
    log_error("trace %s needs %s; see --help", command->name, command->operand);
    return COMMAND_TROUBLE;
}

static int run(const struct command *command, char *const *words) {
    struct flags *flags = flags_new();
    command->define(flags);
    flags_define(flags, &HELP, 1);
    int status = flags_parse(flags, words, 1) ? run_parsed(command, flags) : COMMAND_TROUBLE;
    flags_free(flags);
    return log_flush_stdout("the output") ? status : COMMAND_TROUBLE;
}

int main(int count, char **words) {
    log_setup("hcactl", NULL, PLUGIN_INFO);
    if (count < 2) {
        print_commands(stderr);
        return COMMAND_TROUBLE;
    }
    if (strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0) {
        print_commands(stdout);
        return 0;
    }
    for (size_t i = 0; i < PLUGIN_COUNT(COMMANDS); i++)
        if (strcmp(words[1], COMMANDS[i]->name) == 0)
            return run(COMMANDS[i], words + 2);
    log_error("unknown command 'trace %s'; see hcactl trace --help", words[1]);
    return COMMAND_TROUBLE;
}
