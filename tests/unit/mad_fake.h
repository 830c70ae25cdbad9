/* A fabric behind the MAD transport, on a simulated clock, with what ibsim lacks: 64-bit errors,
 * FEC, and replies that are slow, lost or refused. It aborts on any method but Get.
 *
 *     struct mad_fake *fake = mad_fake_new();
 *     struct mad_fake_node *node = mad_fake_add(fake, 7, 1);
 *     node->device = "mlx5_0";
 *     node->ports[1].counters[MAD_ERROR_SYMBOL] = 3;
 *     struct mad_transport *transport = mad_transport_new(&fake->wire, (struct mad_options){0});
 */
#ifndef UNIT_MAD_FAKE_H
#define UNIT_MAD_FAKE_H

#include "mad/decode.h"
#include "mad/transport.h"

#define MAD_FAKE_BIT(attribute) (1U << (attribute))

struct mad_fake_port {
    uint64_t counters[MAD_COUNTER_COUNT]; /* raw, so data in words; clamped to each field */
    unsigned fec_mode;                    /* FECModeActive: 0 none, 1 Fire code, 2 and up RS */
    bool mute;                            /* queries about it are lost */
    bool down;                            /* in PortInfo */
    bool xdr;                             /* in PortInfo, where it is otherwise EDR */
    struct mad_fake_node *peer;           /* for directed routes */
    uint8_t peer_port;
};

/* Change any field at any time. */
struct mad_fake_node {
    uint16_t lid;
    const char *device; /* the name under which it opens as a local adapter */
    int open_error;     /* an errno for that */
    bool removed;       /* ports that were opened on it break */

    struct mad_node_info info;
    const char *description;
    struct mad_abilities abilities; /* at first wide traffic, casts and the transmit wait */

    bool is_sm;                     /* in PortInfo; without it, SMInfo is lost */
    struct mad_sm_info sm;          /* at first the port's GUID, and master */
    uint16_t master_sm_lid;         /* in PortInfo */
    uint8_t (*route)(uint16_t lid); /* its forwarding table; without one, no LID has a route */
    uint64_t m_key; /* unless 0, a subnet query with another key is lost, and counted */
    unsigned m_key_violations;

    uint64_t delay;            /* of each reply; 100 microseconds at first */
    bool mute;                 /* answers nothing */
    unsigned lose, busy;       /* so many next queries are lost, or answered "busy" */
    unsigned ignored, refused; /* MAD_FAKE_BITs of attributes */

    unsigned asked[MAD_ATTRIBUTE_COUNT]; /* queries that reached it, by attribute */
    struct mad_fake_port ports[];        /* from 0 to info.port_count */
};

struct mad_fake {
    struct mad_wire wire; /* freed with the transport */
    uint64_t now;         /* moves while the transport waits; a test may move it too */
    bool kernel_timeouts; /* a lost query comes back as its header, as from ib_umad */
    size_t sent, open_ports;
    size_t most_replies_due; /* the most that were on their way at once */
};

struct mad_fake *mad_fake_new(void);
/* An adapter if it has one or two ports, else a switch. Its GUIDs follow from the LID. */
struct mad_fake_node *mad_fake_add(struct mad_fake *fake, uint16_t lid, uint8_t port_count);
void mad_fake_link(struct mad_fake_node *one, uint8_t one_port, struct mad_fake_node *other,
                   uint8_t other_port);

#endif
