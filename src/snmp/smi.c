/* Writes the definitions of an SMIv2 module, and keeps their names apart. */
#include "snmp/smi.h"

#include <stdlib.h>

#include "common/memory.h"

enum { MAX_NAME = 64, WIDTH = 78, INDENT = 8 };

void smi_rewind(struct smi *smi, const struct smi *mark) {
    while (smi->name_count > mark->name_count)
        free(smi->names[--smi->name_count]);
    smi->text.length = mark->text.length;
}

void smi_free(struct smi *smi) {
    smi_rewind(smi, &(struct smi){0});
    free(smi->names);
    buffer_free(&smi->text);
}

static const char *define(struct smi *smi, const char *first, const char *second) {
    smi->names = memory_grow(smi->names, &smi->name_capacity, smi->name_count + 1, sizeof(char *));
    return smi->names[smi->name_count++] = memory_format("%s%s", first, second);
}

void smi_begin(struct smi *smi, const char *first, const char *second, const char *kind) {
    buffer_format(&smi->text, "\n%s %s\n", define(smi, first, second), kind);
}

void smi_node(struct smi *smi, const char *first, const char *second, const char *parent,
              unsigned arc) {
    buffer_format(&smi->text, "\n%s OBJECT IDENTIFIER ::= { %s %u }\n", define(smi, first, second),
                  parent, arc);
}

void smi_clause(struct smi *smi, const char *keyword, const char *value) {
    buffer_format(&smi->text, "    %-11s %s\n", keyword, value);
}

/* SMI has no escapes, and allows only ASCII. */
static void add_ascii(struct buffer *out, const char *text, size_t length) {
    for (const char *at = text; at < text + length; at++)
        if ((*at & 0xC0) != 0x80)
            buffer_append(out, *at == '"' ? "'" : *at & 0x80 ? "?" : at, 1);
}

void smi_quoted(struct smi *smi, const char *keyword, const char *text) {
    buffer_format(&smi->text, "    %-11s \"", keyword);
    add_ascii(&smi->text, text, strlen(text));
    buffer_add(&smi->text, "\"\n");
}

static void add_wrapped(struct buffer *out, const char *text) {
    size_t column = INDENT + 1;
    for (const char *word = text; *word;) {
        size_t length = strcspn(word, " \n");
        bool is_first = word == text;
        bool new_paragraph = !is_first && word[-1] == '\n';
        if (new_paragraph || (!is_first && column + 1 + length > WIDTH)) {
            buffer_format(out, "%s\n%*s", new_paragraph ? "\n" : "", INDENT, "");
            column = INDENT;
        } else if (!is_first) {
            buffer_add(out, " ");
            column++;
        }
        add_ascii(out, word, length);
        column += length;
        word += length + strspn(word + length, " \n");
    }
}

void smi_describe(struct smi *smi, const char *text) {
    smi_clause(smi, "STATUS", "current");
    smi_prose(smi, text);
}

void smi_prose(struct smi *smi, const char *text) {
    buffer_format(&smi->text, "    DESCRIPTION\n%*s\"", INDENT, "");
    add_wrapped(&smi->text, text);
    buffer_add(&smi->text, "\"\n");
}

void smi_end(struct smi *smi, const char *first, const char *second, unsigned arc) {
    buffer_format(&smi->text, "    ::= { %s%s %u }\n", first, second, arc);
}

const char *smi_bad_name(const struct smi *smi, size_t from) {
    for (size_t i = from; i < smi->name_count; i++) {
        if (strlen(smi->names[i]) > MAX_NAME)
            return smi->names[i];
        for (size_t j = 0; j < i; j++)
            if (strcasecmp(smi->names[i], smi->names[j]) == 0)
                return smi->names[i];
    }
    return NULL;
}
