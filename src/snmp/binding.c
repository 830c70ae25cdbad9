/* Turns instances into net-snmp's variable bindings. */
#include "snmp/binding.h"

#include "common/clock.h"
#include "common/memory.h"

#define TICK (PLUGIN_SECOND / 100)

static const oid TRAP_OID[] = {1, 3, 6, 1, 6, 3, 1, 1, 4, 1, 0}; /* snmpTrapOID.0 */

static const u_char TYPES[] = {
    [SYNTAX_COUNTER] = ASN_COUNTER64,    [SYNTAX_GAUGE] = ASN_GAUGE,
    [SYNTAX_INTEGER] = ASN_INTEGER,      [SYNTAX_CONDITION] = ASN_INTEGER,
    [SYNTAX_TEXT] = ASN_OCTET_STR,       [SYNTAX_NUMERIC_KEY] = ASN_UNSIGNED,
    [SYNTAX_TIME_STAMP] = ASN_TIMETICKS,
};

/* When sysUpTime was 0. Worked out for each request it would jitter, and to a manager a time stamp
 * that moves is a discontinuity. */
static uint64_t uptime_origin;

void binding_note_uptime(void) {
    uint64_t now = clock_now();
    uint64_t uptime = netsnmp_get_agent_uptime() * TICK;
    uptime_origin = now > uptime ? now - uptime : 0;
}

static void set_value(netsnmp_variable_list *binding, const struct instance *instance) {
    u_char type = TYPES[instance->syntax];
    if (instance->syntax == SYNTAX_COUNTER) {
        struct counter64 halves = {instance->count >> 32, instance->count & UINT32_MAX};
        snmp_set_var_typed_value(binding, type, &halves, sizeof halves);
    } else if (instance->syntax == SYNTAX_TEXT) {
        snmp_set_var_typed_value(binding, type, instance->text, strlen(instance->text));
    } else if (instance->syntax == SYNTAX_TIME_STAMP) {
        uint64_t since = instance->count > uptime_origin ? instance->count - uptime_origin : 0;
        snmp_set_var_typed_integer(binding, type, (long)(since / TICK & UINT32_MAX));
    } else {
        snmp_set_var_typed_integer(binding, type, (long)instance->number);
    }
}

static void set_instance(netsnmp_variable_list *binding, const struct instance *instance) {
    oid name[OID_MAX_LENGTH];
    snmp_set_var_objid(binding, name, library_oid(&instance->id, name));
    set_value(binding, instance);
}

/* AgentX hands over an arc of 2^31 or more sign-extended, so the cast matters. */
static void read_name(const netsnmp_variable_list *binding, struct object_id *id) {
    id->length = 0;
    while (id->length < binding->name_length && id->length < OID_MAX_LENGTH)
        oid_append(id, (uint32_t)binding->name[id->length]);
}

void binding_answer(struct lookup *lookup, netsnmp_agent_request_info *info,
                    netsnmp_request_info *requests) {
    uint64_t now = clock_now();
    struct object_id id;
    struct instance found;
    for (netsnmp_request_info *request = requests; request; request = request->next) {
        read_name(request->requestvb, &id);
        if (info->mode == MODE_GETNEXT) {
            if (lookup_next(lookup, &id, request->inclusive, now, &found))
                set_instance(request->requestvb, &found);
        } else if (info->mode == MODE_GET) {
            enum lookup_result result = lookup_get(lookup, &id, now, &found);
            if (result == LOOKUP_FOUND)
                set_value(request->requestvb, &found);
            else
                netsnmp_set_request_error(info, request,
                                          result == LOOKUP_NO_OBJECT ? SNMP_NOSUCHOBJECT
                                                                     : SNMP_NOSUCHINSTANCE);
        }
    }
}

netsnmp_variable_list *binding_notification(const struct object_id *root,
                                            const struct subtree_table *raised,
                                            const struct notification *notification) {
    oid name[OID_MAX_LENGTH];
    size_t length = library_oid(root, name);
    name[length++] = SUBTREE_NOTIFICATIONS;
    name[length++] = notification->raised ? SUBTREE_RAISED : SUBTREE_CLEARED;
    netsnmp_variable_list *list = NULL;
    snmp_varlist_add_variable(&list, TRAP_OID, PLUGIN_COUNT(TRAP_OID), ASN_OBJECT_ID, name,
                              length * sizeof *name);
    struct instance instance;
    for (size_t i = 0; i < raised->column_count; i++)
        if (lookup_read(raised, &raised->columns[i], &notification->row, 0, &instance))
            set_instance(memory_check(snmp_varlist_add_variable(&list, NULL, 0, ASN_NULL, NULL, 0)),
                         &instance);
    return list;
}
