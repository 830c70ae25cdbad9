/* The SNMP module's entry points, and the one thread on which net-snmp runs. That thread sleeps
 * until a request comes or the raised conditions change. */
#include "snmp/module.h"

#include <pthread.h>
#include <sys/eventfd.h>

#include "common/clock.h"
#include "common/log.h"
#include "core/self.h"
#include "snmp/binding.h"
#include "snmp/role.h"

#define STOP_TIMEOUT (PLUGIN_SECOND / 5)

static struct {
    const struct snmp_settings *settings;
    const struct role *role;
    pthread_t thread;
    int wake;
    _Atomic bool stopping;
    _Atomic int new_file; /* to be read again, or -1 */
    struct store *own;
    struct directory *announced; /* the main thread's: the raised rows at the last wake-up */

    /* net-snmp can block for as long as a master is frozen, and the thread is then left behind. It
     * holds this lock while it uses what follows, and never while it might block for long. */
    pthread_mutex_t lock;
    struct lookup *lookup; /* NULL once stopped */
    struct demand *demand;
    struct notifier *notifier;
    struct subtree own_subtree;
} module = {.new_file = -1, .lock = PTHREAD_MUTEX_INITIALIZER};

/* Fails, without the lock, once the module has stopped. */
static bool enter(void) {
    pthread_mutex_lock(&module.lock);
    if (module.lookup)
        return true;
    pthread_mutex_unlock(&module.lock);
    return false;
}

static void leave(void) {
    pthread_mutex_unlock(&module.lock);
}

static int handle_requests(netsnmp_mib_handler *handler, netsnmp_handler_registration *registration,
                           netsnmp_agent_request_info *info, netsnmp_request_info *requests) {
    (void)handler, (void)registration;
    if (!enter())
        return SNMP_ERR_GENERR;
    demand_wait(module.demand);
    binding_answer(module.lookup, info, requests);
    leave();
    return SNMP_ERR_NOERROR;
}

static struct directory *hold_raised(void) {
    struct snapshot snapshot;
    store_snapshot(module.own, &snapshot);
    struct directory *raised = directory_hold(snapshot.tables[SELF_RAISED]);
    store_release(&snapshot);
    return raised;
}

static void note_conditions(void) {
    eventfd_read(module.wake, &(eventfd_t){0});
    if (!enter())
        return;
    struct directory *raised = hold_raised();
    notifier_update(module.notifier, raised);
    directory_release(raised);
    leave();
}

static void settle(bool delivered) {
    if (!enter())
        return;
    notifier_settle(module.notifier, delivered);
    leave();
}

/* Sends one at most, so that requests are served in between. Returns when to be called again. */
static uint64_t notify(void) {
    if (!enter())
        return PLUGIN_FOREVER;
    uint64_t due = notifier_due(module.notifier);
    struct notification notification;
    netsnmp_variable_list *variables = NULL;
    if (due != PLUGIN_FOREVER && notifier_take(module.notifier, clock_now(), &notification))
        variables = binding_notification(
            &module.settings->root, subtree_find(&module.own_subtree, SELF_RAISED), &notification);
    leave();
    if (variables)
        module.role->notify(variables, settle);
    return due;
}

static void *serve(void *unused) {
    module.role->begin();
    while (!module.stopping) {
        if (!library_wait(module.wake, module.role->maintain() ? notify() : PLUGIN_FOREVER))
            continue;
        note_conditions();
        int file = atomic_exchange(&module.new_file, -1);
        if (file >= 0)
            module.role->reload(module.settings, file);
    }
    return unused;
}

static bool module_open(const struct snmp_settings *settings) {
    log_setup("hca-exporter", "snmp", settings->log_level);
    log_never_wait();
    module.settings = settings;
    module.role = settings->master ? &ROLE_SUBAGENT : &ROLE_STANDALONE;
    return module.role->open(settings);
}

static bool register_root(void) {
    oid root[OID_MAX_LENGTH];
    size_t length = library_oid(&module.settings->root, root);
    if (netsnmp_register_handler(netsnmp_create_handler_registration(
            LIBRARY_APPLICATION, handle_requests, root, length, HANDLER_CAN_RONLY)) ==
        MIB_REGISTERED_OK)
        return true;
    log_error("--snmp.root-oid: the agent serves something else there");
    return false;
}

static void release_stores(void) {
    pthread_mutex_lock(&module.lock);
    lookup_free(module.lookup);
    module.lookup = NULL;
    notifier_free(module.notifier);
    subtree_free(&module.own_subtree);
    pthread_mutex_unlock(&module.lock);
    directory_release(module.announced);
}

static bool module_start(const struct stores *stores, struct demand *demand) {
    const struct snmp_settings *settings = module.settings;
    if (!register_root() || !module.role->start(settings))
        return false;
    module.demand = demand;
    module.own = stores->items[0];
    module.own_subtree = subtree_new(store_catalogue(module.own), &settings->root);
    module.lookup = lookup_new(stores, &settings->root);
    module.notifier = notifier_new(settings->least_severity, settings->notifications_per_minute);
    module.wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    note_conditions();
    if (module.wake >= 0 && (errno = pthread_create(&module.thread, NULL, serve, NULL)) == 0) {
        pthread_setname_np(module.thread, "snmp");
        return true;
    }
    log_error("cannot start the thread: %m");
    release_stores();
    return false;
}

static void module_refreshed(void) {
    struct directory *raised = hold_raised();
    if (raised != module.announced)
        eventfd_write(module.wake, 1);
    directory_release(module.announced);
    module.announced = raised;
}

static void module_reload(int file) {
    int superseded = atomic_exchange(&module.new_file, file);
    if (superseded >= 0)
        close(superseded);
    eventfd_write(module.wake, 1);
}

/* So that libcrypto's own exit handler does not free what a thread left behind may still use. */
static void exit_at_once(int status, void *unused) {
    (void)unused;
    _exit(status);
}

/* net-snmp is not shut down, which would wait for the master. The process's end tells it. */
static void module_stop(void) {
    module.stopping = true;
    eventfd_write(module.wake, 1);
    uint64_t deadline = clock_wall() + STOP_TIMEOUT;
    struct timespec until = clock_to_timespec(deadline);
    if (pthread_timedjoin_np(module.thread, NULL, &until) != 0) {
        pthread_detach(module.thread);
        on_exit(exit_at_once, NULL);
    }
    release_stores();
}

const struct snmp_module hca_exporter_snmp = {PACKAGE_VERSION,  module_open,   module_start,
                                              module_refreshed, module_reload, module_stop};
