/* The fabric plugin. At each interval it reads the plan, discovers the fabric, compares the two,
 * sweeps the counters of every port, asks the subnet managers, and has each cable judged.
 * Between these cycles it may read the physical layer. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "mad/key.h"
#include "plugins/fabric/catalogue.h"
#include "plugins/fabric/managers.h"
#include "plugins/fabric/phy_round.h"
#include "plugins/fabric/report.h"
#include "plugins/fabric/sweep.h"
#include "plugins/fabric/verdicts.h"
#include "topology/naming.h"
#include "topology/walk.h"

struct fabric {
    const struct plugin_host *host;
    struct topology_options options;
    char *local_name; /* of the port that we look through, for messages */
    struct shard shard;
    const char *plan_path;
    struct topology *plan;  /* the last good one */
    struct name_map *names; /* likewise */
    double plan_read_at, discovered_at;
    char *plan_trouble, *mismatch,
        *trouble;      /* failures that may repeat; NULL while there is none */
    uint64_t interval; /* between two samples of a row, which is longer if a cycle overruns */
    uint64_t sweep_took;
    struct chips chips;
    struct cables cables;
    struct open_findings open_findings;
    struct managers managers;
    bool recalled;
    char *plan_warning;
    uint64_t m_key;
    struct mad_transport *transport;
    struct phy_round *phy; /* NULL without the flag */
    uint64_t next_cycle;   /* with it */
    uint64_t last_query;   /* the latest time for a query that will not hold up that cycle */
    unsigned hangups;      /* that have had their cycle */
};

static bool is_on(const struct fabric *fabric, const char *flag) {
    return fabric->host->number(flag) != 0;
}

static double seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / (double)PLUGIN_SECOND;
}

/* Takes over `error`, which is NULL for a success. Logs only what is news. */
static void log_trouble(const struct fabric *fabric, char **trouble, char *error,
                        const char *consequence, const char *recovery) {
    if (error && (!*trouble || strcmp(error, *trouble) != 0))
        fabric->host->log(PLUGIN_WARN, "%s; %s", error, consequence);
    else if (!error && *trouble)
        fabric->host->log(PLUGIN_INFO, "%s", recovery);
    free(*trouble);
    *trouble = error;
}

static struct plugin_value verdict_on(const char *trouble) {
    return trouble ? plugin_evidence(trouble) : plugin_verdict(false);
}

static struct plugin_value count_cables(const struct topology *topology) {
    size_t ends = 0;
    for (size_t i = 0; i < topology->node_count; i++)
        for (unsigned number = 1; number <= topology->nodes[i]->port_count; number++)
            ends += topology->nodes[i]->ports[number].peer != NULL;
    return plugin_number((double)ends / 2);
}

static void submit(const struct fabric *fabric, unsigned table, const struct plugin_value *values) {
    fabric->host->submit(
        &(struct plugin_sample){.table = table, .values = values, .interval = fabric->interval});
}

static char *load_names(struct fabric *fabric) {
    char *error = NULL;
    const char *path = fabric->options.node_name_map;
    struct name_map *names = path ? name_map_load(path, &error) : NULL;
    if (names) {
        name_map_free(fabric->names);
        fabric->options.names = fabric->names = names;
    }
    return error;
}

/* Reading costs little beside a discovery, and unlike watching the files it misses nothing: not a
 * new definition, a moved link, or a write within the timestamps' resolution. What is broken
 * stays as it was, and the first fault is returned. */
static char *load_plan(struct fabric *fabric) {
    char *names_error = load_names(fabric), *error = NULL;
    struct topology *plan =
        fabric->plan_path ? topology_load(fabric->plan_path, &fabric->options, &error) : NULL;
    if (plan) {
        topology_free(fabric->plan);
        fabric->plan = plan;
        fabric->plan_read_at = seconds(clock_wall());
    }
    if (!names_error)
        return error;
    free(error);
    return names_error;
}

