/* What carries a transport's packets: libibumad, or a fake in unit tests. */
#ifndef MAD_WIRE_H
#define MAD_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAD_PACKET_SIZE 256
#define MAD_DATA_OFFSET 64 /* of the attribute, in subnet and performance packets alike */

enum mad_event_kind {
    MAD_EVENT_NONE,    /* the deadline came first */
    MAD_EVENT_REPLY,   /* `packet` came back */
    MAD_EVENT_EXPIRED, /* the driver gave up on a request; `packet` holds its header */
    MAD_EVENT_BROKEN,  /* the local port `handle` is gone; said once for each device */
};

struct mad_event {
    enum mad_event_kind kind;
    int handle;
    size_t length;
    uint8_t packet[MAD_PACKET_SIZE];
};

struct mad_wire {
    /* Returns a handle, or minus an errno. */
    int (*open)(struct mad_wire *wire, const char *device, unsigned port);
    void (*close)(struct mad_wire *wire, int handle);
    bool (*send)(struct mad_wire *wire, int handle, uint16_t lid, const uint8_t *packet,
                 uint64_t timeout);
    /* The next event on any open port. What has arrived is given even after the deadline. */
    void (*receive)(struct mad_wire *wire, uint64_t deadline, struct mad_event *event);
    uint64_t (*now)(struct mad_wire *wire);
    void (*destroy)(struct mad_wire *wire);
};

/* The real one. A NULL device, or port 0, is libibumad's choice: the first that is active. */
struct mad_wire *mad_wire_umad(void);

#endif
