/* Object identifiers, and the root under which the exporter's objects lie. */
#include "snmp/oid.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/log.h"

const struct plugin_flag OID_ROOT_FLAG = {
    "snmp.root-oid", .fallback = OID_DEFAULT_ROOT, .placeholder = "OID",
    .help = "Where the MIB is rooted, for a site that has an enterprise number."};

const char *oid_parse_root(const char *text, struct object_id *root) {
    root->length = 0;
    char *end = NULL;
    for (const char *at = text + (*text == '.'); !end || *end; at = end + 1) {
        unsigned long long arc = strtoull(at, &end, 10);
        if (!isdigit((unsigned char)*at) || (*end && *end != '.'))
            return "give numbers and dots, such as 1.3.6.1.4.1.32473.1";
        if (arc > INT32_MAX) /* snmpd registers such a subtree, and then never finds it */
            return "its numbers must be below 2^31";
        if (root->length == OID_MAX_ROOT_LENGTH)
            return "a root has 20 numbers at most, which leaves room for the indexes";
        oid_append(root, (uint32_t)arc);
    }
    if (root->length < 3 || root->arcs[0] > 2 || root->arcs[1] > 39)
        return "a root has 3 numbers at least, of which the first is below 3 and the second below "
               "40";
    return root->arcs[root->length - 1] ? NULL : "a root cannot end in 0";
}

bool oid_root_of(const struct flags *flags, struct object_id *root) {
    const char *text = flags_text(flags, OID_ROOT_FLAG.name, 0);
    const char *fault = oid_parse_root(text, root);
    if (fault)
        log_error("--%s=%s: %s", OID_ROOT_FLAG.name, text, fault);
    return !fault;
}

int oid_compare(const uint32_t *left, size_t left_length, const uint32_t *right,
                size_t right_length) {
    for (size_t i = 0; i < left_length && i < right_length; i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return (left_length > right_length) - (left_length < right_length);
}

bool oid_starts_with(const struct object_id *id, const struct object_id *prefix) {
    return id->length >= prefix->length &&
           oid_compare(id->arcs, prefix->length, prefix->arcs, prefix->length) == 0;
}
