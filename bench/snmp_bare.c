/* The floor for bench_snmp.py: a net-snmp agent that serves constants from one raw handler.
 * Usage: snmp_bare agentx|own ADDRESS COMMUNITY <OIDS, a sorted list of numeric identifiers. */
#include <stdbool.h>

#include <net-snmp/net-snmp-config.h>

#include <net-snmp/net-snmp-includes.h>

#include <net-snmp/agent/net-snmp-agent-includes.h>

enum { MOST = 1 << 20, ROOT_LENGTH = 10 };

static struct {
    oid *arcs;
    size_t length;
} names[MOST];
static size_t count;

static int handle(netsnmp_mib_handler *handler, netsnmp_handler_registration *registration,
                  netsnmp_agent_request_info *info, netsnmp_request_info *requests) {
    (void)handler, (void)registration, (void)info;
    for (netsnmp_request_info *request = requests; request; request = request->next) {
        netsnmp_variable_list *binding = request->requestvb;
        size_t low = 0;
        for (size_t high = count; low < high;) {
            size_t middle = (low + high) / 2;
            if (snmp_oid_compare(names[middle].arcs, names[middle].length, binding->name,
                                 binding->name_length) <= 0)
                low = middle + 1;
            else
                high = middle;
        }
        if (low < count) {
            snmp_set_var_objid(binding, names[low].arcs, names[low].length);
            snmp_set_var_typed_integer(binding, ASN_GAUGE, 1);
        }
    }
    return SNMP_ERR_NOERROR;
}

static void read_names(void) {
    for (char line[2048]; count < MOST && fgets(line, sizeof line, stdin); count++) {
        oid arcs[MAX_OID_LEN];
        for (char *at = line; *at == '.' && names[count].length < MAX_OID_LEN;)
            arcs[names[count].length++] = strtoul(at + 1, &at, 10);
        names[count].arcs = netsnmp_memdup(arcs, names[count].length * sizeof(oid));
    }
}

int main(int word_count, char **words) {
    read_names();
    if (word_count != 4 || !count)
        return 2;
    bool is_subagent = strcmp(words[1], "agentx") == 0;
    char access[256];
    snprintf(access, sizeof access, "rocommunity %s 127.0.0.1", words[3]);
    netsnmp_ds_set_boolean(NETSNMP_DS_LIBRARY_ID, NETSNMP_DS_LIB_DONT_PERSIST_STATE, 1);
    netsnmp_ds_set_boolean(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_ROLE, is_subagent);
    netsnmp_ds_set_string(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_X_SOCKET, words[2]);
    snmp_disable_log();
    init_agent("bare");
    netsnmp_register_handler(netsnmp_create_handler_registration("bare", handle, names[0].arcs,
                                                                 ROOT_LENGTH, HANDLER_CAN_RONLY));
    init_snmp("bare");
    if (!is_subagent) {
        netsnmp_config(access);
        netsnmp_register_agent_nsap(netsnmp_transport_open_server("snmp", words[2]));
    }
    for (;;)
        agent_check_and_process(1);
}
