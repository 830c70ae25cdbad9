/* Keeps the chips of this host's share of the fabric, through discoveries that lack them. */
#include "plugins/fabric/chips.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

#define MAX_SHARDS 1024

bool shard_parse(const char *text, struct shard *shard) {
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || end[0] != '/' || !isdigit((unsigned char)end[1]))
        return false;
    unsigned long count = strtoul(end + 1, &end, 10);
    *shard = (struct shard){(unsigned)number, (unsigned)count};
    return !*end && number >= 1 && number <= count && count <= MAX_SHARDS;
}

/* By GUID, on which all hosts agree. GUIDs come in strides, so they are mixed first. */
bool shard_has(struct shard shard, uint64_t guid) {
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = guid * golden_ratio;
    mixed = (mixed ^ mixed >> 32) * golden_ratio;
    return (mixed >> 32) % shard.count + 1 == shard.number;
}

static int compare_names(const void *left, const void *right) {
    const struct chip *one = left, *other = right;
    int order = strcmp(one->system, other->system);
    if (!order)
        order = strcmp(one->board, other->board);
    return order ? order : strcmp(one->name, other->name);
}

static struct chip *find_or_add(struct chips *chips, const struct topology_node *node) {
    struct chip wanted = {.system = node->system, .board = node->board, .name = node->chip};
    struct chip **found = tfind(&wanted, &chips->by_name, compare_names);
    if (found)
        return *found;
    size_t text_size = strlen(node->system) + strlen(node->board) + strlen(node->chip) + 3;
    struct chip *chip = memory_new(1, sizeof *chip + text_size);
    char *text = (char *)(chip + 1);
    chip->system = text;
    chip->board = text = stpcpy(text, node->system) + 1;
    chip->name = text = stpcpy(text, node->board) + 1;
    stpcpy(text, node->chip);
    chips->items =
        memory_grow(chips->items, &chips->capacity, chips->count + 1, sizeof(struct chip *));
    return chips->items[chips->count++] =
               *(struct chip **)memory_check(tsearch(chip, &chips->by_name, compare_names));
}

static void grow_ports(struct chip *chip, unsigned port_count) {
    struct chip_port *ports = memory_new(port_count + 1, sizeof *ports);
    if (chip->ports)
        memcpy(ports, chip->ports, (chip->port_count + 1) * sizeof *ports);
    free(chip->ports);
    chip->ports = ports;
    chip->port_count = port_count;
}

static void attach(struct chip *chip, const struct topology_node *node) {
    if (node->port_count > chip->port_count)
        grow_ports(chip, node->port_count);
    bool replaced = chip->guid != node->guid;
    if (replaced)
        chip->abilities.known = false;
    chip->guid = node->guid;
    chip->node = node;
    for (unsigned number = 1; number <= node->port_count; number++) {
        const struct topology_port *live = &node->ports[number];
        struct chip_port *port = &chip->ports[number];
        port->listed |= live->peer || live->state > TOPOLOGY_DOWN;
        if (replaced || port->width != live->width || port->speed != live->speed)
            port->fec = MAD_FEC_UNKNOWN;
        port->width = live->width;
        port->speed = live->speed;
    }
}

static void forget(struct chips *chips, struct chip *chip) {
    tdelete(chip, &chips->by_name, compare_names);
    free(chip->ports);
    free(chip);
}

void chips_update(struct chips *chips, const struct topology *fabric, struct shard shard,
                  uint64_t now) {
    for (size_t i = 0; i < chips->count; i++)
        chips->items[i]->node = NULL;
    for (size_t i = 0; i < fabric->node_count; i++)
        if (shard_has(shard, fabric->nodes[i]->guid))
            attach(find_or_add(chips, fabric->nodes[i]), fabric->nodes[i]);
    size_t kept = 0;
    for (size_t i = 0; i < chips->count; i++) {
        struct chip *chip = chips->items[i];
        if (chip->node)
            chip->seen = now;
        if (now - chip->seen < CHIPS_MEMORY)
            chips->items[kept++] = chip;
        else
            forget(chips, chip);
    }
    chips->count = kept;
}

void chips_free(struct chips *chips) {
    for (size_t i = 0; i < chips->count; i++)
        forget(chips, chips->items[i]);
    free(chips->items);
    *chips = (struct chips){0};
}
