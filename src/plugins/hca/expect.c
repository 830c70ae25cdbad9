/* The ports that a node should have: --collector.hca.expect. */
#include "plugins/hca/expect.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "plugins/hca/parse.h"

enum { LONGEST_DEFINITION = 1024, MOST_PORTS = 65535 };

static const char *set_count(struct group *group, const char *value) {
    uint64_t count = 0;
    if (!parse_count(value, &count) || count == 0 || count > MOST_PORTS)
        return "count must be a whole number from 1 to 65535";
    group->count = (unsigned)count;
    return NULL;
}

static const char *set_link_layer(struct group *group, const char *value) {
    static const char *const layers[] = {"InfiniBand", "Ethernet", "Unknown"};
    for (size_t i = 0; i < PLUGIN_COUNT(layers); i++)
        if (strcasecmp(value, layers[i]) == 0)
            group->link_layer = layers[i];
    return group->link_layer ? NULL : "link_layer must be InfiniBand, Ethernet or Unknown";
}

static const char *set_rate(struct group *group, const char *value) {
    group->gigabits = value[strspn(value, "0123456789.")] ? NAN : parse_leading_number(value);
    return group->gigabits > 0 ? NULL : "rate must be a number of Gb/s, such as 400";
}

static const char *set_device(struct group *group, const char *value) {
    group->has_device = *value && regcomp(&group->device, value, REG_EXTENDED | REG_NOSUB) == 0;
    return group->has_device ? NULL : "device must be a regular expression";
}

static const char *set_firmware(struct group *group, const char *value) {
    size_t length = (size_t)snprintf(group->firmware, sizeof group->firmware, "%s", value);
    return length && length < sizeof group->firmware && !strchr(value, ',')
               ? NULL
               : "firmware must be one version, such as 28.41.1000";
}

static const char *set_name(struct group *group, const char *value) {
    snprintf(group->name, sizeof group->name, "%s", value);
    return *value ? NULL : "name must not be empty";
}

static const struct {
    const char *key;
    const char *(*set)(struct group *group, const char *value);
} keys[] = {
    {"count", set_count}, {"link_layer", set_link_layer},
    {"rate", set_rate},   {"device", set_device},
    {"name", set_name},   {"firmware", set_firmware},
};

/* A regular expression may hold commas, so only one before "word=" ends a part. */
static char *end_of_part(char *part) {
    for (char *comma = strchr(part, ','); comma; comma = strchr(comma + 1, ',')) {
        const char *after = comma + 1 + strcspn(comma + 1, ",=");
        if (*after == '=')
            return comma;
    }
    return NULL;
}

static const char *set_part(struct group *group, char *part, unsigned *given) {
    char *value = strchr(part, '=');
    if (value) {
        *value++ = '\0';
        parse_trim(part);
        parse_trim(value);
    }
    for (unsigned i = 0; value && i < PLUGIN_COUNT(keys); i++) {
        if (strcasecmp(part, keys[i].key) != 0)
            continue;
        if (*given & 1U << i)
            return "a key is given twice; repeat the flag for another group";
        *given |= 1U << i;
        return keys[i].set(group, value);
    }
    return "it takes count=N, and optionally link_layer=, rate=, device=, firmware= and name=";
}

static const char *read_group(struct group *group, const char *text) {
    char copy[LONGEST_DEFINITION + 1];
    if (snprintf(copy, sizeof copy, "%s", text) > LONGEST_DEFINITION)
        return "it is longer than 1024 bytes";
    set_name(group, text);
    unsigned given = 0;
    for (char *part = copy, *end = NULL; part; part = end ? end + 1 : NULL) {
        end = end_of_part(part);
        if (end)
            *end = '\0';
        const char *problem = set_part(group, part, &given);
        if (problem)
            return problem;
    }
    return group->count ? NULL : "it needs count=N";
}

const char *expect_add(struct groups *groups, const char *text) {
    if (groups->count == EXPECT_MAX_GROUPS)
        return "there can be 32 groups at most";
    if (!groups->items)
        groups->items = memory_new(EXPECT_MAX_GROUPS, sizeof *groups->items);
    struct group *group = &groups->items[groups->count++];
    const char *problem = read_group(group, text);
    for (const struct group *other = groups->items; !problem && other < group; other++)
        if (strcmp(other->name, group->name) == 0)
            problem = "another group has the same name";
    return problem;
}

void expect_free(struct groups *groups) {
    for (size_t i = 0; i < groups->count; i++)
        if (groups->items[i].has_device)
            regfree(&groups->items[i].device);
    free(groups->items);
}

uint32_t expect_for_device(const struct groups *groups, const char *name) {
    uint32_t allowed = 0;
    for (size_t i = 0; i < groups->count; i++)
        if (!groups->items[i].has_device ||
            regexec(&groups->items[i].device, name, 0, NULL, 0) == 0)
            allowed |= 1U << i;
    return allowed;
}

uint32_t expect_for_link_layer(const struct groups *groups, uint32_t allowed,
                               const char *link_layer) {
    for (size_t i = 0; i < groups->count; i++)
        if (groups->items[i].link_layer && strcasecmp(groups->items[i].link_layer, link_layer) != 0)
            allowed &= ~(1U << i);
    return allowed;
}

bool expect_names_firmware(const struct groups *groups, uint32_t set) {
    for (size_t i = 0; i < groups->count; i++)
        if (set >> i & 1 && *groups->items[i].firmware)
            return true;
    return false;
}

static bool fits_better(double rate, double rival, double best) {
    return rival < best || rival == 0 ? rate > rival : rate >= best && rate < rival;
}

uint32_t expect_for_port(const struct groups *groups, uint32_t allowed, const char *link_layer,
                         double best_gigabits, struct expected_rate *rate) {
    *rate = (struct expected_rate){0};
    allowed = expect_for_link_layer(groups, allowed, link_layer);
    for (size_t i = 0; i < groups->count; i++) {
        const struct group *group = &groups->items[i];
        if (allowed & 1U << i && group->gigabits > 0 &&
            fits_better(group->gigabits, rate->least, best_gigabits))
            rate->least = group->gigabits;
        if (allowed & 1U << i && group->gigabits > rate->most)
            rate->most = group->gigabits;
    }
    for (size_t i = 0; i < groups->count; i++)
        if (groups->items[i].gigabits > 0 && groups->items[i].gigabits != rate->least)
            allowed &= ~(1U << i);
    return allowed;
}
