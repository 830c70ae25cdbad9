/* The plugin's flags, and what they say. */
#include "plugins/hca/settings.h"

#include <math.h>
#include <stdlib.h>

#include "mad/key.h"

#define OWN(name) "collector.hca." name
#define FLAG(id, kind, value, text, ...)                                                           \
    { .name = (id), .type = PLUGIN_FLAG_##kind, .fallback = (value), .help = (text), __VA_ARGS__ }

#define A_YEAR (365 * 86400.0)

const struct plugin_flag settings_flags[] = {
    FLAG(OWN("idle-interval"), DURATION, "15s",
         "How often all of a quiet port is read when nobody asks. Its state and traffic are read "
         "at every interval.",
         .minimum = 0.01, .maximum = A_YEAR),
    FLAG(OWN("traffic-interval"), DURATION, NULL,
         "Sample the traffic counters alone this often, for finer peaks.", .minimum = 0.01,
         .maximum = A_YEAR),
    FLAG(OWN("slow-interval"), DURATION, "10s",
         "Time between samples of FEC, Ethernet, PCIe, firmware health, temperatures and queue "
         "pairs.",
         .minimum = 0.01, .maximum = A_YEAR),
    FLAG(OWN("device-include"), REGEX, NULL, "Read only the devices whose names match."),
    FLAG(OWN("device-exclude"), REGEX, NULL, "Never open the devices whose names match."),
    FLAG(OWN("virtual-functions"), SWITCH, "false",
         "Read this host's SR-IOV virtual functions too."),
    FLAG(OWN("mad"), SWITCH, "true", "Read InfiniBand ports and their peers by MADs if possible."),
    FLAG(OWN("m-key-file"), TEXT, NULL, MAD_KEY_FILE_HELP, .placeholder = "FILE"),
    FLAG(OWN("netlink"), SWITCH, "true", "Read driver counters by RDMA netlink if possible."),
    FLAG(OWN("phy"), SWITCH, "false",
         "Read InfiniBand ports' bit errors and modules from NVIDIA's registers, by MAD."),
    FLAG(OWN("eeprom"), SWITCH, "false",
         "Read Ethernet ports' modules. It takes CAP_NET_ADMIN, in a process of its own."),
    FLAG(OWN("phy-interval"), DURATION, "60s",
         "Time between two reads of a port's bit errors and module.", .minimum = 0.01,
         .maximum = A_YEAR),
    FLAG(OWN("queue-pair-limit"), NUMBER, "1024",
         "Look up the owners of at most this many queue pairs on a device; 0 for none.",
         .maximum = 1e6),
    FLAG(OWN("expect"), TEXT, NULL,
         "Ports that must be active: count=8, and optionally link_layer=InfiniBand, rate=400 "
         "(Gb/s), device=REGEX, firmware=VERSION and name=TEXT, with commas between.",
         .placeholder = "GROUP", .repeatable = true),
    FLAG(OWN("hold"), DURATION, "3s",
         "How long a fault must last to raise down, ports_missing, rate_degraded, bond_degraded or "
         "pcie_degraded.",
         .maximum = A_YEAR),
    FLAG(OWN("vanished-for"), DURATION, NULL,
         "Forget an adapter that has been off the PCI bus for this long. Without it, it is down "
         "until it is back, or until hcactl forget.",
         .maximum = A_YEAR),
    FLAG(OWN("flap-count"), NUMBER, "3",
         "Losses of the link in the flap window that raise flapping.", .minimum = 1),
    FLAG(OWN("flap-window"), DURATION, "10m",
         "The time in which losses of the link are counted, and the quiet that clears flapping.",
         .minimum = 1, .maximum = A_YEAR),
    FLAG(OWN("error-window"), DURATION, "1h",
         "The time in which errors are counted for link_errors, fec_errors, bit_errors, "
         "pcie_errors and firmware_fault.",
         .minimum = 1, .maximum = A_YEAR),
    FLAG(OWN("symbol-error-limit"), NUMBER, "120",
         "More symbol errors than this in the error window raise link_errors."),
    FLAG(OWN("link-error-limit"), NUMBER, "10",
         "More receive, recovery, integrity and overrun errors, or CRC errors, than this raise it "
         "too."),
    FLAG(OWN("fec-error-limit"), NUMBER, "10",
         "More uncorrectable blocks than this in the error window raise fec_errors."),
    FLAG(OWN("bit-error-limit"), NUMBER, "1e-14",
         "A higher ratio of unrepaired errors to bits in the error window raises bit_errors on "
         "InfiniBand.",
         .maximum = 1),
    FLAG(OWN("ethernet-bit-error-limit"), NUMBER, "1e-12", "The same on Ethernet.", .maximum = 1),
    FLAG(OWN("pcie-error-limit"), NUMBER, "100",
         "More correctable PCIe errors than this in the error window raise pcie_errors."),
    FLAG(OWN("pause-limit"), NUMBER, "0.5",
         "A priority paused for more than this share of a slow interval raises pause_storm.",
         .maximum = 1),
    FLAG(OWN("retry-window"), DURATION, "5m",
         "How long retries_exceeded stays raised after a connection gave up.", .minimum = 1,
         .maximum = A_YEAR),
    FLAG("compat.node-exporter", SWITCH, "false",
         "Also export node_exporter's node_infiniband_* families."),
};

/* 0 if the flag has no value. */
static uint64_t duration(const struct plugin_host *host, const char *name) {
    double seconds = host->number(name);
    return seconds > 0 ? (uint64_t)llround(seconds * (double)PLUGIN_SECOND) : 0;
}

/* The daemon has checked the expression. An empty one is a flag left blank in a template. */
static void read_filter(struct filter *filter, const char *text) {
    filter->given =
        text && *text && regcomp(&filter->expression, text, REG_EXTENDED | REG_NOSUB) == 0;
}

static bool read_groups(struct groups *groups, const struct plugin_host *host) {
    const char *text = NULL;
    for (size_t i = 0; (text = host->flag(OWN("expect"), i)); i++) {
        const char *problem = expect_add(groups, text);
        if (problem) {
            host->log(PLUGIN_ERROR, "--" OWN("expect") "=%.200s: %s", text, problem);
            return false;
        }
    }
    return true;
}

static bool read_key(uint64_t *key, const struct plugin_host *host) {
    char *error = NULL;
    if (mad_key_load(host->flag(OWN("m-key-file"), 0), key, &error))
        return true;
    host->log(PLUGIN_ERROR, "--" OWN("m-key-file") ": %s", error);
    free(error);
    return false;
}

bool settings_read(struct settings *settings, const struct plugin_host *host) {
    *settings = (struct settings){
        .host = host,
        .idle_interval = duration(host, OWN("idle-interval")),
        .traffic_interval = duration(host, OWN("traffic-interval")),
        .slow_interval = duration(host, OWN("slow-interval")),
        .phy_interval = duration(host, OWN("phy-interval")),
        .error_window = duration(host, OWN("error-window")),
        .phy = host->number(OWN("phy")) > 0,
        .virtual_functions = host->number(OWN("virtual-functions")) > 0,
        .mad = host->number(OWN("mad")) > 0,
        .netlink = host->number(OWN("netlink")) > 0,
        .compat = host->number("compat.node-exporter") > 0,
        .queue_pair_limit = (size_t)host->number(OWN("queue-pair-limit")),
        .hold = duration(host, OWN("hold")),
        .pause_limit = host->number(OWN("pause-limit")),
    };
    read_filter(&settings->include, host->flag(OWN("device-include"), 0));
    read_filter(&settings->exclude, host->flag(OWN("device-exclude"), 0));
    if (settings->traffic_interval > host->interval) {
        host->log(PLUGIN_ERROR, "--%s must not be longer than --%s", OWN("traffic-interval"),
                  OWN("interval"));
        return false;
    }
    if (settings->traffic_interval == host->interval || host->once)
        settings->traffic_interval = 0;
    if (settings->idle_interval < host->interval || host->once)
        settings->idle_interval = host->interval;
    if (settings->slow_interval < host->interval)
        settings->slow_interval = host->interval;
    if (settings->phy_interval < host->interval)
        settings->phy_interval = host->interval;
    if (settings->phy && !settings->mad) {
        host->log(PLUGIN_ERROR, "--%s needs MADs, which --no-%s turns off", OWN("phy"), OWN("mad"));
        return false;
    }
    return read_key(&settings->m_key, host) && read_groups(&settings->groups, host);
}

uint64_t settings_next_due(const struct settings *settings, uint64_t interval, uint64_t now) {
    const struct plugin_host *host = settings->host;
    uint64_t due = host->next_tick(interval);
    return due - now > host->interval ? due - host->interval / 2 : due;
}

void settings_free(struct settings *settings) {
    if (settings->include.given)
        regfree(&settings->include.expression);
    if (settings->exclude.given)
        regfree(&settings->exclude.expression);
    expect_free(&settings->groups);
}

static bool matches(const struct filter *filter, const char *name) {
    return filter->given && regexec(&filter->expression, name, 0, NULL, 0) == 0;
}

bool settings_want_device(const struct settings *settings, const char *name) {
    return !matches(&settings->exclude, name) &&
           (!settings->include.given || matches(&settings->include, name));
}
