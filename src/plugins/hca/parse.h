/* Reads the texts that sysfs gives. Any text is safe; what is not understood is unknown. */
#ifndef HCA_PARSE_H
#define HCA_PARSE_H

#include <stdbool.h>
#include <stdint.h>

struct rate {
    double gigabits; /* NaN if unknown; 0 is what some drivers say for "no link" */
    char width[8];   /* "4X", or empty */
    char speed[8];   /* "NDR", or empty */
};

/* Removes the white space around a file's text, in place. */
void parse_trim(char *text);

/* A decimal number and nothing else. */
bool parse_count(const char *text, uint64_t *count);

/* The number that a text starts with, as in "4: ACTIVE" or "16.0 GT/s PCIe", else NaN. */
double parse_leading_number(const char *text);

/* "400 Gb/sec (4X NDR)" */
struct rate parse_rate(const char *text);

/* The last 64 bits of a GUID or a GID in groups of four digits, else 0. */
uint64_t parse_guid(const char *text);

#endif