static void reload_plan(struct fabric *fabric) {
    const char *file = fabric->plan_path ? fabric->plan_path : fabric->options.node_name_map;
    if (!file) {
        fabric->host->sweep(TABLE_PLAN); /* a plan_broken from before the flag was taken away */
        return;
    }
    char *error = load_plan(fabric);
    log_trouble(fabric, &fabric->plan_trouble, error,
                fabric->plan || !fabric->plan_path ? "keeping the last good plan"
                                                   : "going on without a plan",
                "the plan can be read again");
    const char *warning = fabric->plan ? fabric->plan->warning : NULL;
    log_trouble(fabric, &fabric->plan_warning, warning ? memory_text(warning) : NULL,
                "the rest of the plan is in use", "nothing in the plan is left out any more");
    struct plugin_value values[PLAN_COLUMNS] = {
        [PLAN_SUBJECT] = plugin_text(error ? error : file),
        [PLAN_BROKEN] = verdict_on(fabric->plan_trouble),
    };
    if (fabric->plan) {
        values[PLAN_CHIPS] = plugin_number((double)fabric->plan->node_count);
        values[PLAN_CABLES] = count_cables(fabric->plan);
        values[PLAN_TIMESTAMP] = plugin_number(fabric->plan_read_at);
    }
    submit(fabric, TABLE_PLAN, values);
}

static void compare(struct fabric *fabric, struct topology *actual) {
    struct findings *findings = topology_compare(fabric->plan, actual); /* it also names them */
    bool foreign = fabric->plan && !findings->recognised;
    log_trouble(
        fabric, &fabric->mismatch,
        foreign ? memory_format("no node has a GUID or a name that is in %s", fabric->plan_path)
                : NULL,
        "check the plan and --" FLAG("device") ", or name a node with --" FLAG("node-name-map"),
        "the plan matches the fabric again");
    fabric->host->progress();
    cables_update(&fabric->cables, actual);
    if (is_on(fabric, FLAG("findings")))
        report_submit(&(struct report){fabric->host, fabric->plan, fabric->interval,
                                       foreign || (fabric->plan_path && !fabric->plan),
                                       &fabric->open_findings, &fabric->cables},
                      findings);
    else
        fabric->host->sweep(TABLE_FINDINGS);
    findings_free(findings);
}

static void sweep(struct fabric *fabric, struct mad_port *via, const struct topology *actual,
                  struct plugin_value *status) {
    uint64_t began = fabric->host->now();
    struct rows rows = {fabric->host, fabric->interval, is_on(fabric, FLAG("zero-errors")),
                        &fabric->cables};
    chips_update(&fabric->chips, actual, fabric->shard, began);
    struct sweep_result result = sweep_run(&fabric->chips, fabric->transport, via, &rows);
    fabric->sweep_took = fabric->host->now() - began;
    status[STATUS_SWEEP_SECONDS] = plugin_number(seconds(fabric->sweep_took));
    status[STATUS_PORTS_READ] = plugin_number((double)result.ports);
    status[STATUS_PORTS_UNANSWERED] = plugin_number((double)result.unanswered);
}

static void follow_physical_layer(struct fabric *fabric, struct mad_port *via,
                                  struct plugin_value *status) {
    if (!fabric->phy) {
        for (unsigned table = TABLE_PHY; table <= TABLE_FANS; table++)
            fabric->host->sweep(table); /* what is remembered from when the flag was given */
        return;
    }
    phy_round_update(fabric->phy, &fabric->cables);
    if (fabric->host->once) {
        phy_round_run(fabric->phy, fabric->transport, via, PLUGIN_FOREVER);
        phy_round_update(fabric->phy, &fabric->cables); /* for the far ends of what is in trouble */
        phy_round_run(fabric->phy, fabric->transport, via, PLUGIN_FOREVER);
    }
    phy_round_describe(fabric->phy, status);
}

