/* Knows where each kind of entry holds names and GUIDs, and has them replaced. */
#include "bundle/anonymise.h"

#include <endian.h>
#include <fnmatch.h>
#include <rdma/rdma_netlink.h>
#include <stdlib.h>

#include "bundle/aliases.h"
#include "bundle/source.h"
#include "bundle/tree.h"
#include "common/memory.h"
#include "hcactl/member.h"
#include "mad/decode.h"
#include "mad/wire.h"
#include "plugins/hca/netlink.h"
#include "topology/description.h"

/* Members of the daemon's JSON that come from its catalogues, and so are the same everywhere. */
#define CONSTANT_MEMBERS                                                                           \
    "@(collectors|version|meaning|advice|event|collector|table|condition|severity)"

static bool matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static bool is_description(const char *path) {
    return matches("@(sys/*/node_desc|mad/*/NodeDescription)", path);
}

/* Any file may repeat a name, as bnxt_re's hca_type does the description. But these hold only the
 * kernel's own words and interfaces' names, which a replay needs even if a host is called so. */
static bool may_hold_a_name(const char *path) {
    return matches("sys/*", path) &&
           !matches("*/@(state|phys_state|rate|link_layer|node_type|gid_attrs/*|ibdev|parent|"
                    "operstate|phys_port_name|slaves|mii_status|*_link_speed|aer_dev_*)",
                    path);
}

static struct line description_in(const char *path, struct entry entry) {
    struct line line = {0};
    if (matches("mad/*", path))
        mad_decode_description((const uint8_t *)entry.data + MAD_DATA_OFFSET, line.text);
    else
        snprintf(line.text, sizeof line.text, "%s", entry.data);
    return line;
}

enum pass { LEARN, REPLACE };

/* NOLINTNEXTLINE(misc-no-recursion): jansson bounds the depth of what it parses */
static void visit_json(struct aliases *aliases, json_t *value, enum pass pass, bool constant) {
    const char *key = NULL;
    size_t index = 0;
    json_t *inner = NULL;
    json_object_foreach(value, key, inner) {
        visit_json(aliases, inner, pass, constant || matches(CONSTANT_MEMBERS, key));
    }
    json_array_foreach(value, index, inner) {
        visit_json(aliases, inner, pass, constant);
    }
    if (json_is_string(value) && pass == LEARN && constant)
        aliases_allow(aliases, json_string_value(value));
    if (json_is_string(value) && pass == REPLACE && !constant) {
        char *text = aliases_replace_words(aliases, json_string_value(value));
        json_string_set_nocheck(value, text);
        free(text);
    }
}

/* Words that sysfs uses of the hardware are harmless wherever they appear. The name in a node's
 * description is replaced everywhere. */
static void learn_entry(struct aliases *aliases, const char *path, struct entry entry) {
    aliases_allow(aliases, path);
    if (is_description(path)) {
        struct description parts;
        struct line line = description_in(path, entry);
        line.text[strcspn(line.text, "\n")] = '\0';
        description_parse(&parts, line.text, description_is_switch(line.text), 0);
        if (parts.named)
            aliases_forbid(aliases, parts.system);
    } else if (matches("sys/*", path)) {
        aliases_allow(aliases, entry.data);
    }
}

static void replace_guid(struct aliases *aliases, void *place, bool big_endian) {
    uint64_t guid = 0;
    memcpy(&guid, place, sizeof guid);
    guid = big_endian ? htobe64(aliases_guid(aliases, be64toh(guid))) : aliases_guid(aliases, guid);
    memcpy(place, &guid, sizeof guid);
}

/* A subnet attribute is followed by a route or by reserved bytes, where a node may leave anything.
 */
