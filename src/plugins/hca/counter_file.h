/* A counter in a file of its own, and the record of what failed during a sample. */
#ifndef HCA_COUNTER_FILE_H
#define HCA_COUNTER_FILE_H

#include "plugins/hca/backoff.h"
#include "plugins/hca/sysfs.h"

/* For plugin_format.source. Those of MADs are in mad/counters.h. */
enum origin { ORIGIN_COUNTERS = 1, ORIGIN_COUNTERS_EXT, ORIGIN_DRIVER_FILE, ORIGIN_NETLINK };

struct counter_file {
    struct file file;
    struct plugin_format format;
    struct backoff backoff;
};

/* One reader's sample of one port or device. */
struct attempt {
    uint64_t now;
    unsigned failures;
    bool has_failing_file; /* one failed, or is being left alone since it did */
    bool skips_backoff;    /* try such files now */
    bool logged;
    int error; /* the sample's first failure */
    struct file culprit;
};

void attempt_begin(struct attempt *attempt, uint64_t now);
void attempt_note(struct attempt *attempt, const struct file *file, int error);
/* Logs a spell of failures when it starts and when it ends. */
void attempt_end(struct attempt *attempt, const struct plugin_host *host);

/* One that is always absent if the folder lacks the file. */
struct counter_file counter_file_find(const struct folder *folder, const char *name,
                                      struct plugin_format format);
/* A reading, or absent. */
struct plugin_value counter_file_read(struct counter_file *counter, struct attempt *attempt);
/* Reads files that one request to the driver serves. While all fail, it tries only one of them. */
void counter_file_read_group(struct counter_file *group, size_t count, struct attempt *attempt,
                             struct plugin_value *values);

#endif
