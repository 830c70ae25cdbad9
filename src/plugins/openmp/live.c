/* The memory of a live process, which is copied without stopping it. */
#include "plugins/openmp/live.h"

#include <errno.h>
#include <sys/uio.h>

enum { BATCH = 256 };

static bool gather(struct remote *remote, const uint64_t *addresses, size_t count, size_t size,
                   void *out) {
    struct live_memory *memory = (struct live_memory *)remote;
    for (size_t done = 0; done < count; done += BATCH) {
        size_t batch = count - done < BATCH ? count - done : BATCH;
        struct iovec from[BATCH], to = {(char *)out + done * size, batch * size};
        for (size_t i = 0; i < batch; i++)
            from[i] = (struct iovec){(void *)(uintptr_t)addresses[done + i], size};
        ssize_t copied = process_vm_readv(memory->pid, &to, 1, from, batch, 0);
        memory->denied |= copied < 0 && (errno == EPERM || errno == ENOSYS);
        if (copied != (ssize_t)to.iov_len)
            return false;
    }
    return true;
}

struct live_memory live_open(pid_t pid) {
    return (struct live_memory){.remote.gather = gather, .pid = pid};
}
