/* Reads attributes through libibmad's field table. */
#include "mad/decode.h"

#include <infiniband/mad.h>
#include <string.h>

#include "common/link_speed.h"

/* ClassPortInfo's CapabilityMask and CapabilityMask2. */
#define HAS_EXTENDED_WIDTH (1U << 9)
#define HAS_EXTENDED_WIDTH_WITHOUT_CASTS (1U << 10)
#define HAS_TRANSMIT_WAIT (1U << 12)
#define HAS_FEC_COUNTERS (1U << 14)
#define HAS2_EXTENDED_ERRORS (1U << 1)

/* PortInfo's. */
#define PORT_IS_SM (1U << 1)
#define PORT_HAS_EXTENDED_SPEEDS (1U << 14)
#define PORT_HAS_MASK2 (1U << 15)
#define PORT_HAS2_EXTENDED_SPEEDS2 (1U << 11)

#define PORT_HAS_FEC_MODE (1U << 0)
#define LANE_COUNT 12

static const struct {
    enum MAD_FIELDS basic, extended;
} fields[] = {
    [MAD_ERROR_SYMBOL] = {IB_PC_ERR_SYM_F, IB_PC_EXT_ERR_SYM_F},
    [MAD_ERROR_LINK_RECOVERY] = {IB_PC_LINK_RECOVERS_F, IB_PC_EXT_LINK_RECOVERS_F},
    [MAD_ERROR_LINK_DOWNED] = {IB_PC_LINK_DOWNED_F, IB_PC_EXT_LINK_DOWNED_F},
    [MAD_ERROR_RECEIVE] = {IB_PC_ERR_RCV_F, IB_PC_EXT_ERR_RCV_F},
    [MAD_ERROR_RECEIVE_REMOTE_PHYSICAL] = {IB_PC_ERR_PHYSRCV_F, IB_PC_EXT_ERR_PHYSRCV_F},
    [MAD_ERROR_RECEIVE_SWITCH_RELAY] = {IB_PC_ERR_SWITCH_REL_F, IB_PC_EXT_ERR_SWITCH_REL_F},
    [MAD_ERROR_TRANSMIT_DISCARD] = {IB_PC_XMT_DISCARDS_F, IB_PC_EXT_XMT_DISCARDS_F},
    [MAD_ERROR_TRANSMIT_CONSTRAINT] = {IB_PC_ERR_XMTCONSTR_F, IB_PC_EXT_ERR_XMTCONSTR_F},
    [MAD_ERROR_RECEIVE_CONSTRAINT] = {IB_PC_ERR_RCVCONSTR_F, IB_PC_EXT_ERR_RCVCONSTR_F},
    [MAD_ERROR_LOCAL_LINK_INTEGRITY] = {IB_PC_ERR_LOCALINTEG_F, IB_PC_EXT_ERR_LOCALINTEG_F},
    [MAD_ERROR_EXCESSIVE_BUFFER_OVERRUN] = {IB_PC_ERR_EXCESS_OVR_F, IB_PC_EXT_ERR_EXCESS_OVR_F},
    [MAD_ERROR_VL15_DROPPED] = {IB_PC_VL15_DROPPED_F, IB_PC_EXT_VL15_DROPPED_F},
    [MAD_TRANSMIT_WAIT] = {IB_PC_XMT_WAIT_F, IB_PC_EXT_XMT_WAIT_F},
    [MAD_TRANSMIT_BYTES] = {IB_PC_XMT_BYTES_F, IB_PC_EXT_XMT_BYTES_F},
    [MAD_RECEIVE_BYTES] = {IB_PC_RCV_BYTES_F, IB_PC_EXT_RCV_BYTES_F},
    [MAD_TRANSMIT_PACKETS] = {IB_PC_XMT_PKTS_F, IB_PC_EXT_XMT_PKTS_F},
    [MAD_RECEIVE_PACKETS] = {IB_PC_RCV_PKTS_F, IB_PC_EXT_RCV_PKTS_F},
    [MAD_UNICAST_TRANSMIT_PACKETS] = {.extended = IB_PC_EXT_XMT_UPKTS_F},
    [MAD_UNICAST_RECEIVE_PACKETS] = {.extended = IB_PC_EXT_RCV_UPKTS_F},
    [MAD_MULTICAST_TRANSMIT_PACKETS] = {.extended = IB_PC_EXT_XMT_MPKTS_F},
    [MAD_MULTICAST_RECEIVE_PACKETS] = {.extended = IB_PC_EXT_RCV_MPKTS_F},
};

#define ERROR_BITS(id, error, class, snmp, file, bits, meaning) bits,
static const uint8_t error_bits[] = {MAD_ERRORS(ERROR_BITS)};

/* libibmad only reads the buffer, but its prototypes lack const. */
static uint32_t field(const uint8_t *data, enum MAD_FIELDS name) {
    return mad_get_field((void *)data, 0, name);
}

