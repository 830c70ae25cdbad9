/* `hcactl job`, a program of its own so that hcactl does not need libdw. */
#include "jobctl/commands.h"

int main(int count, char **words) {
    static const struct command *const COMMANDS[] = {&COMMAND_LIST, &COMMAND_STACKS};
    static const struct command_group JOB = {
        "job", "Shows this node's batch jobs, and where their threads are.", COMMANDS,
        PLUGIN_COUNT(COMMANDS)};
    return command_main(&JOB, count, words);
}
