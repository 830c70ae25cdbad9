/* Applies a web configuration to GnuTLS sessions. libmicrohttpd's own options cannot be changed
 * while it runs, and ask for a client's certificate without checking it, so each session gets its
 * credentials, priorities and check from here. */
#include "http/tls.h"

#include <arpa/inet.h>
#include <gnutls/x509.h>
#include <stdlib.h>

#include "common/log.h"
#include "common/memory.h"

struct tls {
    const struct webconfig *config;
    gnutls_certificate_credentials_t credentials;
    gnutls_priority_t priority;
    gnutls_x509_trust_list_t authorities; /* the credentials' own */
};

struct translation {
    const char *go, *gnutls;
};

/* As they end a suite's name. Only suites with forward secrecy and these ciphers are offered. */
static const struct translation CIPHERS[] = {
    {"AES_128_GCM_SHA256", "AES-128-GCM"},
    {"AES_256_GCM_SHA384", "AES-256-GCM"},
    {"CHACHA20_POLY1305_SHA256", "CHACHA20-POLY1305"},
};

static const struct translation CURVES[] = {
    {"X25519", "GROUP-X25519"},
    {"CurveP256", "GROUP-SECP256R1"},
    {"CurveP384", "GROUP-SECP384R1"},
    {"CurveP521", "GROUP-SECP521R1"},
};

/* Adds the items that are `prefix` and a name in the table, or for an empty list the whole table.
 * Returns how many. */
static size_t add_priorities(struct buffer *out, const struct webconfig_list *list,
                             const char *prefix, const struct translation *table, size_t count) {
    size_t added = 0;
    for (size_t i = 0; i < (list->count ? list->count : 1); i++) {
        for (size_t j = 0; j < count; j++) {
            if (list->count && (strncmp(list->items[i], prefix, strlen(prefix)) != 0 ||
                                strcmp(list->items[i] + strlen(prefix), table[j].go) != 0))
                continue;
            buffer_format(out, ":+%s", table[j].gnutls);
            added++;
        }
    }
    return added;
}

static bool has_rsa_key(const struct tls *tls) {
    gnutls_x509_privkey_t key = NULL;
    bool rsa = gnutls_certificate_get_x509_key(tls->credentials, 0, &key) == 0 &&
               gnutls_x509_privkey_get_pk_algorithm(key) == GNUTLS_PK_RSA;
    gnutls_x509_privkey_deinit(key);
    return rsa;
}

/* GnuTLS lists ciphers, not suites. The key decides the rest of a suite, so that is exact. */
static char *write_priorities(const struct tls *tls, struct buffer *out) {
    const struct webconfig *config = tls->config;
    const char *suite = has_rsa_key(tls) ? "TLS_ECDHE_RSA_WITH_" : "TLS_ECDHE_ECDSA_WITH_";
    buffer_format(out, "NORMAL:-VERS-ALL%s%s%s:-KX-ALL:+ECDHE-ECDSA:+ECDHE-RSA:-CIPHER-ALL",
                  config->max_version == WEBCONFIG_TLS13 ? ":+VERS-TLS1.3" : "",
                  config->min_version == WEBCONFIG_TLS12 ? ":+VERS-TLS1.2" : "",
                  config->prefer_server ? ":%SERVER_PRECEDENCE" : "");
    const struct webconfig_list all = {0};
    const struct webconfig_list *suites =
        config->min_version == WEBCONFIG_TLS12 ? &config->cipher_suites : &all;
    if (!add_priorities(out, suites, suite, CIPHERS, PLUGIN_COUNT(CIPHERS)))
        return memory_format("cipher_suites: none is offered with this key; list %s%s", suite,
                             CIPHERS[0].go);
    buffer_add(out, ":-GROUP-ALL");
    if (!add_priorities(out, &config->curves, "", CURVES, PLUGIN_COUNT(CURVES)))
        return memory_text("curve_preferences: list X25519, CurveP256, CurveP384 or CurveP521");
    return NULL;
}

static char *load_priorities(struct tls *tls) {
    struct buffer text = {0};
    char *fault = write_priorities(tls, &text);
    int status = fault ? 0 : gnutls_priority_init(&tls->priority, buffer_text(&text), NULL);
    buffer_free(&text);
    return status < 0 ? memory_format("cannot set up TLS: %s", gnutls_strerror(status)) : fault;
}

static gnutls_datum_t datum_of(const struct webconfig_pem *pem) {
    return (gnutls_datum_t){(unsigned char *)pem->text, (unsigned)strlen(pem->text)};
}

