/* Preloaded, it plays the hardware behind any counter file that holds the word "stream": the count
 * is taken at the instant of the read, and rises by one word every nanosecond. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"

__attribute__((visibility("default"))) ssize_t pread(int file, void *bytes, size_t size,
                                                     off_t offset) {
    static const char MARK[] = "stream";
    ssize_t length = syscall(SYS_pread64, file, bytes, size, offset);
    if (length < (ssize_t)sizeof MARK - 1 || memcmp(bytes, MARK, sizeof MARK - 1) != 0)
        return length;
    return snprintf(bytes, size, "%" PRIu64 "\n", clock_now());
}
