/* The two ways to be reached: through snmpd, or as an agent of our own. */
#ifndef SNMP_ROLE_H
#define SNMP_ROLE_H

#include "snmp/library.h"
#include "snmp/module.h"

/* `open` and `start` run on the main thread, with privileges and without, and log one line if they
 * fail. The rest run on the SNMP thread, and may block. */
struct role {
    bool (*open)(const struct snmp_settings *settings);
    bool (*start)(const struct snmp_settings *settings);
    void (*begin)(void);
    /* After every wait. Returns whether a notification can be sent. */
    bool (*maintain)(void);
    /* Takes the variables, and calls `settle` once, now or later. */
    void (*notify)(netsnmp_variable_list *variables, void (*settle)(bool delivered));
    /* Takes over the open file. Only a role that has one needs this. */
    void (*reload)(const struct snmp_settings *settings, int file);
};

extern const struct role ROLE_SUBAGENT, ROLE_STANDALONE;

#endif
