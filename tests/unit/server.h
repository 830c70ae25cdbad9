/* The server's real stores, rules and saved state, on simulated clocks, for one plugin. It can be
 * stopped, killed and rebooted. One at a time, since a plugin's host takes no context. */
#ifndef UNIT_SERVER_H
#define UNIT_SERVER_H

#include "core/verdict.h"
#include "core/view.h"
#include "journal/remembered.h"

extern struct server {
    uint64_t now;        /* monotonic; move it on between rounds */
    int64_t wall_offset; /* add to it to step the wall clock */
    const char *host_name;
    bool forgetful; /* a start finds nothing saved but the totals */
    bool awaited;   /* a reader waits for the next round */
    uint64_t fresh_until;

    struct flags *flags;
    struct store *store;
    struct acks acks;
    struct plugin_host host; /* for the plugin; its paths and its log are the test's to set */
    struct buffer events;    /* "raised down/mlx5_0/1\n" for each, since the test last emptied it */
} server;

/* The words end with NULL. */
void server_open(const struct plugin *plugin, char *const *words, uint64_t interval);
void server_close(void);

/* Call when collect() has returned. It publishes, and saves what the daemon would. */
void server_end_round(void);

enum server_ending { SERVER_STOPPED, SERVER_KILLED };

/* Move the clock on between the two. */
void server_end(enum server_ending ending);
void server_start(void);
/* Between them too: the monotonic clock starts again, at `uptime`. */
void server_reboot(uint64_t uptime);

/* As `hcactl ack` and `hcactl forget` do. Returns how many matched. */
int64_t server_command(const char *command, const char *pattern, double seconds);

/* `keys` are joined by spaces. What /metrics and SNMP would serve. Absent is -1, or NULL. */
int64_t server_value(unsigned table, const char *keys, unsigned column);
const char *server_text(unsigned table, const char *keys, unsigned column);
const struct condition *server_condition(unsigned table, const char *keys, unsigned column);
size_t server_rows(unsigned table);

/* What `hcactl check` would say. `ignored` may be NULL. */
enum verdict_level server_verdict(const char *ignored);

/* How many of the events start with this. */
size_t server_count_events(const char *start);

#endif
