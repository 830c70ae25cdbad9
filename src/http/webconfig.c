/* Reads --web.config.file. A key that is unknown, repeated or not implemented is refused: ignoring
 * it would leave the operator trusting a protection that is not there. */
#include "http/webconfig.h"

#include <stdarg.h>
#include <stdlib.h>
#include <yaml.h>

#include "common/flags.h"
#include "common/memory.h"

enum { BCRYPT_LENGTH = 60, BCRYPT_PREFIX = 7, MIN_COST = 4, MAX_COST = 14, MAX_BURST = 1000000 };

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    struct webconfig *config;
    char *fault;
};

struct choice {
    const char *name;
    unsigned value;
};

/* `read` begins at the first event of a value that is not null, and ends at its last. */
struct key {
    const char *name;
    bool (*read)(struct reader *reader, const struct key *key, void *field);
    size_t offset;
    const struct choice *choices;
    const struct key *keys;
};

__attribute__((format(printf, 2, 3))) static bool fail(struct reader *reader, const char *format,
                                                       ...) {
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    reader->fault = memory_format("line %zu: %s", reader->event.start_mark.line + 1, reason);
    return false;
}

static const char *scalar(const struct reader *reader) {
    return reader->event.type == YAML_SCALAR_EVENT ? (char *)reader->event.data.scalar.value : NULL;
}

static bool advance(struct reader *reader) {
    const yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (!yaml_parser_parse(&reader->parser, &reader->event)) {
        reader->fault = parser->error == YAML_READER_ERROR
                            ? memory_format("byte %zu: %s; save it as UTF-8",
                                            parser->problem_offset + 1, parser->problem)
                            : memory_format("line %zu: not YAML: %s (indent with spaces, not tabs)",
                                            parser->problem_mark.line + 1, parser->problem);
        return false;
    }
    if (scalar(reader) && strlen(scalar(reader)) != reader->event.data.scalar.length)
        return fail(reader, "a text holds a NUL");
    return reader->event.type != YAML_ALIAS_EVENT ||
           fail(reader, "aliases are not supported; write the value out");
}

/* False at the end of a list or a mapping, and on a fault. */
static bool advance_within(struct reader *reader, yaml_event_type_t end) {
    return advance(reader) && reader->event.type != end;
}

static bool is_null(const struct reader *reader) {
    const char *text = scalar(reader);
    return text && (!*text || (reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                               (!strcmp(text, "~") || !strcasecmp(text, "null"))));
}

static void add(struct webconfig_list *list, const char *item) {
    list->items = memory_grow(list->items, &list->capacity, list->count + 1, sizeof(char *));
    list->items[list->count++] = memory_text(item);
}

size_t webconfig_find(const struct webconfig_list *list, const char *item) {
    size_t index = 0;
    while (index < list->count && strcmp(list->items[index], item) != 0)
        index++;
    return index;
}

static bool read_text(struct reader *reader, const struct key *key, void *field) {
    if (!scalar(reader))
        return fail(reader, "%s: expected one text", key->name);
    *(char **)field = memory_text(scalar(reader));
    return true;
}

static bool read_list(struct reader *reader, const struct key *key, void *field) {
    bool is_list = reader->event.type == YAML_SEQUENCE_START_EVENT;
    while (is_list && advance_within(reader, YAML_SEQUENCE_END_EVENT)) {
        is_list = scalar(reader) != NULL;
        if (is_list)
            add(field, scalar(reader));
    }
    return is_list ? !reader->fault : fail(reader, "%s: expected a list of texts", key->name);
}

/* To exporter-toolkit an empty list of names admits nobody. Here it would admit everybody. */
static bool read_names(struct reader *reader, const struct key *key, void *field) {
    return read_list(reader, key, field) && (((struct webconfig_list *)field)->count > 0 ||
                                             fail(reader, "%s: the list is empty", key->name));
}

static bool read_choice(struct reader *reader, const struct key *key, void *field) {
    struct buffer names = {0};
    const struct choice *choice = key->choices;
    for (; choice->name && !(scalar(reader) && !strcasecmp(scalar(reader), choice->name)); choice++)
        buffer_format(&names, "%s%s", names.length ? ", " : "", choice->name);
    if (choice->name)
        *(unsigned *)field = choice->value;
    else
        fail(reader, "%s: expected one of %s", key->name, buffer_text(&names));
    buffer_free(&names);
    return choice->name != NULL;
}

static bool read_interval(struct reader *reader, const struct key *key, void *field) {
    double seconds = scalar(reader) ? flags_parse_duration(scalar(reader)) : -1;
    if (!(seconds >= 0 && seconds <= 3600))
        return fail(reader, "%s: expected a duration up to 1h, such as 100ms", key->name);
    *(uint64_t *)field = (uint64_t)(seconds * (double)PLUGIN_SECOND);
    return true;
}

