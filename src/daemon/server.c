/* The server process: the stores, and the ways out of them. */
#include "daemon/server.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "common/log.h"
#include "daemon/ingest.h"
#include "daemon/keyholder.h"
#include "daemon/listener.h"
#include "daemon/privileges.h"
#include "http/server.h"
#include "snmp/loader.h"

enum { OWN_MAPPING_BYTES = 128 * 1024 };

static const struct plugin_flag FLAGS[] = {
    {"rate.window", PLUGIN_FLAG_DURATION, "60s", "The time that rates and peaks cover.",
     .minimum = 0.1, .maximum = 86400},
    {"history.duration", PLUGIN_FLAG_DURATION, "60s",
     .help = "How long samples are kept, for sparklines and hcactl trace export."},
    {"history.max-megabytes", PLUGIN_FLAG_NUMBER, "64",
     "The most memory that this history takes, in MiB.", .maximum = 65536},
    {"state.directory", .help = "Where to keep totals, conditions and the journal across restarts.",
     .placeholder = "DIR"},
    {"control.socket", .placeholder = "PATH",
     .help = "The socket for hcactl ack and forget. Default: control, in the state directory."},
    {"journal.max-events", PLUGIN_FLAG_NUMBER, "100000",
     "How many events the journal keeps; the oldest go first.", .minimum = 1, .maximum = 1e7},
    {"user", .help = "The server's user. Default: nobody, when started as root.",
     .placeholder = "NAME"},
};

void server_define_flags(struct flags *flags) {
    http_define_flags(flags);
    snmp_define_flags(flags);
    flags_define(flags, FLAGS, PLUGIN_COUNT(FLAGS));
}

/* A change of user cancels the death signal, so it is asked for afterwards. Should the supervisor
 * die before that, the closing of its socket ends us. */
static bool drop_privileges(const struct flags *flags) {
    return privileges_drop(flags_text(flags, "user", 0)) && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
}

static int print_once(const struct config *config, struct ingest *ingest) {
    if (!drop_privileges(config->flags))
        return EXIT_USAGE;
    if (!ingest_run(ingest))
        return EXIT_FAILURE;
    if (exposition_print(ingest_stores(ingest), http_filter(config->flags), stdout))
        return EXIT_SUCCESS;
    log_error("cannot write the metrics: %m");
    return EXIT_FAILURE;
}

static int serve(const struct config *config, struct ingest *ingest,
                 const struct retention *retention, int listener, struct policy_source *policies) {
    static struct state_directory directory;
    struct snmp snmp;
    if (!state_directory_open(&directory, config->flags) ||
        !command_socket_open(ingest_command_socket(ingest), config->flags) ||
        !snmp_load(&snmp, config->flags, directory.totals) || !drop_privileges(config->flags))
        return EXIT_USAGE;
    struct http_sources sources = {ingest_stores(ingest), retention,
                                   ingest_remember(ingest, &directory), ingest_demand(ingest),
                                   ingest_ledger(ingest)};
    struct http *http = http_start(config->flags, listener, policies, sources);
    if (!http)
        return EXIT_USAGE;
    if (!snmp_start(&snmp, ingest_stores(ingest), ingest_demand(ingest))) {
        http_stop(http);
        return EXIT_USAGE;
    }
    ingest_set_snmp(ingest, &snmp);
    char *address = listener_name(listener);
    log_info("version %s is serving on %s", PACKAGE_VERSION, address);
    free(address);
    ingest_run(ingest);
    snmp_stop(&snmp);
    http_stop(http);
    return EXIT_SUCCESS;
}

static int serve_by_policy(const struct config *config, struct ingest *ingest,
                           const struct retention *retention, int listener) {
    struct policy_source *policies = http_load_policy(config->flags, keyholder_open);
    int status = policies && keyholder_start()
                     ? serve(config, ingest, retention, listener, policies)
                     : EXIT_USAGE;
    policy_source_free(policies);
    return status;
}

int server_run(const struct config *config, int listener, int supervisor) {
    /* Left to adapt, malloc keeps the room of the largest answer that it has ever freed. */
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
    struct retention retention = {
        .window = flags_nanoseconds(config->flags, "rate.window"),
        .history = config->once ? 0 : flags_nanoseconds(config->flags, "history.duration"),
        .budget = (size_t)(flags_number(config->flags, "history.max-megabytes") * (1 << 20)),
    };
    struct ingest *ingest = ingest_new(config, &retention, supervisor);
    int status = config->once ? print_once(config, ingest)
                              : serve_by_policy(config, ingest, &retention, listener);
    ingest_free(ingest);
    return status;
}
