/* The file of an agent of its own: the lines of snmpd.conf that say who may read and where
 * notifications go. */
#ifndef SNMP_ACCESS_H
#define SNMP_ACCESS_H

#include <stdbool.h>
#include <stdio.h>

/* Each logs one line if it fails. */

/* Reads and closes the file, which is NULL if it could not be opened, and checks its directives.
 * The caller frees the text. NULL if it fails. */
char *access_read(const char *path, FILE *file);

/* Hands the lines to net-snmp, which is initialized, and wipes them. */
bool access_apply(const char *path, char *text);

#endif
