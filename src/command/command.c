/* Runs a program of hcactl that has commands of its own, such as `hcactl trace summary`. */
#include "command/command.h"

#include <errno.h>
#include <string.h>

#include "common/log.h"

static const struct plugin_flag HELP = {
    .name = "help", .type = PLUGIN_FLAG_SWITCH, .help = "Show this help."};

static void end_with_operand(const struct command *command, FILE *out) {
    fprintf(out, "%s%s\n", command->operand ? " " : "", command->operand ? command->operand : "");
}

static void print_commands(const struct command_group *group, FILE *out) {
    fprintf(out, "Usage: hcactl %s COMMAND [FLAGS]\n\n%s\n\nCommands:\n", group->name,
            group->purpose);
    for (size_t i = 0; i < group->count; i++) {
        fprintf(out, "  %s", group->commands[i]->name);
        end_with_operand(group->commands[i], out);
        fprintf(out, "        %s\n", group->commands[i]->purpose);
    }
    fputs("\nEach command takes --help.\n", out);
}

static int run_parsed(const char *group, const struct command *command, const struct flags *flags) {
    const char *operand = flags_operand(flags, 0);
    if (flags_on(flags, "help")) {
        printf("Usage: hcactl %s %s [FLAGS]", group, command->name);
        end_with_operand(command, stdout);
        printf("\n%s\n%s\n\nFlags:\n", command->purpose, command->details);
        flags_print_help(flags, stdout);
        return 0;
    }
    if (operand ? *operand != '\0' : !command->operand || command->operand[0] == '[')
        return command->run(flags, operand);
    log_error("%s %s needs %s; see --help", group, command->name, command->operand);
    return COMMAND_TROUBLE;
}

static int run(const char *group, const struct command *command, char *const *words) {
    struct flags *flags = flags_new();
    command->define(flags);
    flags_define(flags, &HELP, 1);
    int status = flags_parse(flags, words, command->operand != NULL)
                     ? run_parsed(group, command, flags)
                     : COMMAND_TROUBLE;
    flags_free(flags);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    log_error("cannot write the output: %s", strerror(errno));
    return COMMAND_TROUBLE;
}

int command_main(const struct command_group *group, int count, char **words) {
    log_setup("hcactl", NULL, PLUGIN_INFO);
    if (count < 2) {
        print_commands(group, stderr);
        return COMMAND_TROUBLE;
    }
    if (strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0) {
        print_commands(group, stdout);
        return 0;
    }
    for (size_t i = 0; i < group->count; i++)
        if (strcmp(words[1], group->commands[i]->name) == 0)
            return run(group->name, group->commands[i], words + 2);
    log_error("unknown command '%s %s'; see hcactl %s --help", group->name, words[1], group->name);
    return COMMAND_TROUBLE;
}
