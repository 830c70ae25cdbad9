/* The counters of an InfiniBand port, and the names that every plugin gives them. */
#ifndef MAD_COUNTERS_H
#define MAD_COUNTERS_H

/* X(ID, error, class, SNMP name, file in sysfs, bits in PortCounters, meaning), in the order of
 * PortCounters. Catalogues number SNMP columns by this order, so it never changes. */
#define MAD_ERRORS(X)                                                                              \
    X(SYMBOL, "symbol", "physical", "Symbol", "symbol_error", 16,                                  \
      "Minor errors on the link's lanes.")                                                         \
    X(LINK_RECOVERY, "link_recovery", "physical", "LinkRecovery", "link_error_recovery", 8,        \
      "Times that the link retrained after errors and stayed up.")                                 \
    X(LINK_DOWNED, "link_downed", "physical", "LinkDowned", "link_downed", 8,                      \
      "Times that the link failed to recover and went down.")                                      \
    X(RECEIVE, "receive", "physical", "Receive", "port_rcv_errors", 16,                            \
      "Packets that arrived damaged or malformed.")                                                \
    X(RECEIVE_REMOTE_PHYSICAL, "receive_remote_physical", "physical", "RemotePhysical",            \
      "port_rcv_remote_physical_errors", 16, "Packets that an earlier hop had marked as bad.")     \
    X(RECEIVE_SWITCH_RELAY, "receive_switch_relay", "configuration", "SwitchRelay",                \
      "port_rcv_switch_relay_errors", 16, "Packets that a switch had no way to forward.")          \
    X(TRANSMIT_DISCARD, "transmit_discard", "congestion", "TxDiscard", "port_xmit_discards", 16,   \
      "Outbound packets dropped because the port was congested or down.")                          \
    X(TRANSMIT_CONSTRAINT, "transmit_constraint", "configuration", "TxConstraint",                 \
      "port_xmit_constraint_errors", 8, "Outbound packets that a partition or filter forbade.")    \
    X(RECEIVE_CONSTRAINT, "receive_constraint", "configuration", "RxConstraint",                   \
      "port_rcv_constraint_errors", 8, "Inbound packets that a partition or filter forbade.")      \
    X(LOCAL_LINK_INTEGRITY, "local_link_integrity", "physical", "LinkIntegrity",                   \
      "local_link_integrity_errors", 4, "Times that physical errors passed the port's threshold.") \
    X(EXCESSIVE_BUFFER_OVERRUN, "excessive_buffer_overrun", "physical", "BufferOverrun",           \
      "excessive_buffer_overrun_errors", 4,                                                        \
      "Times that the receive buffer overran in several flow-control periods in a row.")           \
    X(VL15_DROPPED, "vl15_dropped", "congestion", "Vl15Dropped", "VL15_dropped", 16,               \
      "Subnet management packets dropped for want of a buffer.")

/* For a plugin_output. */
#define MAD_ERROR_LABELS(error, class) "error=\"" error "\",class=\"" class "\""

/* For an array of the files' names. */
#define MAD_ERROR_FILE(id, error, class, snmp, file, bits, meaning) file,

#define MAD_ERROR_ID(id, ...) MAD_ERROR_##id,

enum mad_counter {
    MAD_ERRORS(MAD_ERROR_ID) /* MAD_ERROR_SYMBOL and so on, from 0 */
    MAD_TRANSMIT_WAIT,
    MAD_TRANSMIT_BYTES, /* read in words: the format has the multiplier */
    MAD_RECEIVE_BYTES,
    MAD_TRANSMIT_PACKETS,
    MAD_RECEIVE_PACKETS,
    MAD_UNICAST_TRANSMIT_PACKETS,
    MAD_UNICAST_RECEIVE_PACKETS,
    MAD_MULTICAST_TRANSMIT_PACKETS,
    MAD_MULTICAST_RECEIVE_PACKETS,
    MAD_FEC_CORRECTED,
    MAD_FEC_UNCORRECTABLE,
    MAD_COUNTER_COUNT,
    MAD_ERROR_COUNT = MAD_TRANSMIT_WAIT,
};

/* The values of plugin_format.source that MADs use. Those below are free for other sources. */
enum mad_source {
    MAD_SOURCE_BASIC = 16,
    MAD_SOURCE_EXTENDED,
    MAD_SOURCE_FIRE_CODE,
    MAD_SOURCE_REED_SOLOMON,
};

#endif
