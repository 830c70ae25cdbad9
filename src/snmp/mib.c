/* Writes HCA-EXPORTER-MIB from catalogues: its heading, its notifications and its compliance. */
#include "snmp/mib.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/log.h"
#include "common/memory.h"
#include "core/self.h"
#include "snmp/mib_table.h"

#define MODULE "hcaExporterMIB"

/* Move it on when a release changes the shipped plugins' objects. */
#define REVISION "202612250000Z"

static const char ABOUT[] =
    "The health of a node's InfiniBand and RDMA adapters, of its OpenMP jobs and of the fabric, as "
    "hca-exporter serves it.\n"
    "All objects are read-only. A value that is unknown, or whose source has stopped answering, "
    "has no instance: it is never served as 0. A row's index is made of its name, so it is the "
    "same after a restart.\n"
    "'hcactl mib' writes this module from the plugins that are installed.";

/* The nodes from which a root may be reached, the nearest first. */
static const struct ancestor {
    const char *id, *name, *module;
} ANCESTORS[] = {
    {OID_PLAYPEN, "netSnmpPlaypen", "NET-SNMP-MIB"},
    {"1.3.6.1.4.1", "enterprises", "SNMPv2-SMI"},
    {"1.3.6.1.3", "experimental", "SNMPv2-SMI"},
    {"1.3.6.1", "internet", "SNMPv2-SMI"},
};

/* NULL if it is reached from the top. */
static const struct ancestor *find_ancestor(const struct object_id *root, size_t *depth) {
    for (size_t i = 0; i < PLUGIN_COUNT(ANCESTORS); i++) {
        struct object_id id;
        oid_parse_root(ANCESTORS[i].id, &id);
        *depth = id.length;
        if (root->length > id.length && oid_starts_with(root, &id))
            return &ANCESTORS[i];
    }
    *depth = 1;
    return NULL;
}

/* SMI asks that no more is imported than is used, and that depends on the plugins. */
static void write_imports(FILE *out, const struct object_id *root, const char *body) {
    const struct ancestor *ancestor = find_ancestor(root, &(size_t){0});
    fprintf(out,
            "HCA-EXPORTER-MIB DEFINITIONS ::= BEGIN\n\nIMPORTS\n"
            "    TEXTUAL-CONVENTION, TimeStamp\n        FROM SNMPv2-TC\n"
            "    MODULE-COMPLIANCE, OBJECT-GROUP, NOTIFICATION-GROUP\n        FROM SNMPv2-CONF\n"
            "    MODULE-IDENTITY, OBJECT-TYPE, NOTIFICATION-TYPE,\n    Counter64, Gauge32%s%s",
            strstr(body, "SYNTAX      Integer32\n") ? ", Integer32" : "",
            strstr(body, "SYNTAX      Unsigned32\n") ? ", Unsigned32" : "");
    if (ancestor)
        fprintf(out,
                strcmp(ancestor->module, "SNMPv2-SMI") == 0 ? ", %s"
                                                            : "\n        FROM SNMPv2-SMI\n    %s",
                ancestor->name);
    fprintf(out, "\n        FROM %s;\n", ancestor ? ancestor->module : "SNMPv2-SMI");
}

/* Each arc between the ancestor and the root needs a name. */
static void write_root(struct smi *smi, const struct object_id *root) {
    static const char *const TOP[] = {"ccitt", "iso", "joint-iso-ccitt"};
    size_t depth = 0;
    const struct ancestor *ancestor = find_ancestor(root, &depth);
    buffer_format(&smi->text, "    ::= { %s", ancestor ? ancestor->name : TOP[root->arcs[0]]);
    for (; depth + 1 < root->length; depth++)
        buffer_format(&smi->text, " hcaRootArc%zu(%u)", depth + 1, root->arcs[depth]);
    buffer_format(&smi->text, " %u }\n", root->arcs[depth]);
}

static void write_heading(struct smi *smi, const struct object_id *root) {
    smi_begin(smi, MODULE, "", "MODULE-IDENTITY");
    smi_quoted(smi, "LAST-UPDATED", REVISION);
    smi_quoted(smi, "ORGANIZATION", "The hca-exporter project");
    smi_quoted(smi, "CONTACT-INFO", "See the README that comes with hca-exporter.");
    smi_prose(smi, ABOUT);
    smi_quoted(smi, "REVISION", REVISION);
    smi_prose(smi, "The objects of this release.");
    write_root(smi, root);

    smi_begin(smi, "HcaText", "", "::= TEXTUAL-CONVENTION");
    smi_quoted(smi, "DISPLAY-HINT", "255t");
    smi_describe(smi, "Printable UTF-8. Any other byte of the original is spelled out in hex.");
    smi_clause(smi, "SYNTAX", "OCTET STRING (SIZE (0..255))");
    smi_begin(smi, "HcaFlag", "", "::= TEXTUAL-CONVENTION");
    smi_describe(smi, "Whether a condition holds, with the numbers that /metrics has.");
    smi_clause(smi, "SYNTAX", "INTEGER { clear(0), raised(1) }");

    smi_node(smi, "hcaNotifications", "", MODULE, SUBTREE_NOTIFICATIONS);
    smi_node(smi, "hcaObjects", "", MODULE, SUBTREE_OBJECTS);
    smi_node(smi, "hcaConformance", "", MODULE, SUBTREE_CONFORMANCE);
    smi_node(smi, "hcaCompliances", "", "hcaConformance", 1);
    smi_node(smi, "hcaGroups", "", "hcaConformance", 2);
}

