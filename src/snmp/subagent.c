/* The AgentX subagent: keeps a session with snmpd, and hands it notifications. */
#include <sys/socket.h>
#include <sys/un.h>

#include "common/log.h"
#include "common/memory.h"
#include "snmp/binding.h"
#include "snmp/role.h"

#include <net-snmp/agent/agent_callbacks.h>

enum {
    RETRY_SECONDS = 1,
    REFUSED_RETRY_SECONDS = 10, /* snmpd logs each refusal */
    PING_SECONDS = 30,
    TIMEOUT_SECONDS = 60,
    AGENTX_NOTIFY = 12, /* RFC 2741, 6.1; net-snmp's header for it is not installed */
};

/* Where the drop-in for snmpd has the socket, and where its first version had it. */
#define DROP_IN_SOCKET "/var/net-snmp/hca-exporter/master"
#define FORMER_SOCKET "/run/hca-exporter-agentx/master"

enum connection { UNTRIED, SERVING, ABSENT, REFUSED };

static struct {
    char *address;
    const char *path;     /* NULL over TCP */
    bool follows_drop_in; /* FORMER_SOCKET was asked for */
    netsnmp_session *session;
    bool is_new; /* the session, whose registration is yet to be judged */
    enum connection state;
    void (*settle)(bool delivered); /* of the notification in flight */
    int request;
} master;

/* net-snmp has one setting for both the pings of a session and the attempts to get one. */
static void set_interval(int seconds) {
    netsnmp_ds_set_int(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_AGENTX_PING_INTERVAL, seconds);
}

static void settle_notification(bool delivered) {
    void (*settle)(bool) = master.settle;
    master.settle = NULL;
    if (settle)
        settle(delivered);
}

static int session_changed(int major, int minor, void *session, void *context) {
    (void)major, (void)context;
    master.is_new = minor == SNMPD_CALLBACK_INDEX_START;
    master.session = master.is_new ? session : NULL;
    if (master.is_new) {
        /* A master that died while we were opening a session left a second timer of attempts. */
        snmp_alarm_unregister_all();
        library_complaint();
        binding_note_uptime();
    }
    /* A local master's end closes the socket, so there is no need to wake up and ask. It is set
     * back in subagent_maintain(), or here if the session ends before that. */
    set_interval(!master.is_new ? RETRY_SECONDS : master.path ? 0 : PING_SECONDS);
    settle_notification(false);
    return 0;
}

static bool subagent_open(const struct snmp_settings *settings) {
    const char *given = settings->master;
    master.path = strncasecmp(given, "unix:", 5) == 0 ? given + 5 : *given == '/' ? given : NULL;
    if (!master.path)
        master.address = library_address("tcp", given, "127.0.0.1");
    else if (*master.path && strlen(master.path) < sizeof((struct sockaddr_un){0}).sun_path)
        master.address = memory_format("unix:%s", master.path);
    master.follows_drop_in = master.path && strcmp(master.path, FORMER_SOCKET) == 0;
    if (!master.address)
        log_error("--snmp.agentx-socket=%s: give an absolute path of under 108 bytes, or "
                  "tcp:HOST:PORT",
                  given);
    return master.address && library_prepare(true);
}

/* For the next attempt. snmpd removes its sockets when it stops, and may return with either. */
static void choose_socket(void) {
    if (master.follows_drop_in) {
        bool moved = access(FORMER_SOCKET, F_OK) != 0 && errno == ENOENT &&
                     access(DROP_IN_SOCKET, F_OK) == 0;
        master.path = moved ? DROP_IN_SOCKET : FORMER_SOCKET;
        free(master.address);
        master.address = memory_format("unix:%s", master.path);
    }
    netsnmp_ds_set_string(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_X_SOCKET, master.address);
}

static bool subagent_start(const struct snmp_settings *settings) {
    (void)settings;
    choose_socket();
    set_interval(RETRY_SECONDS);
    /* A stream loses nothing, and a slow master would act on every copy. */
    netsnmp_ds_set_int(NETSNMP_DS_LIBRARY_ID, NETSNMP_DS_LIB_RETRIES, 0);
    netsnmp_ds_set_int(NETSNMP_DS_LIBRARY_ID, NETSNMP_DS_LIB_TIMEOUT, TIMEOUT_SECONDS);
    snmp_register_callback(SNMP_CALLBACK_APPLICATION, SNMPD_CALLBACK_INDEX_START, session_changed,
                           NULL);
    snmp_register_callback(SNMP_CALLBACK_APPLICATION, SNMPD_CALLBACK_INDEX_STOP, session_changed,
                           NULL);
    return true;
}

static void subagent_begin(void) {
    init_snmp(LIBRARY_APPLICATION);
}

/* net-snmp drops the reason, and a socket that our user may not open is the usual one. */
static void report_absence(void) {
    bool is_barred = master.path && access(master.path, W_OK) != 0 && errno == EACCES;
    log_warn("%s the AgentX master at %s%s; trying again every second",
             master.state == SERVING ? "lost" : "cannot reach", master.address,
             is_barred ? ": Permission denied (set agentXPerms in snmpd.conf)" : "");
}

/* A refused registration is only logged, and never tried again. Ending the session starts over. */
static void judge_registration(void) {
    const char *complaint = library_complaint();
    bool refused = complaint && strstr(complaint, "registering pdu failed");
    if (refused && master.state != REFUSED)
        log_error("the AgentX master at %s refuses our subtree; does another hca-exporter serve "
                  "it? Trying again every %d s",
                  master.address, REFUSED_RETRY_SECONDS);
    if (refused)
        shutdown(snmp_sess_transport(snmp_sess_pointer(master.session))->sock, SHUT_RDWR);
    else
        log_info("serving through the AgentX master at %s", master.address);
    set_interval(refused ? REFUSED_RETRY_SECONDS : RETRY_SECONDS);
    master.state = refused ? REFUSED : SERVING;
    master.is_new = false;
}

static bool subagent_maintain(void) {
    if (master.is_new)
        judge_registration();
    if (!master.session && (master.state == UNTRIED || master.state == SERVING)) {
        report_absence();
        master.state = ABSENT;
    }
    if (!master.session)
        choose_socket();
    return master.state == SERVING;
}

static int take_answer(int operation, netsnmp_session *session, int request, netsnmp_pdu *answer,
                       void *context) {
    (void)session, (void)answer, (void)context;
    if (request == master.request)
        settle_notification(operation == NETSNMP_CALLBACK_OP_RECEIVED_MESSAGE);
    return 1;
}

/* send_v2trap() would not say whether the master got it. */
static void subagent_notify(netsnmp_variable_list *variables, void (*settle)(bool delivered)) {
    netsnmp_pdu *pdu = snmp_pdu_create(AGENTX_NOTIFY);
    pdu->version = master.session->version;
    pdu->sessid = master.session->sessid;
    pdu->variables = variables;
    master.settle = settle;
    master.request = snmp_async_send(master.session, pdu, take_answer, NULL);
    if (!master.request) {
        snmp_free_pdu(pdu);
        settle_notification(false);
    }
}

const struct role ROLE_SUBAGENT = {subagent_open, subagent_start, subagent_begin, subagent_maintain,
                                   .notify = subagent_notify};
