/* The ports that a node should have: --collector.hca.expect. */
#ifndef HCA_EXPECT_H
#define HCA_EXPECT_H

#include <regex.h>

#include "plugin.h"

#define EXPECT_MAX_GROUPS 32

struct group {
    char name[PLUGIN_MAX_TEXT + 1];
    unsigned count;
    const char *link_layer; /* NULL for any */
    double gigabits;        /* 0 for any */
    char firmware[64];      /* empty for any */
    bool has_device;
    regex_t device;
};

struct groups {
    struct group *items;
    size_t count;
};

/* Reads count=8,link_layer=InfiniBand,rate=400,device=REGEX,firmware=VERSION,name=TEXT. Returns
 * NULL, or what is wrong with it. */
const char *expect_add(struct groups *groups, const char *text);
void expect_free(struct groups *groups);

/* Sets of groups have a bit for each. These are the groups that a device's name allows. */
uint32_t expect_for_device(const struct groups *groups, const char *name);
/* Those of `allowed` that also allow a link layer. */
uint32_t expect_for_link_layer(const struct groups *groups, uint32_t allowed,
                               const char *link_layer);
bool expect_names_firmware(const struct groups *groups, uint32_t set);

/* In Gb/s; 0 where none is expected. */
struct expected_rate {
    double least; /* that of its group */
    double most;  /* that of the fastest group that it may once have been in */
};

/* Narrows those to the groups that a port counts in, and gives the rate that it should have.
 * Of groups that differ in rate, a port is in the slowest that it has never been faster than. */
uint32_t expect_for_port(const struct groups *groups, uint32_t allowed, const char *link_layer,
                         double best_gigabits, struct expected_rate *rate);

#endif
