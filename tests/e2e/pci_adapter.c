/* Preloaded into mstlink or mstreg, this puts the firmware of node $FIRMWARE_NODE behind a PCI
 * function's vendor capability. $FIRMWARE/pci stands for the machine's list of PCI devices, so the
 * tool never sees a real one. */
#include <dirent.h>
#include <dlfcn.h>
#include <endian.h>
#include <stdbool.h>

#include "e2e/firmware.h"

#define DEVICES "/sys/bus/pci/devices"
#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* Words of configuration space. A write of an address moves one word to or from an address space.
 */
enum { FIRST_CAPABILITY = 0x34 / 4, GATEWAY = 0xc0 / 4, SPACE, COUNTER, LOCK, ADDRESS, DATA };
enum { SPACE_DEVICE = 2, SPACE_COMMANDS = 3, SPACE_SEMAPHORES = 10 };
enum { HARDWARE_ID = 0xf0014, CONTROL = 0, MAILBOX_SIZE = 0x1000, MAILBOX = 0x100000 };
enum { ACCESS_REGISTER = 0x9001, BUSY = 1 };

static struct {
    int descriptor;
    uint32_t words[64], control, semaphore;
    uint32_t mailbox[256]; /* big-endian */
} adapter = {-1, .words = {[FIRST_CAPABILITY] = 4 * GATEWAY, [GATEWAY] = 9, [COUNTER] = 1}};

static unsigned node(void) {
    const char *number = getenv("FIRMWARE_NODE");
    return number ? (unsigned)strtoul(number, NULL, 10) : 0;
}

static void run_command(uint32_t opcode) {
    enum { STATUS = 2, REGISTER_ID = 4, REGISTER = 20, NOT_SUPPORTED = 4 };
    uint8_t *bytes = (uint8_t *)adapter.mailbox;
    if (opcode != ACCESS_REGISTER) /* it asks what the device can do */
        adapter.mailbox[0] = adapter.mailbox[1] = UINT32_MAX;
    else if (firmware_read(node(), bytes[REGISTER_ID] * 256U + bytes[REGISTER_ID + 1],
                           bytes + REGISTER, sizeof adapter.mailbox - REGISTER))
        bytes[STATUS] = NOT_SUPPORTED;
}

static uint32_t *in_mailbox(uint32_t space, uint32_t address) {
    return space == SPACE_COMMANDS && address - MAILBOX < sizeof adapter.mailbox
               ? &adapter.mailbox[(address - MAILBOX) / 4]
               : NULL;
}

static void store(uint32_t space, uint32_t address, uint32_t word) {
    uint32_t *cell = in_mailbox(space, address);
    if (cell) {
        *cell = htobe32(word);
    } else if (space == SPACE_SEMAPHORES) {
        adapter.semaphore = word;
    } else if (space == SPACE_COMMANDS && address == CONTROL) {
        adapter.control = word & ~(uint32_t)BUSY;
        if (word & BUSY)
            run_command(word >> 16);
    }
}

static uint32_t fetch(uint32_t space, uint32_t address) {
    uint32_t *cell = in_mailbox(space, address), id = 0;
    if (cell)
        return be32toh(*cell);
    if (space == SPACE_COMMANDS)
        return address == MAILBOX_SIZE ? sizeof adapter.mailbox : adapter.control;
    if (space == SPACE_DEVICE && address == HARDWARE_ID)
        firmware_load(node(), "hardware_id", (uint8_t *)&id, sizeof id);
    return space == SPACE_SEMAPHORES ? adapter.semaphore : be32toh(id);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset) {
    const uint32_t space_exists = 1U << 29, is_write = 1U << 31;
    if (fd != adapter.descriptor)
        return NEXT(pwrite64)(fd, buf, n, offset);
    uint32_t *words = adapter.words;
    memcpy((char *)words + offset, buf, n);
    words[SPACE] |= space_exists;
    if (offset / 4 == ADDRESS) {
        uint32_t space = words[SPACE] & UINT16_MAX, address = words[ADDRESS] & (UINT32_MAX >> 2);
        if (words[ADDRESS] & is_write)
            store(space, address, words[DATA]);
        else
            words[DATA] = fetch(space, address);
        words[ADDRESS] ^= is_write; /* which says that it is done */
    }
    return (ssize_t)n;
}

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset) {
    if (fd != adapter.descriptor)
        return NEXT(pread64)(fd, buf, nbytes, offset);
    memcpy(buf, (char *)adapter.words + offset, nbytes);
    return (ssize_t)nbytes;
}

static const char *redirect(const char *path) {
    static char moved[1024];
    if (strncmp(path, DEVICES, strlen(DEVICES)) != 0)
        return path;
    snprintf(moved, sizeof moved, "%s/pci%s", getenv("FIRMWARE"), path + strlen(DEVICES));
    return moved;
}

int open64(const char *file, int oflag, ...) {
    int descriptor = openat(AT_FDCWD, redirect(file), oflag, 0600);
    if (strstr(file, "/config"))
        adapter.descriptor = descriptor;
    return descriptor;
}

FILE *fopen64(const char *filename, const char *modes) {
    return NEXT(fopen64)(redirect(filename), modes);
}

DIR *opendir(const char *name) {
    return NEXT(opendir)(redirect(name));
}