static bool read_burst(struct reader *reader, const struct key *key, void *field) {
    const char *text = scalar(reader);
    if (!text || text[strspn(text, "0123456789")] || strtoull(text, NULL, 10) > MAX_BURST)
        return fail(reader, "%s: expected a whole number up to %d", key->name, MAX_BURST);
    *(uint64_t *)field = strtoull(text, NULL, 10);
    return true;
}

/* 0 if this is no bcrypt hash. */
static long bcrypt_cost(const char *hash) {
    static const char DIGITS[] = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    if (!hash || strlen(hash) != BCRYPT_LENGTH || strncmp(hash, "$2", 2) != 0 ||
        !strchr("aby", hash[2]) || hash[3] != '$' || strspn(hash + 4, "0123456789") != 2 ||
        hash[6] != '$' || hash[BCRYPT_PREFIX + strspn(hash + BCRYPT_PREFIX, DIGITS)])
        return 0;
    return strtol(hash + 4, NULL, 10);
}

static bool read_user(struct reader *reader) {
    struct webconfig *config = reader->config;
    const char *name = scalar(reader);
    if (!name || !*name || strchr(name, ':'))
        return fail(reader, "basic_auth_users: expected NAME: HASH, with no colon in the name");
    if (webconfig_find(&config->users, name) < config->users.count)
        return fail(reader, "basic_auth_users: %s is given twice", name);
    add(&config->users, name);
    name = config->users.items[config->users.count - 1];
    if (!advance(reader))
        return false;
    long cost = bcrypt_cost(scalar(reader));
    if (cost < MIN_COST || cost > MAX_COST)
        return fail(reader,
                    "basic_auth_users: %s: expected a bcrypt hash of cost %d to %d, as "
                    "`htpasswd -nBC 10` makes",
                    name, MIN_COST, MAX_COST);
    add(&config->hashes, scalar(reader));
    return true;
}

static bool read_users(struct reader *reader, const struct key *key, void *field) {
    (void)field;
    if (reader->event.type != YAML_MAPPING_START_EVENT)
        return fail(reader, "%s: expected lines of NAME: HASH, with a space", key->name);
    while (advance_within(reader, YAML_MAPPING_END_EVENT) && read_user(reader))
        continue;
    return !reader->fault;
}

static bool read_headers(struct reader *reader, const struct key *key, void *field) {
    (void)field;
    if (reader->event.type == YAML_MAPPING_START_EVENT &&
        !advance_within(reader, YAML_MAPPING_END_EVENT))
        return !reader->fault;
    return fail(reader, "%s: not implemented; remove it, or set them in a proxy", key->name);
}

static bool read_section(struct reader *reader, const struct key *section, void *field) {
    if (reader->event.type != YAML_MAPPING_START_EVENT)
        return fail(reader, "%s: expected lines of KEY: VALUE, with a plain space", section->name);
    for (unsigned seen = 0; advance_within(reader, YAML_MAPPING_END_EVENT);) {
        const char *name = scalar(reader) ? scalar(reader) : "";
        const struct key *key = section->keys;
        while (key->name && strcasecmp(key->name, name) != 0)
            key++;
        unsigned bit = 1U << (key - section->keys);
        if (!key->name)
            return fail(reader, "%s has no key '%.40s'", section->name, name);
        if (seen & bit)
            return fail(reader, "%s is given twice", key->name);
        seen |= bit;
        if (!advance(reader) ||
            !(is_null(reader) || key->read(reader, key, (char *)field + key->offset)))
            return false;
    }
    return !reader->fault;
}

static const struct choice SWITCH[] = {{"true", 1}, {"false", 0}, {"yes", 1}, {"no", 0},
                                       {"on", 1},   {"off", 0},   {0}};
static const struct choice VERSIONS[] = {
    {"TLS12", WEBCONFIG_TLS12}, {"TLS13", WEBCONFIG_TLS13}, {0}};
static const struct choice CLIENTS[] = {
    {"RequireAndVerifyClientCert", WEBCONFIG_ASK | WEBCONFIG_REQUIRE | WEBCONFIG_VERIFY},
    {"VerifyClientCertIfGiven", WEBCONFIG_ASK | WEBCONFIG_VERIFY},
    {"RequireAnyClientCert", WEBCONFIG_ASK | WEBCONFIG_REQUIRE},
    {"RequireClientCert", WEBCONFIG_ASK | WEBCONFIG_REQUIRE},
    {"RequestClientCert", WEBCONFIG_ASK},
    {"NoClientCert", 0},
    {0},
};

#define AT(field) .offset = offsetof(struct webconfig, field)

