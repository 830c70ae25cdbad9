/* `hcactl trace`, a program of its own so that hcactl does not need libotf2. */
#include "trace/command.h"

int main(int count, char **words) {
    static const struct command *const COMMANDS[] = {&COMMAND_SUMMARY, &COMMAND_EXPORT};
    static const struct command_group TRACE = {"trace", "Reads and writes OTF2 traces.", COMMANDS,
                                               PLUGIN_COUNT(COMMANDS)};
    return command_main(&TRACE, count, words);
}