static uint64_t wide_field(const uint8_t *data, enum MAD_FIELDS name) {
    return mad_get_field64((void *)data, 0, name);
}

struct mad_abilities mad_decode_abilities(const uint8_t *data) {
    uint32_t mask = field(data, IB_CPI_CAPMASK_F);
    bool wide = mask & (HAS_EXTENDED_WIDTH | HAS_EXTENDED_WIDTH_WITHOUT_CASTS);
    return (struct mad_abilities){
        .known = true,
        .wide_traffic = wide,
        .casts = mask & HAS_EXTENDED_WIDTH,
        .wide_errors = wide && field(data, IB_CPI_CAPMASK2_F) & HAS2_EXTENDED_ERRORS,
        .transmit_wait = mask & HAS_TRANSMIT_WAIT,
        .fec = mask & HAS_FEC_COUNTERS,
    };
}

static struct plugin_value reading(int counter, uint64_t raw, uint8_t bits,
                                   enum mad_source source) {
    bool words = counter == MAD_TRANSMIT_BYTES || counter == MAD_RECEIVE_BYTES;
    return plugin_reading(raw, (struct plugin_format){.bits = bits,
                                                      .multiplier = words ? 4 : 1,
                                                      .source = (uint8_t)source});
}

static bool is_wide(int counter, struct mad_abilities abilities) {
    if (counter <= MAD_TRANSMIT_WAIT)
        return abilities.wide_errors;
    return counter <= MAD_RECEIVE_PACKETS ? abilities.wide_traffic : abilities.casts;
}

void mad_decode_counters(const uint8_t *data, struct mad_abilities abilities,
                         struct plugin_value *values) {
    for (int counter = 0; counter <= MAD_RECEIVE_PACKETS; counter++) {
        if (is_wide(counter, abilities))
            continue;
        uint32_t raw = field(data, fields[counter].basic);
        /* mlx5 counts waits without saying so. Where nothing counts them, the field is 0. */
        if (counter == MAD_TRANSMIT_WAIT && !abilities.transmit_wait && !raw)
            continue;
        uint8_t bits = counter < MAD_ERROR_COUNT ? error_bits[counter] : 32;
        values[counter] = reading(counter, raw, bits, MAD_SOURCE_BASIC);
    }
}

void mad_decode_extended_counters(const uint8_t *data, struct mad_abilities abilities,
                                  struct plugin_value *values) {
    for (int counter = 0; counter <= MAD_MULTICAST_RECEIVE_PACKETS; counter++)
        if (is_wide(counter, abilities))
            values[counter] = reading(counter, wide_field(data, fields[counter].extended), 64,
                                      MAD_SOURCE_EXTENDED);
}

/* The sum stops where one lane would, so that a stuck lane shows as an overflow. */
static uint32_t sum_of_lanes(const uint8_t *data, enum MAD_FIELDS first) {
    uint64_t sum = 0;
    for (unsigned lane = 0; lane < LANE_COUNT; lane++)
        sum += field(data, first + lane);
    return sum < UINT32_MAX ? (uint32_t)sum : UINT32_MAX;
}

void mad_decode_fec_counters(const uint8_t *data, enum mad_fec fec, struct plugin_value *values) {
    static const struct {
        enum mad_counter counter;
        enum MAD_FIELDS of_port, of_first_lane;
    } blocks[] = {
        {MAD_FEC_CORRECTED, IB_PESC_PORT_FEC_CORR_BLOCK_CTR_F, IB_PESC_FEC_CORR_BLOCK_CTR_LANE0_F},
        {MAD_FEC_UNCORRECTABLE, IB_PESC_PORT_FEC_UNCORR_BLOCK_CTR_F,
         IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE0_F},
    };
    for (size_t i = 0; i < PLUGIN_COUNT(blocks); i++) {
        int counter = (int)blocks[i].counter;
        if (fec == MAD_FEC_REED_SOLOMON)
            values[counter] =
                reading(counter, field(data, blocks[i].of_port), 32, MAD_SOURCE_REED_SOLOMON);
        else if (fec == MAD_FEC_FIRE_CODE)
            values[counter] = reading(counter, sum_of_lanes(data, blocks[i].of_first_lane), 32,
                                      MAD_SOURCE_FIRE_CODE);
    }
}

enum mad_fec mad_decode_fec_mode(const uint8_t *data) {
    uint32_t mode = field(data, IB_PORT_EXT_FEC_MODE_ACTIVE_F);
    if (!(field(data, IB_PORT_EXT_CAPMASK_F) & PORT_HAS_FEC_MODE) || mode == 0)
        return MAD_FEC_NONE;
    /* Every mode after Fire code is a Reed-Solomon code of some length. */
    return mode == 1 ? MAD_FEC_FIRE_CODE : MAD_FEC_REED_SOLOMON;
}

