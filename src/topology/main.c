/* hcactl topology: compares a fabric with its plan, saves it as one, or follows its routes. */
#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/flags.h"
#include "common/log.h"
#include "common/memory.h"
#include "mad/key.h"
#include "topology/forwarding.h"
#include "topology/output.h"
#include "topology/route_ends.h"
#include "topology/route_verdicts.h"

/* As diff(1) has them. */
enum status { STATUS_SAME, STATUS_DIFFERS, STATUS_TROUBLE };

enum { MAX_PAIRS = 500000 };

static const struct plugin_flag common_flags[] = {
    {"ibnl-path", PLUGIN_FLAG_TEXT, .placeholder = "FOLDERS",
     .help = "Folders of .ibnl definitions, with colons between; searched before IBDM_IBNL_PATH."},
    {"node-name-map", PLUGIN_FLAG_TEXT, .placeholder = "FILE",
     .help = "Names for GUIDs, in place of the nodes' own descriptions."},
    {"device", PLUGIN_FLAG_TEXT, .placeholder = "NAME",
     .help = "The local adapter to discover from. Default: the first with an active port."},
    {"port", PLUGIN_FLAG_NUMBER, .minimum = 1, .maximum = 254, .help = "Its port."},
    {"m-key-file", PLUGIN_FLAG_TEXT, .placeholder = "FILE", .help = MAD_KEY_FILE_HELP},
    {"timeout", PLUGIN_FLAG_DURATION, "1s", .minimum = 0.001, .maximum = 60,
     .help = "How long to wait for each try of a query to a node."},
    {"help", PLUGIN_FLAG_SWITCH, .help = "Show this help."},
};

static const struct plugin_flag diff_flags[] = {
    {"json", PLUGIN_FLAG_SWITCH, .help = "Print an array with an object for each finding."},
    {"dot", PLUGIN_FLAG_SWITCH,
     .help = "Draw the systems and boards for Graphviz, with the findings marked."},
};

static const struct plugin_flag path_flags[] = {
    {"json", PLUGIN_FLAG_SWITCH, .help = "Print an object with an array of routes."},
    {"plan", PLUGIN_FLAG_TEXT, .placeholder = "FILE",
     .help = "A plan, for its names, front-panel ports, racks and labels."},
};

static struct topology_options options_from(const struct flags *flags) {
    return (struct topology_options){
        .ibnl_path = flags_text(flags, "ibnl-path", 0),
        .node_name_map = flags_text(flags, "node-name-map", 0),
        .device = flags_text(flags, "device", 0),
        .port = flags_given(flags, "port") ? (unsigned)flags_number(flags, "port") : 0,
        .m_key_file = flags_text(flags, "m-key-file", 0),
        .timeout_ms = (unsigned)(flags_nanoseconds(flags, "timeout") / 1000000),
    };
}

/* The file, or the live fabric if `path` is NULL. Logs why not. */
static struct topology *obtain(const struct flags *flags, const char *path) {
    struct topology_options options = options_from(flags);
    char *error = NULL;
    if (path && strcmp(path, "-") == 0)
        path = "/dev/stdin";
    struct topology *topology =
        path ? topology_load(path, &options, &error) : topology_discover(&options, &error);
    if (!topology)
        log_error("%s", error);
    else if (topology->warning)
        log_warn("%s", topology->warning);
    free(error);
    return topology;
}

static enum status print_differences(const struct flags *flags, const struct topology *plan,
                                     struct topology *actual) {
    struct findings *findings = topology_compare(plan, actual);
    if (flags_on(flags, "json"))
        output_json(stdout, findings);
    else if (flags_on(flags, "dot"))
        output_dot(stdout, plan, actual, findings);
    else
        for (size_t i = 0; i < findings->count; i++)
            puts(findings->items[i].message);
    if (findings->recognised == 0)
        log_warn("no node has a GUID or a name that is in the plan; if this is the right plan, "
                 "name at least one node with --node-name-map");
    enum status status = findings->count ? STATUS_DIFFERS : STATUS_SAME;
    findings_free(findings);
    return status;
}

