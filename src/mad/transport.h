/* Asks many management questions at once, through any number of local ports, on one thread.
 *
 * It can only Get: nothing built on it can clear a counter or change a port. Nothing here blocks
 * but mad_run(), up to its deadline, and a query allocates nothing. */
#ifndef MAD_TRANSPORT_H
#define MAD_TRANSPORT_H

#include <sys/queue.h>

#include "mad/registers.h"
#include "mad/wire.h"

#define MAD_MAX_HOPS 63
#define MAD_MAX_IN_FLIGHT 256 /* of either kind of query; ibsim deadlocks at 512 */
/* Firmware reads a module over a slow bus. There is no second try, since the first may still run.
 */
#define MAD_REGISTER_TIMEOUT UINT64_C(1000000000)

struct mad_transport;
struct mad_port; /* a local port */

/* Zero is each field's default. A query that stays unanswered for a few milliseconds stops counting
 * against its window, up to four windows in all, so that dead ports do not hold up live ones. */
struct mad_options {
    uint64_t timeout;       /* of one try; 200 ms */
    unsigned tries;         /* 2 */
    unsigned window;        /* performance queries in flight; 64 */
    uint64_t m_key;         /* goes with every subnet query; see mad/key.h */
    void (*progress)(void); /* is called whenever a query ends, however it does */
};

enum mad_attribute {
    MAD_CLASS_PORT_INFO, /* performance attributes go by LID only */
    MAD_PORT_COUNTERS,
    MAD_PORT_COUNTERS_EXTENDED,
    MAD_EXTENDED_SPEEDS_COUNTERS,
    MAD_NODE_INFO, /* subnet attributes go by LID or by directed route */
    MAD_NODE_DESCRIPTION,
    MAD_PORT_INFO,
    MAD_PORT_INFO_EXTENDED,
    MAD_VENDOR_PORT_INFO,        /* Mellanox's; see mad_may_run_fdr10() */
    MAD_SM_INFO,                 /* of a port whose PortInfo has `is_sm`; any other stays silent */
    MAD_LINEAR_FORWARDING_TABLE, /* of a switch, by `block` */
    MAD_REGISTER,                /* by LID; see `request` */
    MAD_ATTRIBUTE_COUNT
};

/* With LID 0 it is a directed route: {.hops = 1, .path = {PORT}} is the far end of a local port's
 * cable. No hops is the local adapter, which the kernel asks within the send: that one can block.
 */
struct mad_address {
    uint16_t lid;
    uint8_t hops;
    uint8_t path[MAD_MAX_HOPS]; /* the port by which each hop leaves */
};

enum mad_status {
    MAD_OK,
    MAD_TIMED_OUT,
    MAD_REFUSED, /* it answered with an error, or with something else than was asked */
    MAD_UNSENT,  /* the local port cannot send this, or is gone */
    MAD_GARBLED, /* a register's reply was short, or of another; that is no refusal to remember */
};

/* The caller's memory, which must stay in place until `done` is called or the port is closed. */
struct mad_query {
    struct mad_port *via;
    struct mad_address to;
    enum mad_attribute attribute;
    uint8_t port;   /* of the node asked, for attributes of a port */
    uint16_t block; /* of a forwarding table: the LID / MAD_LIDS_IN_BLOCK */
    struct mad_register_request request;
    /* Called once, from mad_run(). `data` is the attribute, for mad/decode.h, and NULL unless the
     * status is MAD_OK. It may call mad_get(), with this query too, and mad_port_close(). */
    void (*done)(struct mad_query *query, enum mad_status status, const uint8_t *data);

    uint64_t sent, answered; /* when the last try was; set for `done` */
    bool unsupported;        /* likewise: it was refused as unknown, and not for its index */

    TAILQ_ENTRY(mad_query) link; /* the rest is the transport's */
    uint32_t id;
    uint8_t tries, stage;
};

/* Takes over the wire: mad_wire_umad(), or a fake. */
struct mad_transport *mad_transport_new(struct mad_wire *wire, struct mad_options options);
/* Closes the ports that are still open. */
void mad_transport_free(struct mad_transport *transport);
uint64_t mad_now(const struct mad_transport *transport);

/* Returns NULL and sets errno if it cannot. A multi-plane adapter is two devices: its own has only
 * QP1, for performance queries, and its smi device only QP0, with a port for each plane. Either
 * name opens both. Subnet queries go out on the plane named, or else on the first. While there is
 * no smi device they are MAD_UNSENT, until the port is opened again. */
struct mad_port *mad_port_open(struct mad_transport *transport, const char *device, unsigned port);
/* Forgets the port's queries, without calling them back. */
void mad_port_close(struct mad_port *port);
/* Whether its device was removed. It stays so: close it, and open it again. */
bool mad_port_broken(const struct mad_port *port);

/* Queues a query for mad_run(). */
void mad_get(struct mad_query *query);

/* Sends, receives and calls back until no query is left or the deadline has passed, and returns how
 * many are left. With deadline 0 it does all that it can without waiting. */
size_t mad_run(struct mad_transport *transport, uint64_t deadline);

/* "timed out", to follow a colon. */
const char *mad_status_text(enum mad_status status);

#endif
