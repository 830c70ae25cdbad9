/* The plugin's flags, and what they say. Settings never change, so any thread may read them. */
#ifndef HCA_SETTINGS_H
#define HCA_SETTINGS_H

#include "plugins/hca/expect.h"

/* For what hardly ever changes: names, firmware, the peer. */
#define SETTINGS_RARE_INTERVAL (60 * PLUGIN_SECOND)

enum { SETTINGS_FLAG_COUNT = 28 };
extern const struct plugin_flag settings_flags[SETTINGS_FLAG_COUNT];

struct filter {
    bool given;
    regex_t expression;
};

struct settings {
    const struct plugin_host *host;
    uint64_t idle_interval;    /* the host's interval, at least */
    uint64_t traffic_interval; /* 0 unless traffic is sampled apart from the rest */
    uint64_t slow_interval, phy_interval, error_window;
    bool virtual_functions, mad, netlink, phy, compat;
    size_t queue_pair_limit;
    struct filter include, exclude;
    struct groups groups;
    uint64_t hold;
    uint64_t m_key;
    double pause_limit;
};

/* Logs one error and fails if a flag is bad. Free the settings either way. */
bool settings_read(struct settings *settings, const struct plugin_host *host);
void settings_free(struct settings *settings);

/* From when a source with this interval is due again. Its tick may come a little early. */
uint64_t settings_next_due(const struct settings *settings, uint64_t interval, uint64_t now);

bool settings_want_device(const struct settings *settings, const char *name);

#endif
