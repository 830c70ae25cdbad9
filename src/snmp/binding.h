/* Turns instances into net-snmp's variable bindings. */
#ifndef SNMP_BINDING_H
#define SNMP_BINDING_H

#include "snmp/library.h"
#include "snmp/lookup.h"
#include "snmp/notifier.h"

/* Call when sysUpTime may have started anew: time stamps count from there. */
void binding_note_uptime(void);

void binding_answer(struct lookup *lookup, netsnmp_agent_request_info *info,
                    netsnmp_request_info *requests);

/* The caller frees the list. `raised` is the table of raised conditions. */
netsnmp_variable_list *binding_notification(const struct object_id *root,
                                            const struct subtree_table *raised,
                                            const struct notification *notification);

#endif
