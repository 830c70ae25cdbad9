/* The SNMPv3 engine's identity. Managers key their passwords to its ID, and refuse its messages if
 * its count of boots falls, so both are kept in a file. */
#ifndef SNMP_ENGINE_H
#define SNMP_ENGINE_H

/* Call before init_snmp(). With -1 for a folder, or no sound file in it, the engine is new. */
void engine_restore(int folder);

/* Call after init_snmp(), which counts this boot. A failure is logged. */
void engine_save(int folder);

#endif