static enum status run_diff(const struct flags *flags) {
    if (!flags_operand(flags, 0)) {
        log_error("topology diff needs a PLAN; `hcactl topology save` makes one");
        return STATUS_TROUBLE;
    }
    if (flags_on(flags, "json") && flags_on(flags, "dot")) {
        log_error("choose either --json or --dot");
        return STATUS_TROUBLE;
    }
    struct topology *plan = obtain(flags, flags_operand(flags, 0));
    struct topology *actual = plan ? obtain(flags, flags_operand(flags, 1)) : NULL;
    enum status status = actual ? print_differences(flags, plan, actual) : STATUS_TROUBLE;
    topology_free(plan);
    topology_free(actual);
    return status;
}

static enum status run_save(const struct flags *flags) {
    struct topology *topology = obtain(flags, flags_operand(flags, 0));
    if (!topology)
        return STATUS_TROUBLE;
    output_dump(stdout, topology);
    struct findings *mute = topology_compare(NULL, topology);
    for (size_t i = 0; i < mute->count; i++)
        log_warn("the plan is incomplete: %s", mute->items[i].message);
    enum status status = mute->count ? STATUS_DIFFERS : STATUS_SAME;
    findings_free(mute);
    topology_free(topology);
    return status;
}

static enum status run_count(const struct flags *flags) {
    struct topology *topology = obtain(flags, flags_operand(flags, 0));
    if (!topology)
        return STATUS_TROUBLE;
    output_summary(stdout, topology);
    topology_free(topology);
    return STATUS_SAME;
}

/* Returns whether the route arrives. */
static bool print_route(struct route_output *output, struct forwarding *tables,
                        const struct topology_port *from, const struct topology_port *to) {
    struct arena *arena = arena_new();
    struct route route;
    route_trace(&route, from, to, forwarding_lookup, tables, arena);
    output_route(output, &route);
    arena_free(arena);
    return !route.problem;
}

static enum status print_routes(const struct flags *flags, struct forwarding *tables,
                                const struct route_ends *from, const struct route_ends *to) {
    json_t *verdicts = route_verdicts_fetch(flags);
    struct route_output *output = output_routes_begin(stdout, flags_on(flags, "json"), verdicts);
    bool whole = true;
    for (size_t i = 0; i < from->count * to->count; i++) {
        const struct topology_port *start = from->ports[i / to->count];
        const struct topology_port *end = to->ports[i % to->count];
        if (!route_ends_pair(from, start, to, end))
            continue;
        whole &= print_route(output, tables, start, end);
        /* Where FROM and TO overlap, the way back has a turn of its own. */
        if (!route_ends_has(from, end) || !route_ends_has(to, start))
            whole &= print_route(output, tables, end, start);
    }
    output_routes_end(output);
    json_decref(verdicts);
    return whole ? STATUS_SAME : STATUS_DIFFERS;
}

static enum status trace_routes(const struct flags *flags, const struct topology *fabric) {
    struct topology_options options = options_from(flags);
    struct route_ends from = route_ends_find(fabric, flags_operand(flags, 0));
    struct route_ends to = route_ends_find(fabric, flags_operand(flags, 1));
    struct forwarding *tables = NULL;
    enum status status = STATUS_TROUBLE;
    if (!from.count || !to.count) {
        log_error("nothing that answers on the fabric has the name, GUID or LID '%s'",
                  flags_operand(flags, from.count ? 1 : 0));
    } else if (from.count * to.count == 1 && from.ports[0] == to.ports[0]) {
        log_error("FROM and TO are the same port");
    } else if (from.count * to.count > MAX_PAIRS) {
        log_error("%zu ports by %zu are more than the limit of %d pairs", from.count, to.count,
                  MAX_PAIRS);
    } else if (!(tables = forwarding_open(fabric, &options))) {
        log_error("cannot open the local port to read the switches' tables: %s", strerror(errno));
    } else {
        status = print_routes(flags, tables, &from, &to);
        forwarding_close(tables);
    }
    free(from.ports);
    free(to.ports);
    return status;
}

static enum status run_path(const struct flags *flags) {
    if (!flags_operand(flags, 1)) {
        log_error("topology path needs FROM and TO, such as two hosts' names");
        return STATUS_TROUBLE;
    }
    const char *plan_path = flags_text(flags, "plan", 0);
    struct topology *plan = plan_path ? obtain(flags, plan_path) : NULL;
    struct topology *fabric = plan || !plan_path ? obtain(flags, NULL) : NULL;
    if (plan && fabric)
        findings_free(topology_compare(plan, fabric)); /* for the names that it gives */
    enum status status = fabric ? trace_routes(flags, fabric) : STATUS_TROUBLE;
    topology_free(plan);
    topology_free(fabric);
    return status;
}