static char *load_credentials(struct tls *tls) {
    const struct webconfig *config = tls->config;
    gnutls_datum_t cert = datum_of(&config->cert);
    gnutls_datum_t key = datum_of(&config->key);
    int status = gnutls_certificate_allocate_credentials(&tls->credentials);
    if (status >= 0)
        status =
            gnutls_certificate_set_x509_key_mem(tls->credentials, &cert, &key, GNUTLS_X509_FMT_PEM);
    if (status < 0)
        return memory_format("%s and %s are not a PEM certificate and its unencrypted key: %s",
                             config->cert.file ? config->cert.file : "cert",
                             config->key.file ? config->key.file : "key", gnutls_strerror(status));
    gnutls_certificate_get_trust_list(tls->credentials, &tls->authorities);
    if (!config->client_ca.text)
        return NULL;
    gnutls_datum_t authority = datum_of(&config->client_ca);
    if (gnutls_certificate_set_x509_trust_mem(tls->credentials, &authority, GNUTLS_X509_FMT_PEM) >
        0)
        return NULL;
    return memory_format("%s holds no PEM certificate",
                         config->client_ca.file ? config->client_ca.file : "client_ca");
}

struct tls *tls_new(const struct webconfig *config, char **fault) {
    struct tls *tls = memory_new(1, sizeof *tls);
    tls->config = config;
    *fault = load_credentials(tls);
    if (!*fault)
        *fault = load_priorities(tls);
    if (!*fault)
        return tls;
    tls_free(tls);
    return NULL;
}

void tls_free(struct tls *tls) {
    if (tls && tls->priority)
        gnutls_priority_deinit(tls->priority);
    if (tls && tls->credentials)
        gnutls_certificate_free_credentials(tls->credentials);
    free(tls);
}

static bool has_allowed_name(const struct webconfig_list *allowed, gnutls_x509_crt_t certificate) {
    for (unsigned i = 0;; i++) {
        char name[2048] = "";
        char address[INET6_ADDRSTRLEN];
        size_t size = sizeof name - 1;
        int type = gnutls_x509_crt_get_subject_alt_name(certificate, i, name, &size, NULL);
        if (type < 0 && type != GNUTLS_E_SHORT_MEMORY_BUFFER)
            return false;
        const char *text = NULL;
        if (type == GNUTLS_SAN_IPADDRESS && (size == 4 || size == 16))
            text = inet_ntop(size == 4 ? AF_INET : AF_INET6, name, address, sizeof address);
        else if (type == GNUTLS_SAN_DNSNAME || type == GNUTLS_SAN_RFC822NAME ||
                 type == GNUTLS_SAN_URI)
            text = strlen(name) == size ? name : NULL;
        if (text && webconfig_find(allowed, text) < allowed->count)
            return true;
    }
}

static bool is_trusted(const struct tls *tls, gnutls_x509_crt_t *chain, unsigned length) {
    gnutls_typed_vdata_st purpose = {GNUTLS_DT_KEY_PURPOSE_OID,
                                     (unsigned char *)GNUTLS_KP_TLS_WWW_CLIENT, 0};
    unsigned problems = 0;
    const struct webconfig_list *allowed = &tls->config->allowed_sans;
    return gnutls_x509_trust_list_verify_crt2(tls->authorities, chain, length, &purpose, 1, 0,
                                              &problems, NULL) == 0 &&
           problems == 0 && (!allowed->count || has_allowed_name(allowed, chain[0]));
}

/* Not gnutls_certificate_verify_peers(): after a reload, a session has the earlier authorities. */
bool tls_admits(const struct tls *tls, gnutls_session_t session) {
    enum { MAX_CHAIN = 8 };
    unsigned length = 0;
    const gnutls_datum_t *shown = gnutls_certificate_get_peers(session, &length);
    if (!shown || length == 0)
        return !(tls->config->client & WEBCONFIG_REQUIRE);
    if (!(tls->config->client & WEBCONFIG_VERIFY))
        return true;
    gnutls_x509_crt_t chain[MAX_CHAIN] = {0};
    bool trusted = length <= MAX_CHAIN;
    for (unsigned i = 0; trusted && i < length; i++)
        trusted = gnutls_x509_crt_init(&chain[i]) == 0 &&
                  gnutls_x509_crt_import(chain[i], &shown[i], GNUTLS_X509_FMT_DER) == 0;
    trusted = trusted && is_trusted(tls, chain, length);
    for (unsigned i = 0; i < MAX_CHAIN; i++)
        gnutls_x509_crt_deinit(chain[i]);
    return trusted;
}

static int check_client(gnutls_session_t session) {
    if (tls_admits(gnutls_db_get_ptr(session), session))
        return 0;
    log_debug("refused a client: its certificate is missing, expired, from another CA, not for "
              "clients, or not in client_allowed_sans");
    gnutls_alert_send(session, GNUTLS_AL_FATAL, GNUTLS_A_BAD_CERTIFICATE);
    return GNUTLS_E_CERTIFICATE_ERROR;
}

bool tls_apply(struct tls *tls, gnutls_session_t session) {
    /* libmicrohttpd has taken the session's own pointer, and keeps no session database. */
    gnutls_db_set_ptr(session, tls);
    if (tls->config->client) {
        gnutls_certificate_server_set_request(session, GNUTLS_CERT_REQUEST);
        gnutls_session_set_verify_function(session, check_client);
    }
    return gnutls_priority_set(session, tls->priority) == 0 &&
           gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, tls->credentials) == 0;
}
