/* Writes an OTF2 archive with libotf2, from a script on stdin that traces.py makes.
 *
 * Usage: trace_writer FOLDER NAME CHUNK_SIZE CREATOR. A line is a word, then numbers; a string's
 * text follows in hexadecimal. `repeat TIMES LINES` repeats the lines after it. An event's first
 * number is the time since the one before. */
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
#define WORDS(X) \
    X(enter) X(leave) X(send) X(request) X(begin) X(end) X(measure) X(repeat) \
    X(events) X(local) X(map) X(offset) \
    X(clock) X(string) X(region) X(node) X(host) X(process) X(location) X(group) X(communicator)
// clang-format on
#define AS_ENUM(name) WORD_##name,
#define AS_TEXT(name) #name,

enum word { WORDS(AS_ENUM) WORD_COUNT };
static const char *const NAMES[] = {WORDS(AS_TEXT)};

struct line {
    enum word word;
    uint64_t *numbers;
    uint32_t count;
    char *text;
};

static OTF2_Archive *archive;
static OTF2_EvtWriter *events;
static OTF2_DefWriter *local;
static uint64_t now;

static void check(OTF2_ErrorCode code) {
    if (code != OTF2_SUCCESS)
        exit(1);
}

static struct line parse(char *text) {
    struct line line = {.numbers = calloc(strlen(text) + 8, sizeof(uint64_t))};
    const char *word = strsep(&text, " \n");
    while (line.word < WORD_COUNT && strcmp(word, NAMES[line.word]) != 0)
        line.word++;
    if (line.word == WORD_COUNT || !line.numbers || !text)
        abort();
    while (*text >= '0' && *text <= '9') {
        line.numbers[line.count++] = strtoull(text, &text, 10);
        text++;
    }
    line.text = calloc(strlen(text) + 1, 1);
    for (size_t i = 0; *text == 'x' && text[2 * i + 1] > ' '; i++)
        line.text[i] = (char)strtoul((char[]){text[2 * i + 1], text[2 * i + 2], 0}, NULL, 16);
    return line;
}

static OTF2_ErrorCode write_event(enum word word, const uint64_t *n) {
    now += n[0];
    switch (word) {
    case WORD_enter:
        return OTF2_EvtWriter_Enter(events, NULL, now, (uint32_t)n[1]);
    case WORD_leave:
        return OTF2_EvtWriter_Leave(events, NULL, now, (uint32_t)n[1]);
    case WORD_send:
        return OTF2_EvtWriter_MpiIsend(events, NULL, now, 0, 0, 1, n[1], 1);
    case WORD_request:
        check(OTF2_EvtWriter_MpiIrecvRequest(events, NULL, now, n[1]));
        check(OTF2_EvtWriter_MpiRequestTest(events, NULL, now, n[1]));
        check(OTF2_EvtWriter_MpiRequestCancelled(events, NULL, now, n[1]));
        return OTF2_EvtWriter_MpiIsendComplete(events, NULL, now, n[1]);
    case WORD_begin: {
        static const OTF2_StringRef ARGUMENTS[1000];
        return OTF2_EvtWriter_ProgramBegin(events, NULL, now, (uint32_t)n[1], (uint32_t)n[2],
                                           ARGUMENTS);
    }
    case WORD_end:
        return OTF2_EvtWriter_ProgramEnd(events, NULL, now, 0);
    default:
        return OTF2_EvtWriter_MeasurementOnOff(events, NULL, now,
                                               n[1] ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF);
    }
}

static void close_writers(void) {
    if (events)
        check(OTF2_Archive_CloseEvtWriter(archive, events));
    if (local)
        check(OTF2_Archive_CloseDefWriter(archive, local));
    events = NULL;
    local = NULL;
}

static OTF2_ErrorCode write_local(const struct line *line) {
    const uint64_t *n = line->numbers;
    if (line->word == WORD_offset)
        return OTF2_DefWriter_WriteClockOffset(local, n[0], (int64_t)n[1], 0);
    if (line->word == WORD_map) {
        OTF2_IdMap *map = OTF2_IdMap_CreateFromUint64Array(line->count, n, false);
        check(OTF2_DefWriter_WriteMappingTable(local, OTF2_MAPPING_REGION, map));
        OTF2_IdMap_Free(map);
        return OTF2_SUCCESS;
    }
    close_writers();
    now = 0;
    if (line->word == WORD_events)
        events = OTF2_Archive_GetEvtWriter(archive, n[0]);
    else
        local = OTF2_Archive_GetDefWriter(archive, n[0]);
    return OTF2_SUCCESS;
}