static const struct command {
    const char *name, *operands, *help;
    enum status (*run)(const struct flags *flags);
    size_t max_operands;
    const struct plugin_flag *flags;
    size_t flag_count;
    bool asks_daemon;
} commands[] = {
    {"diff", "PLAN [ACTUAL]",
     "Prints a line for each way in which the live fabric, or the file ACTUAL, differs from PLAN.\n"
     "Exits with 0 if there is none, 1 if there are some, and 2 on trouble.",
     run_diff, 2, diff_flags, PLUGIN_COUNT(diff_flags), false},
    {"save", "[ACTUAL] > PLAN",
     "Prints the live fabric, or the file ACTUAL, as a plan in ibnetdiscover's format.\n"
     "Exits with 1 if part of the fabric did not answer, and 2 on trouble.",
     run_save, 1, NULL, 0, false},
    {"count", "[PLAN]",
     "Counts the systems, boards, chips and links of the live fabric, or checks and counts PLAN's.",
     run_count, 1, NULL, 0, false},
    {"path", "FROM TO",
     "Prints the cables between two hosts, each way, by the switches' forwarding tables.\n"
     "Each has its verdict if the daemon at --url watches the fabric; an empty --url asks none.\n"
     "FROM and TO are like node1, node1/mlx5_0, node1/mlx5_0/1, 'node*', a switch, a GUID or a "
     "LID.\n"
     "Exits with 1 if a route is broken, and 2 on trouble.",
     run_path, 2, path_flags, PLUGIN_COUNT(path_flags), true},
};

static const char formats_help[] =
    "A file is the saved output of ibnetdiscover (plain, -g or -p) or iblinkinfo, opensm's\n"
    "subnet.lst, ibdiagnet's db_csv, an IBDM .topo, or UFM's cable CSV.\n"
    "The name - is standard input.\n";

static void print_usage(const struct command *command) {
    printf("Usage: hcactl topology %s [FLAG...] %s\n%s\n\n", command->name, command->operands,
           command->help);
}

static enum status run_command(const struct command *command, char *const *words) {
    struct flags *flags = flags_new();
    flags_define(flags, command->flags, command->flag_count);
    flags_define(flags, common_flags, PLUGIN_COUNT(common_flags));
    if (command->asks_daemon)
        client_define_flags(flags);
    enum status status = STATUS_SAME;
    if (!flags_parse(flags, words, command->max_operands)) {
        status = STATUS_TROUBLE;
    } else if (flags_on(flags, "help")) {
        print_usage(command);
        printf("%s\n", formats_help);
        flags_print_help(flags, stdout);
    } else {
        status = command->run(flags);
    }
    flags_free(flags);
    return status;
}

static enum status dispatch(char *const *words) {
    const char *name = *words ? *words : "";
    for (size_t i = 0; i < PLUGIN_COUNT(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return run_command(&commands[i], words + 1);
    if (strcmp(name, "--help") != 0 && strcmp(name, "-h") != 0 && strcmp(name, "help") != 0) {
        log_error("topology needs diff, save, count or path%s%s%s; see --help",
                  *name ? ", not '" : "", name, *name ? "'" : "");
        return STATUS_TROUBLE;
    }
    for (size_t i = 0; i < PLUGIN_COUNT(commands); i++)
        print_usage(&commands[i]);
    printf("%sEach command lists its flags with --help.\n", formats_help);
    return STATUS_SAME;
}

/* jansson would leave out what it has no room for. */
static void *allocate_for_json(size_t size) {
    return memory_new(1, size);
}

int main(int argc, char **argv) {
    memory_exit_with(STATUS_TROUBLE);
    json_set_alloc_funcs(allocate_for_json, free);
    log_setup("hcactl", NULL, PLUGIN_INFO);
    enum status status = dispatch(argv + (argc > 0));
    return log_flush_stdout("the output") ? (int)status : STATUS_TROUBLE;
}
