/* The only registers of NVIDIA's devices that can be asked for, by a Get of vendor class 0x0A. */
#ifndef MAD_REGISTERS_H
#define MAD_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

#define MAD_REGISTER_VENDOR 0x0002c9
#define MAD_REGISTER_CLASS 0x0a
#define MAD_REGISTER_OFFSET 36 /* in the packet */
#define MAD_REGISTER_SIZE 220  /* of the first block, which is all that is read */

/* A register, or one of its groups or pages. */
enum mad_register {
    MAD_GENERAL_INFO, /* no register: it says whether they can be read */
    MAD_PPCNT_ERRORS,
    MAD_PPCNT_RETRANSMISSIONS,
    MAD_PPCNT_HISTOGRAM,
    MAD_PPHCR,
    MAD_PDDR_DIAGNOSIS,
    MAD_PDDR_MODULE,
    MAD_PDDR_MODULE_MICROWATTS,
    MAD_PDDR_LINK_DOWN,
    MAD_PMLP,
    MAD_PLIB,
    MAD_MTMP, /* the chip's own sensor */
    MAD_MFCR,
    MAD_MFSM,
    MAD_FORE,
    MAD_MGIR,
    MAD_REGISTER_COUNT
};

struct mad_register_request {
    enum mad_register name;
    uint8_t index;   /* a local port or a tachometer, for the registers that take one */
    bool by_ib_port; /* the index of PPCNT, PDDR or PPHCR is the InfiniBand port instead */
};

/* Writes the attribute, its modifier and the index fields into a packet that is otherwise zero. */
void mad_register_build(uint8_t *packet, struct mad_register_request request);

/* Whether a reply is of the register, page and port that were asked for. */
bool mad_register_matches(const uint8_t *packet, struct mad_register_request request);

#endif
