/* The HTTP server: who is served, and on what threads. One answers; another accepts. */
#include "http/server.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "http/acceptor.h"
#include "http/metrics.h"
#include "http/passwords.h"
#include "http/routes.h"

/* libmicrohttpd's own limit is only a backstop. It is higher than ours because a connection that we
 * have shut down counts there until the library notices. */
enum { LIBRARY_CONNECTIONS = 2 * CONNECTIONS_MAX, REQUEST_BYTES = 32 << 10 };
enum { HTTP_TOO_LARGE = 413 }; /* its name changes between versions of the library */

static const struct plugin_flag FLAGS[] = {
    {"web.listen-address", .fallback = ":19315", .help = "Where to serve HTTP.",
     .placeholder = "[HOST]:PORT"},
    {"web.config.file", .help = "TLS and basic authentication, in exporter-toolkit's format.",
     .placeholder = "FILE"},
    {"web.metrics-include", PLUGIN_FLAG_REGEX, .help = "Serve only the families that match."},
    {"web.metrics-exclude", PLUGIN_FLAG_REGEX, .help = "Leave out the families that match."},
};

struct http {
    struct MHD_Daemon *daemon;
    struct request common; /* all but the connection */
    struct policy_source *policies;
    struct passwords *passwords;
    struct connections *connections;
    struct acceptor *acceptor;
    /* A token bucket for rate_limit: each request moves this on by the interval, and is refused if
     * it is more than a burst ahead of the clock. */
    uint64_t rate_paid_until;
};

/* The context of one of the library's connections. */
struct client {
    struct connection *connection;
    struct policy *policy; /* whose credentials its TLS session points at */
    bool broken;
};

void http_define_flags(struct flags *flags) {
    flags_define(flags, FLAGS, PLUGIN_COUNT(FLAGS));
}

struct exposition_filter http_filter(const struct flags *flags) {
    return (struct exposition_filter){flags_text(flags, "web.metrics-include", 0),
                                      flags_text(flags, "web.metrics-exclude", 0)};
}

struct policy_source *http_load_policy(const struct flags *flags, policy_opener *opener) {
    return policy_source_new(flags_text(flags, "web.config.file", 0), opener);
}

static struct client *client_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static gnutls_session_t session_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
}

static void track_connection(void *context, struct MHD_Connection *connection, void **client_slot,
                             enum MHD_ConnectionNotificationCode event) {
    struct http *http = context;
    struct client *client = *client_slot;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        int socket =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        *client_slot = client = memory_new(1, sizeof *client);
        client->connection = connections_add(http->connections, socket);
        client->policy = policy_hold(policy_current(http->policies));
        client->broken =
            client->policy->tls && !tls_apply(client->policy->tls, session_of(connection));
        acceptor_acknowledge(http->acceptor);
    } else if (client) {
        connections_remove(http->connections, client->connection);
        policy_release(client->policy);
        free(client);
        *client_slot = NULL;
    }
}

static void finish_request(void *context, struct MHD_Connection *connection, void **request_state,
                           enum MHD_RequestTerminationCode how) {
    (void)request_state, (void)how;
    struct client *client = client_of(connection);
    if (client)
        connections_answered(((struct http *)context)->connections, client->connection);
}

static enum passwords_verdict check_password(struct http *http, const struct webconfig *config,
                                             struct MHD_Connection *connection) {
    if (config->users.count == 0)
        return PASSWORDS_RIGHT;
    char *password = NULL;
    char *user = MHD_basic_auth_get_username_password(connection, &password);
    enum passwords_verdict verdict = user && password
                                         ? passwords_check(http->passwords, config, user, password)
                                         : PASSWORDS_WRONG;
    MHD_free(user);
    MHD_free(password);
    return verdict;
}

static bool is_within_rate(struct http *http, const struct webconfig *config) {
    if (!config->rate_interval)
        return true;
    uint64_t now = clock_now();
    uint64_t paid_until = http->rate_paid_until > now ? http->rate_paid_until : now;
    if (paid_until - now > (config->rate_burst - 1) * config->rate_interval)
        return false;
    http->rate_paid_until = paid_until + config->rate_interval;
    return true;
}

static enum MHD_Result ask_for_password(const struct request *request) {
    struct buffer body = {0};
    buffer_add(&body, "Unauthorized: a user and password from basic_auth_users are needed.\n");
    struct MHD_Response *response = request_response("text/plain; charset=utf-8", &body);
    MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE,
                            "Basic realm=\"hca-exporter\", charset=\"UTF-8\"");
    return request_answer(request, MHD_HTTP_UNAUTHORIZED, response);
}