static char *survey_through(struct fabric *fabric, struct mad_port *via,
                            struct plugin_value *status) {
    const char *failure = NULL;
    uint64_t began = fabric->host->now();
    struct topology *actual = walk_fabric(fabric->transport, via, &failure);
    if (!actual)
        return memory_format("%s %s", fabric->local_name, failure);
    uint64_t took = fabric->host->now() - began;
    fabric->interval = fabric->host->interval + took + fabric->sweep_took;
    fabric->discovered_at = seconds(clock_wall());
    status[STATUS_DISCOVERY_SECONDS] = plugin_number(seconds(took));
    status[STATUS_CHIPS] = plugin_number((double)actual->node_count);
    status[STATUS_CABLES] = count_cables(actual);
    char *error = NULL;
    if (naming_apply(actual, &fabric->options, &error)) {
        compare(fabric, actual);
        if (is_on(fabric, FLAG("counters")))
            sweep(fabric, via, actual, status);
        follow_physical_layer(fabric, via, status);
        bool managed = managers_survey(&fabric->managers, actual, fabric->transport, via);
        managers_submit(&fabric->managers, fabric->host, fabric->interval, status);
        verdicts_submit(&(struct verdicts){fabric->host, fabric->interval, fabric->shard, managed},
                        &fabric->cables);
    }
    topology_free(actual);
    return error;
}

/* Returns why it could not. Rows are then left to go stale, since nothing is known of them.
 * The port is opened each time, because which one is up may change. */
static char *survey(struct fabric *fabric, struct plugin_value *status) {
    struct mad_port *via =
        mad_port_open(fabric->transport, fabric->options.device, fabric->options.port);
    if (!via)
        return memory_format("cannot open %s: %s (%s)", fabric->local_name, strerror(errno),
                             errno == EACCES || errno == EPERM
                                 ? "run as a user who may write to /dev/infiniband/umad*"
                                 : "it needs an InfiniBand adapter, and the module ib_umad");
    char *error = survey_through(fabric, via, status);
    mad_port_close(via);
    return error;
}

static void run_cycle(struct fabric *fabric) {
    if (!fabric->recalled) {
        cables_recall(&fabric->cables, fabric->host);
        open_findings_recall(&fabric->open_findings, fabric->host);
        fabric->recalled = true;
    }
    reload_plan(fabric);
    struct plugin_value status[STATUS_COLUMNS] = {0};
    char *error = survey(fabric, status);
    log_trouble(fabric, &fabric->trouble, error, "trying again at each interval",
                "the fabric can be read again");
    if (fabric->discovered_at > 0)
        status[STATUS_TIMESTAMP] = plugin_number(fabric->discovered_at);
    status[STATUS_SUBJECT] = plugin_text(error ? error : "the fabric");
    status[STATUS_DISCOVERY_FAILED] = verdict_on(fabric->trouble);
    submit(fabric, TABLE_STATUS, status);
}

/* Reads nothing while discovery fails: registers are asked for by LID, and the LIDs that we know
 * may have been given to other nodes since. */
static uint64_t read_physical_layer(struct fabric *fabric) {
    struct mad_port *via =
        fabric->trouble
            ? NULL
            : mad_port_open(fabric->transport, fabric->options.device, fabric->options.port);
    if (!via)
        return PLUGIN_FOREVER;
    uint64_t next = phy_round_run(fabric->phy, fabric->transport, via, fabric->last_query);
    mad_port_close(via);
    return next;
}

static uint64_t collect(void *state) {
    struct fabric *fabric = state;
    const struct plugin_host *host = fabric->host;
    if (fabric->hangups == host->hangups && host->now() < fabric->next_cycle) {
        uint64_t next = read_physical_layer(fabric);
        return next < fabric->last_query ? next : fabric->next_cycle;
    }
    fabric->hangups = host->hangups;
    run_cycle(fabric);
    if (!fabric->phy)
        return 0;
    fabric->next_cycle = host->next_tick(host->interval);
    uint64_t now = host->now(),
             half = fabric->next_cycle > now ? (fabric->next_cycle - now) / 2 : 0;
    fabric->last_query =
        fabric->next_cycle - (half < MAD_REGISTER_TIMEOUT ? half : MAD_REGISTER_TIMEOUT);
    return now;
}

