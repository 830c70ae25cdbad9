/* The ways in which a process gives up rights for good. Call them before any thread starts. Each
 * sets errno when it fails. */
#ifndef COLLECTOR_CONFINE_H
#define COLLECTOR_CONFINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/capability.h>

#define CONFINE_BIT(capability) (UINT64_C(1) << (capability))

/* Cuts the bounding set down to `kept`, if the process may. */
bool confine_bounding_set(uint64_t kept);
/* The same, and of the capabilities that the process has, leaves those in `kept`. */
bool confine_capabilities(uint64_t kept);

enum confine_access {
    CONFINE_EXECUTE = 1 << 0,
    CONFINE_WRITE = 1 << 1,  /* open a file that exists */
    CONFINE_CHANGE = 1 << 2, /* make, remove or truncate one */
};

struct confine_exception {
    const char *folder; /* skipped if it is missing */
    unsigned access;    /* of enum confine_access */
};

/* Refuses `access` to files by Landlock, which also keeps the process from tracing, and on Linux
 * 6.12 from signalling, all but its descendants. Without Landlock it does nothing, and succeeds. */
bool confine_files(unsigned access, const struct confine_exception *exceptions, size_t count);

/* LeakSanitizer's check at exit traces its own process. */
#if defined(__SANITIZE_ADDRESS__)
#define CONFINE_SPARES_PTRACE 1
#elif defined(__has_feature)
#define CONFINE_SPARES_PTRACE __has_feature(address_sanitizer)
#else
#define CONFINE_SPARES_PTRACE 0
#endif

#endif
