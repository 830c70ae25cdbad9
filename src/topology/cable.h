/* A cable's name, which either of its ends can work out alone. */
#ifndef TOPOLOGY_CABLE_H
#define TOPOLOGY_CABLE_H

#include "topology/topology.h"

#define CABLE_NAME_SIZE sizeof "0x0002c90300000100/254"

/* Writes GUID/port of the cable's switch end: between two switches, of the one with the lower
 * GUID. A chip that serves one plane goes by its SystemImageGUID, so the four links of an XDR cable
 * have one name, unless the link only joins two of its chips. A port without a peer is taken for
 * that end if it is a switch's. Returns false, and writes nothing, if the end or its GUID is
 * unknown. */
bool cable_name(const struct topology_port *port, char name[CABLE_NAME_SIZE]);

/* That end, or NULL. */
const struct topology_port *cable_naming_end(const struct topology_port *port);

#endif