static const struct key TLS_KEYS[] = {
    {"cert", read_text, AT(cert.text)},
    {"cert_file", read_text, AT(cert.file)},
    {"key", read_text, AT(key.text)},
    {"key_file", read_text, AT(key.file)},
    {"client_ca", read_text, AT(client_ca.text)},
    {"client_ca_file", read_text, AT(client_ca.file)},
    {"client_auth_type", read_choice, AT(client), CLIENTS},
    {"client_allowed_sans", read_names, AT(allowed_sans)},
    {"min_version", read_choice, AT(min_version), VERSIONS},
    {"max_version", read_choice, AT(max_version), VERSIONS},
    {"cipher_suites", read_list, AT(cipher_suites)},
    {"prefer_server_cipher_suites", read_choice, AT(prefer_server), SWITCH},
    {"curve_preferences", read_list, AT(curves)},
    {0},
};
static const struct key HTTP_KEYS[] = {
    {"http2", read_choice, AT(http2), SWITCH}, {"headers", .read = read_headers}, {0}};
static const struct key RATE_KEYS[] = {
    {"interval", read_interval, AT(rate_interval)}, {"burst", read_burst, AT(rate_burst)}, {0}};
static const struct key SECTIONS[] = {
    {"tls_server_config", read_section, .keys = TLS_KEYS},
    {"http_server_config", read_section, .keys = HTTP_KEYS},
    {"basic_auth_users", .read = read_users},
    {"rate_limit", read_section, .keys = RATE_KEYS},
    {0},
};

static void read_stream(struct reader *reader) {
    static const struct key TOP = {"the file", .keys = SECTIONS};
    bool has_read = false;
    while (advance_within(reader, YAML_STREAM_END_EVENT)) {
        yaml_event_type_t type = reader->event.type;
        if (type == YAML_STREAM_START_EVENT || type == YAML_DOCUMENT_START_EVENT ||
            type == YAML_DOCUMENT_END_EVENT || is_null(reader))
            continue;
        if (has_read ? !fail(reader, "a second document; remove the --- before it")
                     : !read_section(reader, &TOP, reader->config))
            return;
        has_read = true;
    }
}

static int count_given(const struct webconfig_pem *pem) {
    return (pem->text != NULL) + (pem->file != NULL);
}

static const char *find_conflict(const struct webconfig *config) {
    int authorities = count_given(&config->client_ca);
    if (config->rate_interval && !config->rate_burst)
        return "rate_limit needs a burst of at least 1";
    if (!config->tls)
        return NULL;
    if (count_given(&config->cert) != 1)
        return "tls_server_config needs one of cert_file and cert";
    if (count_given(&config->key) != 1)
        return "tls_server_config needs one of key_file and key";
    if (config->client & WEBCONFIG_VERIFY && authorities != 1)
        return "this client_auth_type needs one of client_ca_file and client_ca";
    if (!(config->client & WEBCONFIG_VERIFY) && authorities)
        return "no client would be checked against the client CA; set client_auth_type: "
               "RequireAndVerifyClientCert";
    if (config->allowed_sans.count &&
        !(config->client & WEBCONFIG_VERIFY && config->client & WEBCONFIG_REQUIRE))
        return "client_allowed_sans needs client_auth_type: RequireAndVerifyClientCert";
    return config->min_version > config->max_version ? "min_version is above max_version" : NULL;
}

char *webconfig_parse(struct webconfig *config, const char *text, size_t length) {
    *config = (struct webconfig){.max_version = WEBCONFIG_TLS13, .prefer_server = true};
    struct reader reader = {.config = config};
    if (!yaml_parser_initialize(&reader.parser))
        return memory_check(NULL);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, length);
    read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);

    config->tls = count_given(&config->cert) || count_given(&config->key) ||
                  count_given(&config->client_ca) || config->client || config->min_version ||
                  config->allowed_sans.count || config->cipher_suites.count || config->curves.count;
    const char *conflict = reader.fault ? NULL : find_conflict(config);
    return conflict ? memory_text(conflict) : reader.fault;
}

void webconfig_free(struct webconfig *config) {
    struct webconfig_pem *pems[] = {&config->cert, &config->key, &config->client_ca};
    struct webconfig_list *lists[] = {&config->allowed_sans, &config->cipher_suites,
                                      &config->curves, &config->users, &config->hashes};
    for (size_t i = 0; i < PLUGIN_COUNT(pems); i++) {
        free(pems[i]->text);
        free(pems[i]->file);
    }
    for (size_t i = 0; i < PLUGIN_COUNT(lists); i++) {
        for (size_t j = 0; j < lists[i]->count; j++)
            free(lists[i]->items[j]);
        free(lists[i]->items);
    }
    *config = (struct webconfig){0};
}
