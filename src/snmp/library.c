/* net-snmp, set up to read no file of the system's and to log through us. */
#include "snmp/library.h"

#include <net-snmp/library/large_fd_set.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"

static struct {
    char text[256];
    bool is_new;
} complaint;

/* It logs each request and each failed attempt, so its own words go out at debug level only. */
static int take_log(int major, int minor, void *argument, void *context) {
    (void)major, (void)minor, (void)context;
    const struct snmp_log_message *message = argument;
    int length = (int)strcspn(message->msg, "\n");
    log_debug("net-snmp: %.*s", length, message->msg);
    if (message->priority <= LOG_WARNING && !complaint.is_new) {
        snprintf(complaint.text, sizeof complaint.text, "%.*s", length, message->msg);
        complaint.is_new = true;
    }
    return 0;
}

const char *library_complaint(void) {
    bool is_new = complaint.is_new;
    complaint.is_new = false;
    return is_new ? complaint.text : NULL;
}

bool library_prepare(bool subagent) {
    static const int SWITCHES[] = {
        NETSNMP_DS_LIB_DONT_READ_CONFIGS,       NETSNMP_DS_LIB_DONT_PERSIST_STATE,
        NETSNMP_DS_LIB_DISABLE_PERSISTENT_LOAD, NETSNMP_DS_LIB_DISABLE_PERSISTENT_SAVE,
        NETSNMP_DS_LIB_DONT_LOAD_HOST_FILES,    NETSNMP_DS_LIB_ALARM_DONT_USE_SIG,
    };
    for (size_t i = 0; i < PLUGIN_COUNT(SWITCHES); i++)
        netsnmp_ds_set_boolean(NETSNMP_DS_LIBRARY_ID, SWITCHES[i], 1);
    /* Despite those, it would index MIBs and certificates, and change every thread's locale. */
    static const char *const ENVIRONMENT[][2] = {
        {"LC_ALL", "C"},
        {"MIBS", ""},
        {"MIBDIRS", ""},
        {"MIBFILES", ""},
        {"SNMPCONFPATH", "/dev/null"},
        {"SNMP_PERSISTENT_DIR", "/dev/null"},
    };
    for (size_t i = 0; i < PLUGIN_COUNT(ENVIRONMENT); i++)
        setenv(ENVIRONMENT[i][0], ENVIRONMENT[i][1], 1);

    snmp_register_callback(SNMP_CALLBACK_LIBRARY, SNMP_CALLBACK_LOGGING, take_log, NULL);
    snmp_enable_calllog();
    netsnmp_ds_set_boolean(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_ROLE, subagent);
    netsnmp_ds_set_boolean(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_DISABLE_PERL, 1);
    if (init_agent(LIBRARY_APPLICATION) == 0)
        return true;
    log_error("cannot set up net-snmp: %s", complaint.text);
    return false;
}

char *library_address(const char *protocol, const char *address, const char *default_host) {
    size_t length = strlen(protocol);
    if (strncasecmp(address, protocol, length) == 0 &&
        address[length + (address[length] == '6')] == ':')
        address = strchr(address, ':') + 1;
    const char *colon = strrchr(address, ':');
    const char *port = colon ? colon + 1 : address;
    unsigned long number = strtoul(port, NULL, 10);
    bool is_ipv6 = *address == '[';
    if (port[strspn(port, "0123456789")] || number < 1 || number > UINT16_MAX ||
        (colon && !is_ipv6 && strchr(address, ':') != colon))
        return NULL;
    if (!colon || colon == address)
        return memory_format("%s:%s:%lu", protocol, default_host, number);
    return memory_format("%s%s:%s", protocol, is_ipv6 ? "6" : "", address);
}

size_t library_oid(const struct object_id *id, oid out[OID_MAX_LENGTH]) {
    for (size_t i = 0; i < id->length; i++)
        out[i] = id->arcs[i];
    return id->length;
}

/* NULL means for ever. */
static struct timeval *choose_timeout(struct timeval *timeout, bool has_none, uint64_t deadline) {
    int milliseconds = clock_timeout(deadline);
    if (milliseconds >= 0 &&
        (has_none || milliseconds <= timeout->tv_sec * 1000 + timeout->tv_usec / 1000))
        *timeout = (struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000L};
    return has_none && milliseconds < 0 ? NULL : timeout;
}

/* The large sets, because a busy HTTP server pushes descriptors past FD_SETSIZE. */
bool library_wait(int wake, uint64_t deadline) {
    netsnmp_large_fd_set readable;
    netsnmp_large_fd_set_init(&readable, FD_SETSIZE);
    NETSNMP_LARGE_FD_ZERO(&readable);
    NETSNMP_LARGE_FD_SET(wake, &readable);
    int count = wake + 1;
    int has_no_timeout = 1;
    struct timeval timeout = {0};
    snmp_select_info2(&count, &readable, &timeout, &has_no_timeout);
    int ready = netsnmp_large_fd_set_select(count, &readable, NULL, NULL,
                                            choose_timeout(&timeout, has_no_timeout, deadline));
    bool woken = ready > 0 && NETSNMP_LARGE_FD_ISSET(wake, &readable);
    if (ready > 0)
        snmp_read2(&readable);
    netsnmp_large_fd_set_cleanup(&readable);
    /* Not only when idle, or steady polling would hold back the retries of an inform. */
    snmp_timeout();
    run_alarms();
    netsnmp_check_outstanding_agent_requests();
    return woken;
}
