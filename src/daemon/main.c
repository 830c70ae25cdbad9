/* hca-exporter: reads the command line, takes the port, and supervises the rest. */
#include <malloc.h>
#include <signal.h>

#include "common/log.h"
#include "daemon/listener.h"
#include "daemon/service.h"
#include "daemon/supervisor.h"

static int run(const struct config *config, int listener) {
    if (!config->once && listener < 0) {
        listener = listener_open(flags_text(config->flags, "web.listen-address", 0));
        if (listener < 0)
            return EXIT_USAGE;
    }
    malloc_trim(0); /* what reading the plugins' descriptions took */
    return supervisor_run(config, listener);
}

/* A SIGHUP that comes while the plugins are being tried would end the process. Blocked, it waits
 * for the supervisor. */
static void block_hangup(void) {
    sigset_t hangup;
    sigemptyset(&hangup);
    sigaddset(&hangup, SIGHUP);
    sigprocmask(SIG_BLOCK, &hangup, NULL);
}

int main(int count, char **words) {
    log_setup("hca-exporter", NULL, PLUGIN_INFO);
    log_never_wait();
    block_hangup();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* ignored by whoever started us, it would hide how children end */
    int passed_listener = service_listener();

    struct config config;
    int status = config_load(&config, words + (count > 0));
    if (status == CONFIG_RUN)
        status = run(&config, passed_listener);
    config_free(&config);
    return status;
}