static enum MHD_Result answer(struct http *http, const struct request *request, const char *path) {
    const struct client *client = client_of(request->connection);
    const struct policy *policy = policy_current(http->policies);
    /* A scraper keeps its connection for ever. So after a reload its certificate is checked again,
     * in case the CA that let it in was removed. */
    if (client->broken || (policy != client->policy && policy->tls &&
                           !tls_admits(policy->tls, session_of(request->connection))))
        return MHD_NO;
    enum passwords_verdict verdict = check_password(http, &policy->config, request->connection);
    if (verdict == PASSWORDS_WRONG)
        return ask_for_password(request);
    if (verdict == PASSWORDS_BUSY)
        return request_say(request, MHD_HTTP_TOO_MANY_REQUESTS,
                           "Too many wrong passwords are coming in; try again.");
    if (!is_within_rate(http, &policy->config))
        return request_say(request, MHD_HTTP_TOO_MANY_REQUESTS, "Over the rate_limit.");
    enum MHD_Result result = routes_answer(request, path);
    connections_answering(http->connections, client->connection,
                          strcmp(path, "/metrics") == 0 ? CONNECTION_SHARED_BODY
                                                        : CONNECTION_OWN_BODY,
                          metrics_pinned_bytes(request->metrics));
    return result;
}

static bool has_body(struct MHD_Connection *connection) {
    const char *length =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return (length && strcmp(length, "0") != 0) ||
           MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
                                       MHD_HTTP_HEADER_TRANSFER_ENCODING);
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request_state) {
    (void)version, (void)upload, (void)upload_size;
    struct http *http = context;
    struct request request = http->common;
    request.connection = connection;
    if (*request_state)
        return answer(http, &request, path);
    /* libmicrohttpd closes a connection that is answered on the first call, unread. */
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return request_say(&request, MHD_HTTP_METHOD_NOT_ALLOWED, "Only GET and HEAD are served.");
    if (has_body(connection))
        return request_say(&request, HTTP_TOO_LARGE, "A request takes no body.");
    *request_state = context;
    return MHD_YES;
}

static struct MHD_Daemon *start_daemon(struct http *http) {
    const struct webconfig *config = &policy_current(http->policies)->config;
    /* The library will not start without a certificate, though no session keeps this one. */
    struct MHD_OptionItem tls_options[] = {
        {config->tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, config->cert.text},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, config->key.text},
        {MHD_OPTION_END, 0, NULL},
    };
    /* With epoll, version 0.9.75 spins while it waits for the rest of a TLS handshake. */
    unsigned mode =
        config->tls ? MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_TLS : MHD_USE_EPOLL_INTERNAL_THREAD;
    return MHD_start_daemon(mode | MHD_USE_ITC | MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL, handle,
                            http, MHD_OPTION_CONNECTION_LIMIT, (unsigned)LIBRARY_CONNECTIONS,
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)REQUEST_BYTES,
                            MHD_OPTION_NOTIFY_CONNECTION, track_connection, http,
                            MHD_OPTION_NOTIFY_COMPLETED, finish_request, http, MHD_OPTION_ARRAY,
                            tls_options, MHD_OPTION_END);
}

struct http *http_start(const struct flags *flags, int listener, struct policy_source *policies,
                        struct http_sources sources) {
    struct http *http = memory_new(1, sizeof *http);
    http->common = (struct request){
        .sources = sources,
        .metrics = metrics_new(sources.stores, http_filter(flags)),
    };
    http->policies = policies;
    http->passwords = passwords_new();
    http->connections = connections_new();
    http->acceptor = acceptor_new(listener, http->connections);
    http->daemon = start_daemon(http);
    if (http->daemon && acceptor_start(http->acceptor, http->daemon))
        return http;
    log_error("cannot start the HTTP server: %m");
    http_stop(http);
    return NULL;
}

void http_stop(struct http *http) {
    if (!http)
        return;
    acceptor_stop(http->acceptor);
    if (http->daemon)
        MHD_stop_daemon(http->daemon);
    acceptor_free(http->acceptor);
    connections_free(http->connections);
    passwords_free(http->passwords);
    metrics_free(http->common.metrics);
    free(http);
}
