/* Reads a subnet's M_Key from a file. */
#ifndef MAD_KEY_H
#define MAD_KEY_H

#include <stdbool.h>
#include <stdint.h>

/* For the flags that name such a file. */
#define MAD_KEY_FILE_HELP                                                                          \
    "A file with the subnet's M_Key: the number alone, opensm.conf, ibdiag.conf or guid2mkey."

/* Sets *key, for mad_options.m_key. The file holds the number alone, or a line `m_key NUMBER` or
 * `m_key=NUMBER` among other settings, or opensm's lines of `GUID KEY` with one key for all.
 * A NULL path gives key 0. On failure it sets *error to one printable line, which names the file
 * and the line but never the key, and which the caller frees. */
bool mad_key_load(const char *path, uint64_t *key, char **error);

#endif
