/* The text of --web.config.file, in the format of Prometheus's exporter-toolkit. */
#ifndef HTTP_WEBCONFIG_H
#define HTTP_WEBCONFIG_H

#include <stdbool.h>
#include <stdint.h>

#include "common/buffer.h"

struct webconfig_list {
    char **items;
    size_t count, capacity;
};

/* PEM text, given in place or by a file's name. Both are NULL if it is absent. */
struct webconfig_pem {
    char *text, *file;
};

enum webconfig_client { WEBCONFIG_ASK = 1, WEBCONFIG_REQUIRE = 2, WEBCONFIG_VERIFY = 4 };
enum webconfig_version { WEBCONFIG_TLS12, WEBCONFIG_TLS13 };

struct webconfig {
    bool tls;
    struct webconfig_pem cert, key, client_ca;
    unsigned client; /* of enum webconfig_client */
    unsigned min_version, max_version, prefer_server;
    unsigned http2; /* accepted, and without effect: only HTTP/1.1 is served */
    struct webconfig_list allowed_sans, cipher_suites, curves;
    struct webconfig_list users, hashes; /* side by side */
    uint64_t rate_interval;              /* nanoseconds; 0 means no limit */
    uint64_t rate_burst;
};

/* Returns NULL, or what is wrong, which quotes no secret. Free that, and `config` either way. */
char *webconfig_parse(struct webconfig *config, const char *text, size_t length);
void webconfig_free(struct webconfig *config);

/* The item's index, or the list's count if it is absent. */
size_t webconfig_find(const struct webconfig_list *list, const char *item);

#endif
