/* Object identifiers, and the root under which the exporter's objects lie. */
#ifndef SNMP_OID_H
#define SNMP_OID_H

#include "common/flags.h"

enum { OID_MAX_LENGTH = 128, OID_MAX_ROOT_LENGTH = 20 };

/* The project has no enterprise number, so the default root is in net-snmp's playpen. */
#define OID_PLAYPEN "1.3.6.1.4.1.8072.9999.9999"
#define OID_DEFAULT_ROOT OID_PLAYPEN ".19315"

struct object_id {
    size_t length;
    uint32_t arcs[OID_MAX_LENGTH];
};

extern const struct plugin_flag OID_ROOT_FLAG;

/* Reads dotted numbers. Returns NULL, or why they cannot be a root. */
const char *oid_parse_root(const char *text, struct object_id *root);

/* Logs one line and fails if the flag is bad. */
bool oid_root_of(const struct flags *flags, struct object_id *root);

static inline void oid_append(struct object_id *id, uint32_t arc) {
    id->arcs[id->length++] = arc;
}

/* Like strcmp(). */
int oid_compare(const uint32_t *left, size_t left_length, const uint32_t *right,
                size_t right_length);

bool oid_starts_with(const struct object_id *id, const struct object_id *prefix);

#endif
