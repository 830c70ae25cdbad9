/* The HTTP server, on one thread of its own. */
#include "http/server.h"

#include <stdlib.h>

#include "common/log.h"
#include "common/memory.h"
#include "http/metrics.h"
#include "http/routes.h"

enum { MAX_CONNECTIONS = 256, IDLE_SECONDS = 90 };

static const struct plugin_flag FLAGS[] = {
    {"web.listen-address", .fallback = ":19315", .help = "Where to serve HTTP.",
     .placeholder = "[HOST]:PORT"},
    {"web.metrics-include", PLUGIN_FLAG_REGEX, .help = "Serve only the families that match."},
    {"web.metrics-exclude", PLUGIN_FLAG_REGEX, .help = "Leave out the families that match."},
};

struct http {
    struct MHD_Daemon *daemon;
    struct request common; /* all but the connection */
};

void http_define_flags(struct flags *flags) {
    flags_define(flags, FLAGS, PLUGIN_COUNT(FLAGS));
}

struct exposition_filter http_filter(const struct flags *flags) {
    return (struct exposition_filter){flags_text(flags, "web.metrics-include", 0),
                                      flags_text(flags, "web.metrics-exclude", 0)};
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request_state) {
    (void)version, (void)upload;
    struct request request = ((const struct http *)context)->common;
    request.connection = connection;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return request_say(&request, MHD_HTTP_METHOD_NOT_ALLOWED, "Only GET and HEAD are served.");
    /* libmicrohttpd closes a connection that is answered on the first call. */
    if (!*request_state) {
        *request_state = context;
        return MHD_YES;
    }
    return *upload_size ? MHD_NO : routes_answer(&request, path);
}

struct http *http_start(const struct flags *flags, int listener, const struct stores *stores,
                        const struct retention *retention) {
    struct http *http = memory_new(1, sizeof *http);
    http->common = (struct request){
        .stores = stores,
        .retention = retention,
        .metrics = metrics_new(stores, http_filter(flags)),
    };
    /* Without a channel of its own to wake its thread, libmicrohttpd stops by shutting down the
     * listener, which the supervisor shares. */
    http->daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, handle, http,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (http->daemon)
        return http;
    log_error("cannot start the HTTP server: %m");
    http_stop(http);
    return NULL;
}

void http_stop(struct http *http) {
    if (!http)
        return;
    if (http->daemon)
        MHD_stop_daemon(http->daemon);
    metrics_free(http->common.metrics);
    free(http);
}
