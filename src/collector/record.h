/* What a collector tells the server. A message on their socket holds whole records. Both ends come
 * from one build, so this format is private and has no version. */
#ifndef COLLECTOR_RECORD_H
#define COLLECTOR_RECORD_H

#include "collector/wire.h"
#include "common/buffer.h"
#include "core/catalogue.h"

enum {
    RECORD_SOCKET = 3,               /* the collector's descriptor */
    RECORD_MAX_MESSAGE = 128 * 1024, /* below the kernel's default socket buffer */
    RECORD_MAX_SIZE = 64 + (PLUGIN_MAX_KEYS + PLUGIN_MAX_COLUMNS) * (PLUGIN_MAX_TEXT + 6),
};

enum record_type {
    RECORD_HELLO = 1,
    RECORD_SAMPLE,
    RECORD_KEEP,
    RECORD_SWEEP,
    RECORD_END,
    RECORD_PROGRESS,
    /* The server answers with one message: as many SAMPLEs as fit, then a RECALL to send for the
     * rest, whose cursor is 0 if there is none. */
    RECORD_RECALL,
    RECORD_OUTDATE,
    RECORD_WANTED, /* from the server, in a message of its own: a reader waits */
    RECORD_ROUND,  /* collect() returned */
};

struct record {
    enum record_type type;
    uint32_t fingerprint;        /* HELLO: the hash of the plugin's description */
    struct plugin_sample sample; /* SAMPLE; its table for KEEP, SWEEP and END; keys for KEEP */
    size_t key_count;            /* KEEP, and OUTDATE, which is like it */
    uint64_t time;               /* OUTDATE */
    const char *place;           /* END */
    uint64_t cursor;             /* RECALL, which has a table too */
    struct record_round {
        uint64_t duration, cpu_time, next; /* the CPU time is since the previous round */
        uint64_t fresh_until;              /* PLUGIN_FOREVER if it takes no requests */
        uint64_t awaited;                  /* 1 if it answers a WANTED */
    } round;
};

/* The record's table and key count are in range. */
void record_write(struct buffer *out, const struct plugin *plugin, const struct record *record);

/* Strings point into the message, and a sample's values into `values`. */
bool record_read(struct wire *in, const struct catalogue *catalogue, struct record *record,
                 struct plugin_value values[PLUGIN_MAX_COLUMNS]);

#endif
