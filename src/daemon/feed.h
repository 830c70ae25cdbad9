/* The server's end of one collector: applies its records to its store, and judges its health. */
#ifndef DAEMON_FEED_H
#define DAEMON_FEED_H

#include "collector/record.h"
#include "core/store.h"
#include "daemon/state.h"

struct feed {
    struct store *store;
    uint32_t fingerprint; /* of the description that the store was made from */
    uint64_t timeout;
    uint64_t silence_limit; /* without a round for so long it is down, but not yet killed */
    struct state state;

    int socket; /* -1 if none */
    int32_t pid;
    bool greeted;
    uint64_t deadline; /* for its next round */
    uint64_t late;     /* when `silence_limit` runs out */

    uint64_t fresh_until; /* a reader who comes later asks for a round */
    uint64_t asked_at;    /* 0 unless it has yet to answer such a request */

    uint64_t starts, bad_records, cpu_time, duration;
};

void feed_init(struct feed *feed, struct store *store, uint32_t fingerprint, uint64_t timeout,
               uint64_t interval);

/* A new process takes over. */
void feed_connect(struct feed *feed, int socket, int32_t pid, uint64_t now);
void feed_close(struct feed *feed);

/* Reads one message. Call when the socket is readable. */
void feed_read(struct feed *feed);

/* A message may hold anything. What follows a malformed record in it is dropped. */
void feed_apply(struct feed *feed, const char *message, size_t length, uint64_t now);

/* Asks for a round, unless its values are fresh or it has been asked. */
void feed_ask(struct feed *feed, uint64_t now);

/* When feed_is_overdue() is next to be called. */
uint64_t feed_deadline(const struct feed *feed);

/* True, once, when the collector has missed its deadline. */
bool feed_is_overdue(struct feed *feed, uint64_t now);

#endif