static OTF2_ErrorCode write_global(const struct line *line) {
    OTF2_GlobalDefWriter *out = OTF2_Archive_GetGlobalDefWriter(archive);
    const uint64_t *n = line->numbers;
    uint32_t id = (uint32_t)n[0];
    uint32_t name = (uint32_t)n[1];
    switch (line->word) {
    case WORD_clock:
        return OTF2_GlobalDefWriter_WriteClockProperties(out, n[0], n[1], n[2], n[3]);
    case WORD_string:
        return OTF2_GlobalDefWriter_WriteString(out, id, line->text);
    case WORD_region:
        return OTF2_GlobalDefWriter_WriteRegion(out, id, name, name, name,
                                                OTF2_REGION_ROLE_FUNCTION, (uint8_t)n[2], 0,
                                                (uint32_t)n[3], 0, 0);
    case WORD_node:
        return OTF2_GlobalDefWriter_WriteSystemTreeNode(out, id, name, name, (uint32_t)n[2]);
    case WORD_host:
        return OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(
            out, id, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    case WORD_process:
        return OTF2_GlobalDefWriter_WriteLocationGroup(
            out, id, name, OTF2_LOCATION_GROUP_TYPE_PROCESS, (uint32_t)n[2], OTF2_UNDEFINED_UINT32);
    case WORD_location:
        return OTF2_GlobalDefWriter_WriteLocation(out, n[0], name, OTF2_LOCATION_TYPE_CPU_THREAD,
                                                  n[2], (uint32_t)n[3]);
    case WORD_group:
        return OTF2_GlobalDefWriter_WriteGroup(out, id, name, (uint8_t)n[2], OTF2_PARADIGM_MPI, 0,
                                               line->count - 3, n + 3);
    default:
        return OTF2_GlobalDefWriter_WriteComm(out, id, name, (uint32_t)n[2], OTF2_UNDEFINED_COMM,
                                              0);
    }
}

static bool read_line(struct line *line) {
    char *text = NULL;
    size_t size = 0;
    bool found = getline(&text, &size, stdin) > 0;
    if (found)
        *line = parse(text);
    free(text);
    return found;
}

static void free_line(struct line *line) {
    free(line->numbers);
    free(line->text);
}

static void repeat(uint64_t times, size_t count) {
    struct line *body = calloc(count, sizeof *body);
    for (size_t i = 0; i < count; i++)
        if (!body || !read_line(&body[i]))
            abort();
    while (times--)
        for (size_t i = 0; i < count; i++)
            check(write_event(body[i].word, body[i].numbers));
    for (size_t i = 0; i < count; i++)
        free_line(&body[i]);
    free(body);
}

static OTF2_FlushType flush(void *data __attribute__((unused)),
                            OTF2_FileType type __attribute__((unused)),
                            OTF2_LocationRef location __attribute__((unused)),
                            void *writer __attribute__((unused)),
                            bool last __attribute__((unused))) {
    return OTF2_FLUSH;
}

int main(int count, char **words) {
    if (count != 5)
        return 2;
    uint64_t chunk = strtoull(words[3], NULL, 10);
    archive = OTF2_Archive_Open(words[1], words[2], OTF2_FILEMODE_WRITE, chunk, chunk,
                                OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    static const OTF2_FlushCallbacks FLUSH = {.otf2_pre_flush = flush};
    check(OTF2_Archive_SetFlushCallbacks(archive, &FLUSH, NULL));
    check(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    check(OTF2_Archive_SetCreator(archive, words[4]));
    check(OTF2_Archive_OpenEvtFiles(archive));
    check(OTF2_Archive_OpenDefFiles(archive));
    for (struct line line; read_line(&line); free_line(&line)) {
        if (line.word == WORD_repeat)
            repeat(line.numbers[0], line.numbers[1]);
        else
            check(line.word < WORD_repeat  ? write_event(line.word, line.numbers)
                  : line.word < WORD_clock ? write_local(&line)
                                           : write_global(&line));
    }
    close_writers();
    check(OTF2_Archive_CloseEvtFiles(archive));
    check(OTF2_Archive_CloseDefFiles(archive));
    check(OTF2_Archive_Close(archive));
    return 0;
}
