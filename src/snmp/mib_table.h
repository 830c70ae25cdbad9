/* Writes one table's part of the MIB. */
#ifndef SNMP_MIB_TABLE_H
#define SNMP_MIB_TABLE_H

#include "snmp/smi.h"
#include "snmp/subtree.h"

/* Follows the table's name. Not "Group", which a key may well be called. */
#define MIB_TABLE_GROUP "ObjectGroup"

/* Its objects go under the node `objects`, and its conformance group under `groups`. */
void mib_table_write(struct smi *smi, const struct subtree_table *table, const char *objects,
                     const char *groups);

/* An OBJECTS clause of all the table's readable columns. */
void mib_table_list_objects(struct smi *smi, const struct subtree_table *table);

#endif
