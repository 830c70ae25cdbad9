/* Makes bytes from a device, a job or a file safe for a label, a log or a terminal. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* Copies `bytes` as UTF-8, with \xNN for invalid bytes and for control and formatting characters.
 * What does not fit is cut between characters. Returns the length, which is below `size`. */
size_t text_printable(char *out, size_t size, const char *bytes);

/* Room for what the next four write. They return it, so that they can be arguments of printf(). */
struct text_room {
    char text[32];
};

/* "5,000", or "2.5". */
struct text_room text_number(double number);

/* A gauge's name among plugin_column.states, which may be NULL, or else its number. */
struct text_room text_state(const char *states, double number);

/* "12 min", "1 h 30 min": the two largest units, and a second at least. */
struct text_room text_duration(uint64_t nanoseconds);

/* "2026-12-26 02:10:03", in the local time zone. */
struct text_room text_time(double unix_seconds);

/* The length of the UTF-8 byte order mark that some editors start a file with, or 0. */
size_t text_byte_order_mark(const char *text);

/* FNV-1a. SNMP indexes hold it, so it never changes. */
uint32_t text_hash(const char *bytes, size_t length);

#endif
