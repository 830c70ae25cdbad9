/* The SNMP flags, and the loading of the module if they ask for it. */
#include "snmp/loader.h"

#include <dlfcn.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/memory.h"
#include "common/paths.h"

enum { MASTER, ADDRESS, CONFIG_FILE, SEVERITY, RATE };

static const struct plugin_flag FLAGS[] = {
    [MASTER] = {"snmp.agentx-socket", .placeholder = "ADDRESS",
                .help = "Serve SNMP through the snmpd whose AgentX socket is at this path or "
                        "tcp:HOST:PORT."},
    [ADDRESS] = {"snmp.listen-address", .placeholder = "[HOST]:PORT",
                 .help = "Serve SNMP as an agent of its own, on this UDP address."},
    [CONFIG_FILE] = {"snmp.config.file", .placeholder = "FILE",
                     .help = "Who may read from that agent, and where its notifications go, in "
                             "snmpd.conf's syntax."},
    [SEVERITY] = {"snmp.notify-severity", .fallback = "warning", .placeholder = "SEVERITY",
                  .help = "The least severity that sends notifications: notice, warning, critical "
                          "or none."},
    [RATE] = {"snmp.notify-per-minute", PLUGIN_FLAG_NUMBER, "60",
              "Notifications beyond this rate wait their turn, the most severe first.",
              .minimum = 1, .maximum = 60000},
};

void snmp_define_flags(struct flags *flags) {
    flags_define(flags, FLAGS, PLUGIN_COUNT(FLAGS));
    flags_define(flags, &OID_ROOT_FLAG, 1);
}

/* An empty value is none, as an unset variable in a defaults file gives. */
static const char *text_of(const struct flags *flags, const char *name) {
    const char *text = flags_text(flags, name, 0);
    return text && *text ? text : NULL;
}

static bool read_severity(const char *name, enum plugin_severity *least) {
    for (*least = PLUGIN_NOTICE; *least <= PLUGIN_CRITICAL; ++*least)
        if (strcmp(name, catalogue_severity_name(*least)) == 0)
            return true;
    if (strcmp(name, "none") == 0)
        return true;
    log_error("--%s=%s: give notice, warning, critical or none", FLAGS[SEVERITY].name, name);
    return false;
}

static bool check_roles(const struct snmp_settings *settings) {
    if (settings->master && settings->address)
        log_error("give --%s or --%s, not both", FLAGS[MASTER].name, FLAGS[ADDRESS].name);
    else if (settings->address && !settings->config_file)
        log_error("--%s needs --%s to say who may read; there is no default community",
                  FLAGS[ADDRESS].name, FLAGS[CONFIG_FILE].name);
    else if (settings->config_file && !settings->address)
        log_error("--%s needs --%s; a subagent's access is set in snmpd.conf",
                  FLAGS[CONFIG_FILE].name, FLAGS[ADDRESS].name);
    else
        return true;
    return false;
}

static bool read_settings(struct snmp_settings *settings, const struct flags *flags) {
    *settings = (struct snmp_settings){
        .master = text_of(flags, FLAGS[MASTER].name),
        .address = text_of(flags, FLAGS[ADDRESS].name),
        .config_file = text_of(flags, FLAGS[CONFIG_FILE].name),
        .notifications_per_minute = flags_number(flags, FLAGS[RATE].name),
    };
    log_parse_level(flags_text(flags, "log.level", 0), &settings->log_level);
    return check_roles(settings) && oid_root_of(flags, &settings->root) &&
           read_severity(flags_text(flags, FLAGS[SEVERITY].name, 0), &settings->least_severity);
}

static const struct snmp_module *load_module(void) {
    char *plugins = paths_plugins();
    char *path = memory_format("%s/" SNMP_MODULE_FILE, dirname(plugins));
    void *handle = dlopen(path, RTLD_NOW);
    const struct snmp_module *module = handle ? dlsym(handle, "hca_exporter_snmp") : NULL;
    if (!module) {
        log_error("cannot serve SNMP: %s; install the exporter's SNMP module", dlerror());
    } else if (strcmp(module->version, PACKAGE_VERSION) != 0) {
        log_error("cannot serve SNMP: %s is of version %s, not " PACKAGE_VERSION, path,
                  module->version);
        module = NULL;
    }
    free(path);
    free(plugins);
    return module;
}

bool snmp_load(struct snmp *snmp, const struct flags *flags, int state_folder) {
    snmp->module = NULL;
    if (!read_settings(&snmp->settings, flags))
        return false;
    if (!snmp->settings.master && !snmp->settings.address)
        return true;
    snmp->settings.state_folder = state_folder;
    snmp->module = load_module();
    return snmp->module && snmp->module->open(&snmp->settings);
}

bool snmp_start(const struct snmp *snmp, const struct stores *stores, struct demand *demand) {
    return !snmp->module || snmp->module->start(stores, demand);
}

void snmp_reload(const struct snmp *snmp, int file) {
    if (snmp->module)
        snmp->module->reload(file);
}

void snmp_refreshed(const struct snmp *snmp) {
    if (snmp->module)
        snmp->module->refreshed();
}

void snmp_stop(const struct snmp *snmp) {
    if (snmp->module)
        snmp->module->stop();
}
