/* The standard scalars of an agent of its own. net-snmp has them only in the library of all its MIB
 * modules, which needs the sensors, PCI and RPM libraries. */
#include "snmp/scalars.h"

#include "snmp/library.h"

enum { DESCRIPTION = 1, OBJECT_ID, UPTIME, CONTACT, NAME, LOCATION, SERVICES };
enum { ENGINE_ID = 1, ENGINE_BOOTS, ENGINE_TIME, ENGINE_MESSAGE_SIZE };
enum { END_TO_END_AND_APPLICATIONS = 72, UDP_MESSAGE_SIZE = 1472, TEXT_SIZE = 256 };

static const oid SYSTEM_GROUP[] = {1, 3, 6, 1, 2, 1, 1};
static const oid ENGINE_GROUP[] = {1, 3, 6, 1, 6, 3, 10, 2, 1};

static const char *const DIRECTIVES[] = {
    [CONTACT] = "sysContact", [NAME] = "sysName", [LOCATION] = "sysLocation"};

static char texts[LOCATION + 1][TEXT_SIZE] = {[DESCRIPTION] = "hca-exporter " PACKAGE_VERSION};
static oid object_id[OID_MAX_LENGTH];
static size_t object_id_length;

static void set_text(const char *directive, char *value) {
    if (strlen(value) >= TEXT_SIZE)
        config_perror("its text has 255 bytes at most");
    for (size_t i = CONTACT; i <= LOCATION; i++)
        if (strcasecmp(directive, DIRECTIVES[i]) == 0)
            snprintf(texts[i], TEXT_SIZE, "%s", value);
}

static void read_system(netsnmp_variable_list *binding, oid scalar) {
    if (scalar == OBJECT_ID)
        snmp_set_var_typed_value(binding, ASN_OBJECT_ID, object_id, object_id_length * sizeof(oid));
    else if (scalar == UPTIME)
        snmp_set_var_typed_integer(binding, ASN_TIMETICKS,
                                   (long)(netsnmp_get_agent_uptime() & UINT32_MAX));
    else if (scalar == SERVICES)
        snmp_set_var_typed_integer(binding, ASN_INTEGER, END_TO_END_AND_APPLICATIONS);
    else
        snmp_set_var_typed_value(binding, ASN_OCTET_STR, texts[scalar], strlen(texts[scalar]));
}

static void read_engine(netsnmp_variable_list *binding, oid scalar) {
    u_char id[MAX_ENGINEID_LENGTH];
    if (scalar == ENGINE_ID)
        snmp_set_var_typed_value(binding, ASN_OCTET_STR, id, snmpv3_get_engineID(id, sizeof id));
    else
        snmp_set_var_typed_integer(binding, ASN_INTEGER,
                                   scalar == ENGINE_BOOTS  ? (long)snmpv3_local_snmpEngineBoots()
                                   : scalar == ENGINE_TIME ? (long)snmpv3_local_snmpEngineTime()
                                                           : UDP_MESSAGE_SIZE);
}

/* The scalar group's helper passes on only GETs of scalars that exist. */
static int handle_scalars(netsnmp_mib_handler *handler, netsnmp_handler_registration *registration,
                          netsnmp_agent_request_info *info, netsnmp_request_info *requests) {
    (void)handler, (void)registration, (void)info;
    for (netsnmp_request_info *request = requests; request; request = request->next) {
        netsnmp_variable_list *binding = request->requestvb;
        bool is_system = binding->name_length == PLUGIN_COUNT(SYSTEM_GROUP) + 2;
        (is_system ? read_system : read_engine)(binding, binding->name[binding->name_length - 2]);
    }
    return SNMP_ERR_NOERROR;
}

static void register_group(const char *name, const oid *group, size_t length, oid last) {
    netsnmp_register_scalar_group(
        netsnmp_create_handler_registration(name, handle_scalars, group, length, HANDLER_CAN_RONLY),
        1, last);
}

void scalars_register(const struct object_id *root) {
    object_id_length = library_oid(root, object_id);
    gethostname(texts[NAME], TEXT_SIZE - 1);
    for (size_t i = CONTACT; i <= LOCATION; i++)
        register_app_config_handler(DIRECTIVES[i], set_text, NULL, "TEXT");
    register_group("system", SYSTEM_GROUP, PLUGIN_COUNT(SYSTEM_GROUP), SERVICES);
    register_group("snmpEngine", ENGINE_GROUP, PLUGIN_COUNT(ENGINE_GROUP), ENGINE_MESSAGE_SIZE);
}
