/* A shared library as it lies in another process's memory: the little of ELF that is needed. */
#include "plugins/openmp/image.h"

#include "plugins/openmp/machine.h"

enum { MAX_SEGMENTS = 32, MAX_TAGS = 128, MAX_CHAIN = 256, MAX_RELOCATIONS = 4096, MAX_NAME = 160 };

static void note_tag(struct image *image, const Elf64_Dyn *tag) {
    /* glibc relocates these in place, and other loaders do not. */
    uint64_t address = tag->d_un.d_ptr + (tag->d_un.d_ptr < image->base ? image->base : 0);
    if (tag->d_tag == DT_SYMTAB)
        image->symbols = address;
    else if (tag->d_tag == DT_STRTAB)
        image->strings = address;
    else if (tag->d_tag == DT_HASH)
        image->hash = address;
    else if (tag->d_tag == DT_GNU_HASH)
        image->gnu_hash = address;
    else if (tag->d_tag == DT_RELA)
        image->relocations = address;
    else if (tag->d_tag == DT_RELASZ)
        image->relocations_size = tag->d_un.d_val;
}

static void read_tags(struct image *image, struct remote *remote, const Elf64_Phdr *segment) {
    Elf64_Dyn tags[MAX_TAGS];
    size_t count = segment->p_memsz < sizeof tags ? segment->p_memsz / sizeof *tags : MAX_TAGS;
    if (!remote_read(remote, image->base + segment->p_vaddr, tags, count * sizeof *tags))
        return;
    for (size_t i = 0; i < count && tags[i].d_tag != DT_NULL; i++)
        note_tag(image, &tags[i]);
}

enum image_result image_open(struct image *image, struct remote *remote, uint64_t base) {
    *image = (struct image){.base = base};
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    if (!remote_read(remote, base, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return IMAGE_BAD;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != MACHINE)
        return IMAGE_FOREIGN;
    if (header.e_phnum > MAX_SEGMENTS ||
        !remote_read(remote, base + header.e_phoff, segments, header.e_phnum * sizeof *segments))
        return IMAGE_BAD;
    for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
        if (segment->p_type == PT_DYNAMIC)
            read_tags(image, remote, segment);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W &&
            segment->p_memsz > segment->p_filesz) {
            image->data = base + segment->p_vaddr;
            image->data_size = segment->p_memsz;
        }
    }
    return image->data && image->symbols ? IMAGE_READ : IMAGE_BAD;
}

static uint32_t read_entry(struct remote *remote, uint64_t table, uint64_t index) {
    uint32_t entry = 0;
    return remote_read(remote, table + index * sizeof entry, &entry, sizeof entry) ? entry : 0;
}

static bool is_named(const struct image *image, struct remote *remote, uint32_t index,
                     const char *name, Elf64_Sym *symbol) {
    char text[MAX_NAME];
    size_t size = strlen(name) + 1;
    return size <= sizeof text &&
           remote_read(remote, image->symbols + index * sizeof *symbol, symbol, sizeof *symbol) &&
           symbol->st_shndx != SHN_UNDEF &&
           remote_read(remote, image->strings + symbol->st_name, text, size) &&
           memcmp(text, name, size) == 0;
}

static bool find_by_gnu_hash(const struct image *image, struct remote *remote, const char *name,
                             Elf64_Sym *symbol) {
    struct {
        uint32_t buckets, first_symbol, filter_words, shift;
    } header;
    if (!remote_read(remote, image->gnu_hash, &header, sizeof header) || !header.buckets)
        return false;
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (uint8_t)*at;
    uint64_t buckets = image->gnu_hash + sizeof header + header.filter_words * sizeof(uint64_t);
    uint32_t index = read_entry(remote, buckets, hash % header.buckets);
    for (size_t step = 0; index >= header.first_symbol && step < MAX_CHAIN; step++, index++) {
        if (is_named(image, remote, index, name, symbol))
            return true;
        if (read_entry(remote, buckets, header.buckets + index - header.first_symbol) & 1)
            break;
    }
    return false;
}

static bool find_by_hash(const struct image *image, struct remote *remote, const char *name,
                         Elf64_Sym *symbol) {
    uint32_t buckets = read_entry(remote, image->hash, 0), hash = 0;
    for (const char *at = name; *at; at++) {
        hash = (hash << 4) + (uint8_t)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t index = buckets ? read_entry(remote, image->hash, 2 + hash % buckets) : STN_UNDEF;
    for (size_t step = 0; index != STN_UNDEF && step < MAX_CHAIN; step++) {
        if (is_named(image, remote, index, name, symbol))
            return true;
        index = read_entry(remote, image->hash, UINT64_C(2) + buckets + index);
    }
    return false;
}

uint64_t image_symbol(const struct image *image, struct remote *remote, const char *name,
                      uint64_t *size) {
    Elf64_Sym symbol = {0};
    if (!(image->gnu_hash ? find_by_gnu_hash : find_by_hash)(image, remote, name, &symbol))
        return 0;
    *size = symbol.st_size;
    return image->base + symbol.st_value;
}

size_t image_thread_locals(const struct image *image, struct remote *remote, uint64_t *offsets,
                           size_t limit) {
    size_t found = 0;
    Elf64_Rela entry;
    for (size_t i = 0; i < image->relocations_size / sizeof entry && i < MAX_RELOCATIONS; i++) {
        if (found == limit ||
            !remote_read(remote, image->relocations + i * sizeof entry, &entry, sizeof entry))
            break;
        if (ELF64_R_TYPE(entry.r_info) == MACHINE_THREAD_LOCAL)
            offsets[found++] =
                machine_thread_pointer() + remote_word(remote, image->base + entry.r_offset);
    }
    return found;
}
