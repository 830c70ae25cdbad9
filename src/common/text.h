/* Makes bytes from a device, a job or a file safe for a label, a log or a terminal. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* Copies `bytes` as UTF-8, with \xNN for invalid bytes and for control and formatting characters.
 * What does not fit is cut between characters. Returns the length, which is below `size`. */
size_t text_printable(char *out, size_t size, const char *bytes);

/* FNV-1a. SNMP indexes hold it, so it never changes. */
uint32_t text_hash(const char *bytes, size_t length);

#endif