static void replace_in_mad(struct aliases *aliases, const char *path, char *packet) {
    const struct source_attribute *attribute = source_attribute_of((uint8_t *)packet);
    char *data = packet + MAD_DATA_OFFSET;
    for (size_t i = 0; i < sizeof attribute->guids && attribute->guids[i]; i++)
        replace_guid(aliases, packet + attribute->guids[i], true);
    if (attribute->subnet)
        memset(data + MAD_SUBNET_DATA_SIZE, 0,
               MAD_PACKET_SIZE - MAD_DATA_OFFSET - MAD_SUBNET_DATA_SIZE);
    if (is_description(path)) {
        char *text = aliases_replace_words(aliases, data);
        memset(data, 0, MAD_SUBNET_DATA_SIZE);
        memcpy(data, text, strnlen(text, MAD_SUBNET_DATA_SIZE));
        free(text);
    }
}

static void replace_in_netlink(struct aliases *aliases, void *message) {
    struct attributes rest = netlink_payload(message, 0);
    for (const struct nlattr *attribute; (attribute = netlink_next(&rest));) {
        uint16_t type = mnl_attr_get_type(attribute);
        char *payload = mnl_attr_get_payload(attribute);
        size_t length = mnl_attr_get_payload_len(attribute);
        bool guid = type == RDMA_NLDEV_ATTR_NODE_GUID || type == RDMA_NLDEV_ATTR_SYS_IMAGE_GUID ||
                    type == RDMA_NLDEV_ATTR_SUBNET_PREFIX;
        if (guid && length == sizeof(uint64_t))
            replace_guid(aliases, payload, false);
        else if (memchr(payload, '\0', length))
            aliases_replace_numbers(aliases, payload);
    }
}

static void replace_entry(struct aliases *aliases, struct contents *into, const char *path,
                          struct entry entry) {
    char *data = memcpy(memory_new(entry.size + 1, 1), entry.data, entry.size);
    if (matches("mad/*", path)) {
        replace_in_mad(aliases, path, data);
    } else if (matches("netlink/*", path)) {
        replace_in_netlink(aliases, data);
    } else if (entry.kind == ENTRY_FILE && is_description(path)) {
        free(data);
        data = aliases_replace_words(aliases, entry.data);
        entry.size = strlen(data);
    } else if (entry.kind == ENTRY_FILE && may_hold_a_name(path)) {
        aliases_replace_numbers(aliases, data);
        char *text = aliases_replace_forbidden(aliases, data);
        free(data);
        data = text;
        entry.size = strlen(data);
    } else {
        aliases_replace_numbers(aliases, data);
    }
    struct path new_path = files_path("%s", path);
    aliases_replace_numbers(aliases, new_path.text);
    contents_add(into, new_path.text, (struct entry){entry.kind, data, entry.size});
    free(data);
}

void anonymise(struct contents *contents, json_t *status, json_t *events) {
    struct aliases *aliases = aliases_new();
    struct contents replaced = contents_new();
    const char *path = NULL;
    json_t *value = NULL;
    aliases_forbid(aliases, member_text(status, "host"));
    json_object_foreach(contents->entries, path, value) {
        learn_entry(aliases, path, contents_entry(value));
    }
    /* A node without a name describes itself by its device's, which paths keep. */
    json_object_foreach(contents->entries, path, value) {
        if (fnmatch(TREE_LIST "/*", path, FNM_PATHNAME) == 0)
            aliases_keep(aliases, path + sizeof TREE_LIST);
    }
    for (enum pass pass = LEARN; pass <= REPLACE; pass++) {
        visit_json(aliases, status, pass, false);
        visit_json(aliases, events, pass, false);
    }
    json_object_foreach(contents->entries, path, value) {
        replace_entry(aliases, &replaced, path, contents_entry(value));
    }
    json_object_foreach(contents->problems, path, value) {
        struct path what = files_path("%s", path);
        aliases_replace_numbers(aliases, what.text);
        contents_add_problem(&replaced, what.text, json_string_value(value));
    }
    contents_free(contents);
    *contents = replaced;
    aliases_free(aliases);
}