static void close_fabric(void *state) {
    struct fabric *fabric = state;
    mad_transport_free(fabric->transport);
    chips_free(&fabric->chips);
    phy_round_free(fabric->phy);
    cables_free(&fabric->cables);
    open_findings_free(&fabric->open_findings);
    managers_free(&fabric->managers);
    free(fabric->plan_warning);
    topology_free(fabric->plan);
    name_map_free(fabric->names);
    free(fabric->plan_trouble);
    free(fabric->mismatch);
    free(fabric->trouble);
    free(fabric->local_name);
    free(fabric);
}

/* Returns what is wrong with the flags or their files. */
static char *configure(struct fabric *fabric) {
    const struct plugin_host *host = fabric->host;
    const char *shard = host->flag(FLAG("shard"), 0);
    if (!shard_parse(shard, &fabric->shard))
        return memory_format("--" FLAG("shard") ": \"%s\" is not a part such as 2/3", shard);
    if (is_on(fabric, FLAG("phy")) && !is_on(fabric, FLAG("counters")))
        return memory_format("--%s needs the counters, which --no-%s turns off", FLAG("phy"),
                             FLAG("counters"));
    fabric->plan_path = host->flag(FLAG("plan"), 0);
    fabric->options = (struct topology_options){
        .ibnl_path = host->flag(FLAG("ibnl-path"), 0),
        .node_name_map = host->flag(FLAG("node-name-map"), 0),
        .device = host->flag(FLAG("device"), 0),
        .port = (unsigned)host->number(FLAG("port")),
    };
    const char *device = fabric->options.device ? fabric->options.device : "this host";
    fabric->local_name = fabric->options.port
                             ? memory_format("port %u of %s", fabric->options.port, device)
                             : memory_format("the port of %s", device);
    char *error = NULL;
    if (!mad_key_load(host->flag(FLAG("m-key-file"), 0), &fabric->m_key, &error))
        return error;
    /* A plan that has broken since the daemon started must not stop the counters as well. */
    return host->trial ? load_plan(fabric) : NULL;
}

static void *open_fabric(const struct plugin_host *host) {
    struct fabric *fabric = memory_new(1, sizeof *fabric);
    fabric->host = host;
    char *error = configure(fabric);
    if (error) {
        host->log(PLUGIN_ERROR, "%s", error);
        free(error);
        close_fabric(fabric);
        return NULL;
    }
    fabric->interval = host->interval;
    if (is_on(fabric, FLAG("phy")))
        fabric->phy = phy_round_new(host, fabric->shard);
    uint64_t timeout = (uint64_t)(host->number(FLAG("timeout")) * (double)PLUGIN_SECOND);
    struct mad_options options = {.timeout = timeout,
                                  .window = MAD_MAX_IN_FLIGHT / 2,
                                  .m_key = fabric->m_key,
                                  .progress = host->progress};
    fabric->transport = mad_transport_new(mad_wire_umad(), options);
    return fabric;
}

const struct plugin hca_exporter_plugin = {
    PLUGIN_ABI,
    .name = "fabric",
    .help = "The whole InfiniBand fabric: how it differs from its plan, and every port's counters.",
    .snmp_arc = 4,
    .needs = PLUGIN_NEEDS_UMAD,
    .interval = "60s",
    .timeout_seconds = 30, /* since a query last ended */
    .tables = fabric_tables,
    .table_count = TABLE_COUNT,
    .flags = fabric_flags,
    .flag_count = FABRIC_FLAG_COUNT,
    .open = open_fabric,
    .collect = collect,
    .close = close_fabric,
};
