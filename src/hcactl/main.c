/* hcactl: runs the program behind each command. They are separate so that a node needs only the
 * libraries of the commands that it has. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"
#include "common/paths.h"

enum { EXIT_TROUBLE = 2, EXIT_UNKNOWN = 3 };

static const struct command {
    const char *name, *help;
    int failure; /* the status if it cannot be run */
} COMMANDS[] = {
    {"check", "say what is wrong with this node, for Nagios, NHC or Slurm", EXIT_UNKNOWN},
    {"events", "print what was raised, cleared and changed, and when", EXIT_TROUBLE},
    {"ack", "acknowledge a known fault for a time", EXIT_TROUBLE},
    {"forget", "clear what is held against hardware that was repaired", EXIT_TROUBLE},
    {"cable", "print the text of a ticket for the cable in a port", EXIT_TROUBLE},
    {"burn-in", "pass or fail every link after a maintenance", EXIT_TROUBLE},
    {"top", "watch the ports and the jobs", EXIT_TROUBLE},
    {"topology", "compare the fabric with its plan, or save it as one", EXIT_TROUBLE},
    {"trace", "summarise an OTF2 trace, or export the daemon's history as one", EXIT_TROUBLE},
    {"job", "list the batch jobs, report on one, or show its stacks", EXIT_TROUBLE},
    {"bundle", "save what someone else needs to reproduce this node's output", EXIT_TROUBLE},
    {"mib", "print the MIB of the installed plugins", EXIT_TROUBLE},
};

static void print_help(FILE *out) {
    fputs("Usage: hcactl COMMAND [ARGUMENT]...\n"
          "The operator's tool for hca-exporter. Each command takes --help.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < PLUGIN_COUNT(COMMANDS); i++)
        fprintf(out, "  %-10s%s\n", COMMANDS[i].name, COMMANDS[i].help);
}

static int run(const struct command *command, char **words) {
    char *name = memory_format("hcactl-%s", command->name);
    words[0] = paths_program(name);
    execv(words[0], words);
    log_error("%s: cannot run %s: %m%s", command->name, words[0],
              errno == ENOENT ? "; install the package that has this command" : "");
    free(words[0]);
    free(name);
    return command->failure;
}

int main(int count, char **words) {
    log_setup("hcactl", NULL, PLUGIN_INFO);
    if (count < 2) {
        print_help(stderr);
        return EXIT_TROUBLE;
    }
    for (size_t i = 0; i < PLUGIN_COUNT(COMMANDS); i++)
        if (strcmp(words[1], COMMANDS[i].name) == 0)
            return run(&COMMANDS[i], words + 1);
    if (strcmp(words[1], "--version") == 0) {
        puts("hcactl " PACKAGE_VERSION);
    } else if (!strcmp(words[1], "--help") || !strcmp(words[1], "-h") ||
               !strcmp(words[1], "help")) {
        print_help(stdout);
    } else {
        log_error("unknown command '%s'; see --help", words[1]);
        return EXIT_TROUBLE;
    }
    return EXIT_SUCCESS;
}
