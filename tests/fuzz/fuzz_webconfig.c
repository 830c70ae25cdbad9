/* --web.config.file: whatever is accepted is whole, and promises no check that it cannot make. */
#include <stdlib.h>

#include "http/webconfig.h"

static bool is_sound(const struct webconfig *config) {
    bool has_authority = config->client_ca.text || config->client_ca.file;
    bool has_identity =
        (config->cert.text || config->cert.file) && (config->key.text || config->key.file);
    return config->users.count == config->hashes.count && config->tls == has_identity &&
           (!config->client || config->tls) &&
           has_authority == ((config->client & WEBCONFIG_VERIFY) != 0) &&
           (!config->allowed_sans.count || has_authority) &&
           (!config->rate_interval || config->rate_burst);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct webconfig config;
    char *fault = webconfig_parse(&config, (const char *)data, size);
    if (!fault && !is_sound(&config))
        abort();
    free(fault);
    webconfig_free(&config);
    return 0;
}
