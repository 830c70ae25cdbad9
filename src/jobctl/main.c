/* `hcactl job`, a program of its own so that hcactl does not need libdw. */
#include <string.h>

#include "common/log.h"
#include "jobctl/commands.h"

static const struct {
    const char *name, *help;
    const struct command *command;
} COMMANDS[] = {
    {"list", "list the batch jobs on this node, with their conditions", &COMMAND_LIST},
    {"report", "show what the ports saw while a job ran", &COMMAND_REPORT},
    {"stacks", "show where a job's threads are", &COMMAND_STACKS},
};

int main(int count, char **words) {
    const char *name = count > 1 ? words[1] : "";
    for (size_t i = 0; i < PLUGIN_COUNT(COMMANDS); i++)
        if (strcmp(name, COMMANDS[i].name) == 0)
            return command_main(COMMANDS[i].command, words + 1);
    if (strcmp(name, "--help") != 0 && strcmp(name, "-h") != 0) {
        log_setup("hcactl", NULL, PLUGIN_INFO);
        if (*name)
            log_error("unknown command 'job %s'; see hcactl job --help", name);
        else
            log_error("job needs a command; see hcactl job --help");
        return COMMAND_TROUBLE;
    }
    puts("Usage: hcactl job COMMAND [FLAGS]\nEach command takes --help.\n\nCommands:");
    for (size_t i = 0; i < PLUGIN_COUNT(COMMANDS); i++)
        printf("  %-10s%s\n", COMMANDS[i].name, COMMANDS[i].help);
    return 0;
}
