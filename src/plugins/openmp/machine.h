/* What differs between processors. A job is read only if it is for the one that we run on. */
#ifndef OPENMP_MACHINE_H
#define OPENMP_MACHINE_H

#include <elf.h>
#include <pthread.h>
#include <stdint.h>

/* The offsets are in glibc's struct pthread, which is a thread's control block. A return address
 * on Arm may have a signature in its high bits. */
#ifdef __aarch64__
enum { MACHINE = EM_AARCH64, MACHINE_THREAD_LOCAL = R_AARCH64_TLS_TPREL };
enum { PTHREAD_ROBUST_LIST = 0xe0, PTHREAD_CLEANUP = 0xf8 };
#define MACHINE_RETURN_ADDRESS ((UINT64_C(1) << 48) - 1)
#else
enum { MACHINE = EM_X86_64, MACHINE_THREAD_LOCAL = R_X86_64_TPOFF64 };
enum { PTHREAD_ROBUST_LIST = 0x2e0, PTHREAD_CLEANUP = 0x2f8 };
#define MACHINE_RETURN_ADDRESS UINT64_MAX
#endif

/* From a control block to the thread pointer, which thread-local variables are relative to. On
 * x86-64 they are one place, with the variables below it. On Arm the pointer is at the block's end,
 * which moves between versions of glibc, and the variables are above. This is by our own version.
 */
static inline uint64_t machine_thread_pointer(void) {
#ifdef __aarch64__
    return (uintptr_t)__builtin_thread_pointer() - (uintptr_t)pthread_self();
#else
    return 0;
#endif
}

#endif
