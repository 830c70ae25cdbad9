/* --web.config.file and the files that it names, kept up to date. They are compared by content,
 * which sees a rewrite, a rename and a moved link alike, and only when a client comes. */
#include "http/policy.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"

enum { MAX_FILE = 1 << 20, CHUNK = 16384 };

struct policy_source {
    const char *path;
    policy_opener *opener;
    struct policy *current;
    uint64_t checked;
    char *fault; /* the one last logged */
};

struct policy *policy_hold(struct policy *policy) {
    policy->references++;
    return policy;
}

void policy_release(struct policy *policy) {
    if (!policy || --policy->references > 0)
        return;
    tls_free(policy->tls);
    webconfig_free(&policy->config);
    buffer_free(&policy->contents);
    free(policy);
}

/* Appends the file. Returns NULL, or why not. */
static const char *read_file(const struct policy_source *source, const char *path,
                             struct buffer *out) {
    int file = source->opener(path);
    if (file < 0)
        return strerror(errno);
    size_t limit = out->length + MAX_FILE;
    ssize_t got = 0;
    while (out->length <= limit && (got = read(file, buffer_reserve(out, CHUNK), CHUNK)) > 0)
        out->length += (size_t)got;
    const char *reason = got < 0 ? strerror(errno) : NULL;
    close(file);
    return out->length > limit ? "it is larger than 1 MiB" : reason;
}

/* A relative name starts from the configuration's folder. */
static char *read_pem(const struct policy_source *source, struct webconfig_pem *pem,
                      struct buffer *contents) {
    if (!pem->file)
        return NULL;
    const char *slash = strrchr(source->path, '/');
    int folder_length = slash && *pem->file != '/' ? (int)(slash + 1 - source->path) : 0;
    char *path = memory_format("%.*s%s", folder_length, source->path, pem->file);
    free(pem->file);
    pem->file = path;
    size_t start = contents->length;
    const char *reason = read_file(source, path, contents);
    if (reason)
        return memory_format("cannot read %s: %s", path, reason);
    pem->text = memory_text(buffer_text(contents) + start);
    return NULL;
}

static char *read_files(const struct policy_source *source, struct policy *policy) {
    struct webconfig *config = &policy->config;
    struct buffer *contents = &policy->contents;
    const char *reason = read_file(source, source->path, contents);
    if (reason)
        return memory_text(reason);
    char *fault = webconfig_parse(config, buffer_text(contents), contents->length);
    struct webconfig_pem *pems[] = {&config->cert, &config->key, &config->client_ca};
    for (size_t i = 0; !fault && i < PLUGIN_COUNT(pems); i++)
        fault = read_pem(source, pems[i], contents);
    return fault;
}

/* Returns the change that a reload must refuse, or NULL. A file that is read while it is being
 * written looks like one with fewer settings, and must not open the server up. */
static const char *find_lost_protection(const struct webconfig *old, const struct webconfig *new) {
    if (old->tls != new->tls)
        return "turning TLS on or off";
    if (old->client & ~new->client || (old->allowed_sans.count && !new->allowed_sans.count))
        return "dropping a check of client certificates";
    return old->users.count && !new->users.count ? "removing every user" : NULL;
}

static void warn_if_open(const char *path, const struct webconfig *config) {
    if (!config->tls && !config->users.count)
        log_warn("--web.config.file=%s: it sets neither TLS nor users", path);
    if (config->client &&
        !(config->client & WEBCONFIG_REQUIRE && config->client & WEBCONFIG_VERIFY))
        log_warn("--web.config.file=%s: this client_auth_type keeps nobody out; only "
                 "RequireAndVerifyClientCert does",
                 path);
}

static char *adopt(struct policy_source *source, struct policy *policy) {
    const struct policy *old = source->current;
    const char *loss = old ? find_lost_protection(&old->config, &policy->config) : NULL;
    char *fault = loss ? memory_format("%s takes a restart", loss) : NULL;
    if (!fault && policy->config.tls)
        policy->tls = tls_new(&policy->config, &fault);
    if (fault)
        return fault;
    if (old)
        log_info("--web.config.file=%s: reloaded", source->path);
    warn_if_open(source->path, &policy->config);
    policy_release(source->current);
    source->current = policy;
    return NULL;
}

static bool is_same(const struct policy *old, const struct policy *new) {
    return old && old->contents.length ==
                      new->contents.length &&memcmp(old->contents.data, new->contents.data,
                                                    new->contents.length) == 0;
}

static void load(struct policy_source *source) {
    struct policy *policy = policy_hold(memory_new(1, sizeof *policy));
    char *fault = read_files(source, policy);
    if (!fault && !is_same(source->current, policy))
        fault = adopt(source, policy);
    else if (!fault && source->fault)
        log_info("--web.config.file=%s: it is as it was", source->path);
    if (fault && !(source->fault && strcmp(fault, source->fault) == 0))
        log_error("--web.config.file=%s: %s%s", source->path, fault,
                  source->current ? "; keeping the earlier settings" : "");
    if (source->current != policy)
        policy_release(policy);
    free(source->fault);
    source->fault = fault;
    source->checked = clock_now();
}

struct policy_source *policy_source_new(const char *path, policy_opener *opener) {
    struct policy_source *source = memory_new(1, sizeof *source);
    *source = (struct policy_source){.path = path && *path ? path : NULL, .opener = opener};
    if (source->path)
        load(source);
    else
        source->current = policy_hold(memory_new(1, sizeof(struct policy)));
    if (source->current)
        return source;
    policy_source_free(source);
    return NULL;
}

void policy_source_free(struct policy_source *source) {
    if (!source)
        return;
    policy_release(source->current);
    free(source->fault);
    free(source);
}

struct policy *policy_current(struct policy_source *source) {
    if (source->path && clock_now() >= source->checked + PLUGIN_SECOND)
        load(source);
    return source->current;
}