/* "gpu_power" gives hcaGpuPower and the suffix. */
static char *node_name(const struct plugin *plugin, const char *suffix) {
    struct buffer name = {0};
    buffer_add(&name, "hca");
    for (const char *at = plugin->name; *at; at++)
        if (isalnum((unsigned char)*at))
            buffer_format(&name, "%c",
                          at > plugin->name && isalnum((unsigned char)at[-1])
                              ? *at
                              : toupper((unsigned char)*at));
    buffer_add(&name, suffix);
    return buffer_text(&name);
}

static bool write_plugin(struct smi *smi, const struct subtree *subtree) {
    const struct plugin *plugin = subtree->plugin;
    const struct smi mark = *smi;
    char *objects = node_name(plugin, "Objects");
    char *groups = node_name(plugin, "Groups");
    smi_node(smi, objects, "", "hcaObjects", plugin->snmp_arc);
    smi_node(smi, groups, "", "hcaGroups", plugin->snmp_arc);
    for (size_t i = 0; i < subtree->table_count; i++)
        mib_table_write(smi, &subtree->tables[i], objects, groups);
    free(objects);
    free(groups);
    const char *bad = smi_bad_name(smi, mark.name_count);
    if (!bad)
        return true;
    log_error("the plugin %s is left out of the MIB: its name %s is taken, or has over 64 "
              "characters",
              plugin->name, bad);
    smi_rewind(smi, &mark);
    return false;
}

static void write_notifications(struct smi *smi, const struct subtree *own) {
    static const char *const NOTIFICATIONS[][2] = {
        [SUBTREE_RAISED] = {"hcaConditionRaised",
                            "A port, a job, a board or the exporter has a new condition. The "
                            "objects are its row in hcaRaisedTable. Notices are sent only if the "
                            "agent is asked to. Notifications are limited in rate, and wait while "
                            "the master agent is away, so one may come late."},
        [SUBTREE_CLEARED] = {"hcaConditionCleared",
                             "A condition has ended, or what had it is gone. The objects are those "
                             "of its hcaConditionRaised."},
    };
    for (unsigned arc = SUBTREE_RAISED; arc <= SUBTREE_CLEARED; arc++) {
        smi_begin(smi, NOTIFICATIONS[arc][0], "", "NOTIFICATION-TYPE");
        mib_table_list_objects(smi, subtree_find(own, SELF_RAISED));
        smi_describe(smi, NOTIFICATIONS[arc][1]);
        smi_end(smi, "hcaNotifications", "", arc);
    }
    smi_begin(smi, "hcaNotificationGroup", "", "NOTIFICATION-GROUP");
    smi_clause(smi, "NOTIFICATIONS", "{ hcaConditionRaised, hcaConditionCleared }");
    smi_describe(smi, "The raising and the clearing of conditions.");
    smi_end(smi, "hcaConformance", "", 3);
}

/* The clauses of hcaCompliance for a plugin's groups. */
static void add_groups(struct buffer *out, const struct subtree *subtree, bool mandatory) {
    for (size_t i = 0; i < subtree->table_count; i++) {
        const char *name = subtree->tables[i].table->declared->snmp_name;
        if (mandatory)
            buffer_format(out, "            %s" MIB_TABLE_GROUP ",\n", name);
        else
            buffer_format(out,
                          "        GROUP %s" MIB_TABLE_GROUP "\n"
                          "        DESCRIPTION \"Served while the %s collector is enabled.\"\n",
                          name, subtree->plugin->name);
    }
    if (mandatory)
        buffer_add(out, "            hcaNotificationGroup\n        }\n");
}

static void write_compliance(struct smi *smi, const char *groups) {
    smi_begin(smi, "hcaCompliance", "", "MODULE-COMPLIANCE");
    smi_describe(smi, "What hca-exporter serves.");
    buffer_format(&smi->text, "    MODULE\n        MANDATORY-GROUPS {\n%s", groups);
    smi_end(smi, "hcaCompliances", "", 1);
}

bool mib_print(const struct catalogue *const *catalogues, size_t count,
               const struct object_id *root, FILE *out) {
    struct smi smi = {0};
    struct buffer groups = {0};
    bool whole = true;
    write_heading(&smi, root);
    for (size_t i = 0; i < count; i++) {
        struct subtree subtree = subtree_new(catalogues[i], root);
        if (subtree.table_count && !write_plugin(&smi, &subtree))
            whole = false;
        else
            add_groups(&groups, &subtree, i == 0);
        if (i == 0)
            write_notifications(&smi, &subtree);
        subtree_free(&subtree);
    }
    write_compliance(&smi, buffer_text(&groups));
    write_imports(out, root, buffer_text(&smi.text));
    fprintf(out, "%s\nEND\n", buffer_text(&smi.text));
    buffer_free(&groups);
    smi_free(&smi);
    return whole;
}
