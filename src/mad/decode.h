/* Turns the attributes in replies into values. Any bytes are safe to decode. */
#ifndef MAD_DECODE_H
#define MAD_DECODE_H

#include "mad/counters.h"
#include "plugin.h"

#define MAD_SUBNET_DATA_SIZE 64
#define MAD_DESCRIPTION_SIZE (MAD_SUBNET_DATA_SIZE + 1)
/* A block of a LinearForwardingTable is a byte for each LID: the port to leave by, or 255. */
#define MAD_LIDS_IN_BLOCK MAD_SUBNET_DATA_SIZE

/* What a node's performance agent offers, from its ClassPortInfo. */
struct mad_abilities {
    bool known;
    bool wide_traffic; /* PortCountersExtended */
    bool casts;        /* with unicast and multicast packet counters in it */
    bool wide_errors;  /* with 64-bit errors in it */
    bool transmit_wait;
    bool fec;
};

enum mad_fec { MAD_FEC_UNKNOWN, MAD_FEC_NONE, MAD_FEC_FIRE_CODE, MAD_FEC_REED_SOLOMON };

enum mad_node_type { MAD_NODE_ADAPTER = 1, MAD_NODE_SWITCH, MAD_NODE_ROUTER };

struct mad_node_info {
    uint64_t system_guid, node_guid, port_guid;
    uint32_t vendor_id;
    uint16_t device_id;
    uint8_t type; /* enum mad_node_type */
    uint8_t port_count;
    uint8_t local_port; /* by which the query came in */
};

struct mad_port_info {
    uint16_t lid;
    uint8_t state, physical_state; /* the specification's numbers */
    uint8_t lanes;                 /* 0 if unknown */
    const char *speed;             /* a name in link_speeds, or NULL. FDR10 reads as QDR. */
    double lane_gigabits;          /* as sysfs counts them: 2.5, 5, 10, 14, 25, ... */
    uint16_t master_sm_lid;        /* 0 until a manager sets it; it outlasts that manager */
    bool is_sm;                    /* a subnet manager runs behind the port, or behind port 0 */
};

enum mad_sm_state { MAD_SM_NOT_ACTIVE, MAD_SM_DISCOVERING, MAD_SM_STANDBY, MAD_SM_MASTER };

struct mad_sm_info {
    uint64_t guid;     /* of the manager's port */
    uint32_t activity; /* it may stand still while the subnet is quiet */
    uint8_t priority;  /* 0 to 15; the highest becomes master */
    uint8_t state;     /* enum mad_sm_state, or a reserved number up to 15 */
};

struct mad_abilities mad_decode_abilities(const uint8_t *data);

/* These set what the attribute holds in `values`, which is indexed by enum mad_counter, and leave
 * the rest. What an agent also has in 64 bits is never given in fewer. */
void mad_decode_counters(const uint8_t *data, struct mad_abilities abilities,
                         struct plugin_value *values);
void mad_decode_extended_counters(const uint8_t *data, struct mad_abilities abilities,
                                  struct plugin_value *values);
void mad_decode_fec_counters(const uint8_t *data, enum mad_fec fec, struct plugin_value *values);

/* From PortInfoExtended. */
enum mad_fec mad_decode_fec_mode(const uint8_t *data);
/* A switch has its LID and capabilities on port 0 alone: pass that PortInfo as `management`.
 * For an adapter, pass `data` twice. */
struct mad_port_info mad_decode_port_info(const uint8_t *data, const uint8_t *management);
struct mad_node_info mad_decode_node_info(const uint8_t *data);
struct mad_sm_info mad_decode_sm_info(const uint8_t *data);
/* "not_active", "discovering", "standby" or "master"; NULL for a reserved number. */
const char *mad_sm_state_name(unsigned state);
void mad_decode_description(const uint8_t *data, char description[MAD_DESCRIPTION_SIZE]);

/* Whether a node can be asked for MAD_VENDOR_PORT_INFO, which tells FDR10 from QDR. */
bool mad_may_run_fdr10(const struct mad_node_info *node);
bool mad_decode_fdr10(const uint8_t *data);

#endif
