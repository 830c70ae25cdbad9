/* The agent of its own, for a node without snmpd. It opens one UDP socket and nothing else:
 * init_master_agent() would listen for SMUX too. */
#include "common/log.h"
#include "snmp/access.h"
#include "snmp/binding.h"
#include "snmp/engine.h"
#include "snmp/role.h"
#include "snmp/scalars.h"

static struct {
    char *access;
    netsnmp_transport *transport;
} agent;

static bool open_socket(const char *address) {
    char *name = library_address("udp", address, "0.0.0.0");
    errno = 0;
    agent.transport = name ? netsnmp_transport_open_server("snmp", name) : NULL;
    if (!agent.transport)
        log_error("--snmp.listen-address=%s: %s", address,
                  !name   ? "give [HOST]:PORT, such as :161 or [::1]:161"
                  : errno ? strerror(errno)
                          : "no such address");
    free(name);
    return agent.transport;
}

static bool standalone_open(const struct snmp_settings *settings) {
    agent.access = access_read(settings->config_file, fopen(settings->config_file, "re"));
    return agent.access && library_prepare(false) && open_socket(settings->address);
}

static bool standalone_start(const struct snmp_settings *settings) {
    scalars_register(&settings->root);
    engine_restore(settings->state_folder);
    init_snmp(LIBRARY_APPLICATION);
    bool applied = access_apply(settings->config_file, agent.access);
    free(agent.access);
    if (!applied)
        return false;
    if (netsnmp_register_agent_nsap(agent.transport) <= 0) {
        log_error("cannot serve on %s", settings->address);
        return false;
    }
    engine_save(settings->state_folder);
    log_info("serving on %s", settings->address);
    return true;
}

/* coldStart tells a manager that the conditions it knew of are about to be raised anew. */
static void standalone_begin(void) {
    binding_note_uptime();
    send_easy_trap(SNMP_TRAP_COLDSTART, 0);
}

static bool standalone_maintain(void) {
    return true;
}

/* net-snmp repeats an inform until it is answered; a trap is sent once. */
static void standalone_notify(netsnmp_variable_list *variables, void (*settle)(bool delivered)) {
    send_v2trap(variables);
    snmp_free_varbind(variables);
    settle(true);
}

/* A file that fails the checks changes nothing. Past them, the lines from before are dropped first,
 * so a line that net-snmp refuses can leave out access but never keep any. */
static void standalone_reload(const struct snmp_settings *settings, int file) {
    char *text = access_read(settings->config_file, fdopen(file, "r"));
    if (!text)
        return;
    /* net-snmp keeps each line that it was given, and update_config() would apply it again. That
     * reads no file here, but puts back the views which the new lines build on. */
    netsnmp_config_process_memories();
    update_config();
    if (access_apply(settings->config_file, text))
        log_info("%s has been read again", settings->config_file);
    free(text);
}

const struct role ROLE_STANDALONE = {standalone_open,     standalone_start,  standalone_begin,
                                     standalone_maintain, standalone_notify, standalone_reload};