/* LinkSpeedExtActive2, which libibmad 44 has no field for. */
static unsigned extended_speed2(const uint8_t *data) {
    return data[56] >> 5 & 3;
}

/* Each newer field overrides the older ones, which then hold a slower speed. */
static enum link_speed active_speed(const uint8_t *data, const uint8_t *management) {
    static const enum link_speed basic[16] = {
        [1] = LINK_SPEED_SDR, [2] = LINK_SPEED_DDR, [4] = LINK_SPEED_QDR};
    static const enum link_speed extended[16] = {
        [1] = LINK_SPEED_FDR, [2] = LINK_SPEED_EDR, [4] = LINK_SPEED_HDR, [8] = LINK_SPEED_NDR};
    uint32_t mask = field(management, IB_PORT_CAPMASK_F);
    uint32_t mask2 = mask & PORT_HAS_MASK2 ? field(management, IB_PORT_CAPMASK2_F) : 0;
    if (mask2 & PORT_HAS2_EXTENDED_SPEEDS2 && extended_speed2(data))
        return extended_speed2(data) == 1 ? LINK_SPEED_XDR : LINK_SPEED_UNKNOWN;
    if (mask & PORT_HAS_EXTENDED_SPEEDS && field(data, IB_PORT_LINK_SPEED_EXT_ACTIVE_F))
        return extended[field(data, IB_PORT_LINK_SPEED_EXT_ACTIVE_F)];
    return basic[field(data, IB_PORT_LINK_SPEED_ACTIVE_F)];
}

struct mad_port_info mad_decode_port_info(const uint8_t *data, const uint8_t *management) {
    enum link_speed speed = active_speed(data, management);
    return (struct mad_port_info){
        .lid = (uint16_t)field(management, IB_PORT_LID_F),
        .state = (uint8_t)field(data, IB_PORT_STATE_F),
        .physical_state = (uint8_t)field(data, IB_PORT_PHYS_STATE_F),
        .lanes = link_lanes_of_mask(field(data, IB_PORT_LINK_WIDTH_ACTIVE_F)),
        .speed = speed ? link_speeds[speed].name : NULL,
        .lane_gigabits = link_speeds[speed].lane_gigabits,
        .master_sm_lid = (uint16_t)field(management, IB_PORT_SMLID_F),
        .is_sm = field(management, IB_PORT_CAPMASK_F) & PORT_IS_SM,
    };
}

struct mad_sm_info mad_decode_sm_info(const uint8_t *data) {
    return (struct mad_sm_info){
        .guid = wide_field(data, IB_SMINFO_GUID_F),
        .activity = field(data, IB_SMINFO_ACT_F),
        .priority = (uint8_t)field(data, IB_SMINFO_PRIO_F),
        .state = (uint8_t)field(data, IB_SMINFO_STATE_F),
    };
}

const char *mad_sm_state_name(unsigned state) {
    static const char *const names[] = {"not_active", "discovering", "standby", "master"};
    return state < PLUGIN_COUNT(names) ? names[state] : NULL;
}

struct mad_node_info mad_decode_node_info(const uint8_t *data) {
    return (struct mad_node_info){
        .system_guid = wide_field(data, IB_NODE_SYSTEM_GUID_F),
        .node_guid = wide_field(data, IB_NODE_GUID_F),
        .port_guid = wide_field(data, IB_NODE_PORT_GUID_F),
        .vendor_id = field(data, IB_NODE_VENDORID_F),
        .device_id = (uint16_t)field(data, IB_NODE_DEVID_F),
        .type = (uint8_t)field(data, IB_NODE_TYPE_F),
        .port_count = (uint8_t)field(data, IB_NODE_NPORTS_F),
        .local_port = (uint8_t)field(data, IB_NODE_LOCAL_PORT_F),
    };
}

void mad_decode_description(const uint8_t *data, char description[MAD_DESCRIPTION_SIZE]) {
    memcpy(description, data, MAD_DESCRIPTION_SIZE - 1);
    description[MAD_DESCRIPTION_SIZE - 1] = '\0';
}

/* Mellanox's adapters from ConnectX-3 on, its switches from SwitchX on, and Bull's versions. */
bool mad_may_run_fdr10(const struct mad_node_info *node) {
    enum { MELLANOX = 0x2c9, BULL = 0x119f, CONNECTX_3 = 0x1003, LAST = 0x10ff, SWITCHX = 0xc738 };
    uint16_t device = node->device_id;
    return node->vendor_id == BULL ||
           (node->vendor_id == MELLANOX &&
            ((device >= CONNECTX_3 && device <= LAST) || device >= SWITCHX));
}

bool mad_decode_fdr10(const uint8_t *data) {
    return field(data, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F) & 1;
}
