/* Writes the definitions of an SMIv2 module, and keeps their names apart. */
#ifndef SNMP_SMI_H
#define SNMP_SMI_H

#include <stdbool.h>

#include "common/buffer.h"

/* All zero is empty. */
struct smi {
    struct buffer text;
    char **names; /* all that were defined */
    size_t name_count, name_capacity;
};

void smi_free(struct smi *smi);

/* Starts the definition of the name `first` + `second`. */
void smi_begin(struct smi *smi, const char *first, const char *second, const char *kind);
void smi_clause(struct smi *smi, const char *keyword, const char *value);
/* A clause whose value is a quoted text, in ASCII. */
void smi_quoted(struct smi *smi, const char *keyword, const char *text);
/* The DESCRIPTION clause. A newline in the text starts a paragraph. */
void smi_prose(struct smi *smi, const char *text);
/* The STATUS and DESCRIPTION clauses. */
void smi_describe(struct smi *smi, const char *text);
/* Ends a definition with its place under the name `first` + `second`. */
void smi_end(struct smi *smi, const char *first, const char *second, unsigned arc);

/* A whole definition of a bare node. */
void smi_node(struct smi *smi, const char *first, const char *second, const char *parent,
              unsigned arc);

/* The first name from position `from` on that is too long or was defined before, else NULL. */
const char *smi_bad_name(const struct smi *smi, size_t from);

/* Takes back all that was written since `mark`, a copy of the struct. */
void smi_rewind(struct smi *smi, const struct smi *mark);

#endif
