/* Reads the rows of UFM's list of cables, as it is or as a spreadsheet saved it:
 *
 *     #StartDevice,StartPort,EndDevice,EndPort,LinkType
 *     LEAF7,Port 21,CORE1,Blade 06_Port 2/20,Data
 *     NODE3,NODE3 mlx5_0,LEAF7,Port 1,Data
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "topology/cable_list.h"
#include "topology/csv.h"
#include "topology/readers.h"

enum column { DEVICE, PORT, RACK, HEIGHT, LOCATION, LABEL, COLUMNS, REQUIRED_COLUMNS = RACK };
enum { ABSENT = CSV_MAX_CELLS, MAX_SPELLINGS = 4 };

/* A heading is one of these after Start or End. One that is not required may also stand bare: it is
 * then the first device's, and the second's when it comes again, as it is or with _1 after it. */
static const char *const headings[COLUMNS][MAX_SPELLINGS] = {
    [DEVICE] = {"Device"},
    [PORT] = {"Port"},
    [RACK] = {"Rack", "DeviceRack"},
    [HEIGHT] = {"UHeight", "Height", "U", "RU"},
    [LOCATION] = {"Location", "DeviceLocation"},
    [LABEL] = {"Label", "CableLabel", "CableID"},
};
static const char *const sides[2] = {"Start", "End"};

struct header {
    char separator; /* 0 until there is a header */
    size_t cells[2][COLUMNS], state, domain;
};

struct cable_list {
    struct source *source;
    struct arena *scratch;
    struct header header;
    struct listed_cable *cables;
    size_t count, capacity;
};

static size_t find_heading(const struct csv_row *row, const char *before, enum column column,
                           const char *after, size_t start) {
    size_t first = ABSENT;
    for (size_t i = 0; i < MAX_SPELLINGS && headings[column][i]; i++) {
        char heading[64];
        stpcpy(stpcpy(stpcpy(heading, before), headings[column][i]), after);
        size_t at = csv_find(row, heading, start);
        first = at < first ? at : first;
    }
    return first;
}

/* The devices' columns come first, since their order says whose a bare heading is. */
static void find_column(const struct csv_row *row, enum column column, struct header *header) {
    for (size_t side = 0; side < 2; side++)
        header->cells[side][column] = find_heading(row, sides[side], column, "", 0);
    size_t *start = &header->cells[0][column];
    size_t *end = &header->cells[1][column];
    if (column < REQUIRED_COLUMNS) {
        if (*start == ABSENT)
            *start = find_heading(row, "FieldsStart", column, "", 0);
        return;
    }
    size_t bare = find_heading(row, "", column, "", 0);
    size_t again = find_heading(row, "", column, "1", 0);
    if (again == ABSENT)
        again = find_heading(row, "", column, "", bare + 1);
    if (*start == ABSENT && *end == ABSENT) {
        bool end_first = again != ABSENT && header->cells[1][DEVICE] < header->cells[0][DEVICE];
        *start = end_first ? again : bare;
        *end = end_first ? bare : again;
    } else if (*start == ABSENT) {
        *start = bare;
    } else if (*end == ABSENT) {
        *end = bare == ABSENT ? again : bare;
    }
}

/* In "StartDevice,StartPort,EndDevice,EndPort,Rack" nothing says whose rack it is, but in
 * "StartDevice,StartPort,EndDevice,Rack,EndPort" and in UFM's own order its place does. */
static const char *place_lone_column(const struct csv_row *row, enum column column,
                                     struct header *header) {
    size_t *start = &header->cells[0][column];
    if (header->cells[1][column] != ABSENT || *start == ABSENT ||
        *start != find_heading(row, "", column, "", 0))
        return NULL;
    size_t devices[2] = {header->cells[0][DEVICE], header->cells[1][DEVICE]};
    size_t first = devices[1] < devices[0];
    size_t at = *start;
    *start = ABSENT;
    if (at > devices[!first] && at > header->cells[!first][PORT])
        return row->cells[at];
    header->cells[at < devices[!first] ? first : !first][column] = at;
    return NULL;
}

/* Two of the required headings make a header, so that one that lacks the others can be told so. */
static bool parse_header(struct csv_row *row, const char *line, struct header *header) {
    if (!strcasestr(line, "start") && !strcasestr(line, "device"))
        return false;
    for (const char *separator = CSV_SEPARATORS; *separator; separator++) {
        struct header found = {.separator = *separator};
        size_t required = 0;
        csv_split(row, line, *separator);
        for (enum column column = 0; column < COLUMNS; column++)
            find_column(row, column, &found);
        for (enum column column = 0; column < REQUIRED_COLUMNS; column++)
            for (size_t side = 0; side < 2; side++)
                required += found.cells[side][column] != ABSENT;
        if (required >= 2) {
            found.state = csv_find(row, "State", 0);
            found.domain = csv_find(row, "Domain", 0);
            *header = found;
            return true;
        }
    }
    return false;
}

bool cable_list_recognise(char *line) {
    struct csv_row row;
    struct header header;
    return parse_header(&row, line, &header);
}

static void check_required(struct cable_list *list, const struct csv_row *row, size_t side,
                           enum column column) {
    size_t count = 0;
    for (const char *const *after = (const char *const[]){"", "1", "2", NULL}; *after; after++)
        for (size_t at = 0; (at = find_heading(row, sides[side], column, *after, at)) != ABSENT;
             at++)
            count++;
    count += side == 0 && find_heading(row, "FieldsStart", column, "", 0) != ABSENT;
    if (list->header.cells[side][column] == ABSENT)
        source_fail(list->source, "the header has no column %s%s", sides[side],
                    headings[column][0]);
    else if (count > 1)
        source_fail(list->source,
                    "the header has the column %s%s twice: put a second table below the first",
                    sides[side], headings[column][0]);
}

static void check_header(struct cable_list *list, const struct csv_row *row,
                         struct topology *topology) {
    for (size_t side = 0; side < 2; side++)
        for (enum column column = 0; column < REQUIRED_COLUMNS; column++)
            check_required(list, row, side, column);
    for (enum column column = RACK; column <= LOCATION; column++) {
        const char *unclear = place_lone_column(row, column, &list->header);
        if (unclear)
            source_warn(list->source, topology,
                        "the column '%s' could be either end's, and is left out: call it Start%s "
                        "or End%s",
                        unclear, headings[column][0], headings[column][0]);
    }
}

static const char *keep(struct cable_list *list, const char *cell) {
    bool cut = strlen(cell) > SOURCE_MAX_NAME;
    return arena_format(list->scratch, "%.*s%s", SOURCE_MAX_NAME, cell, cut ? "..." : "");
}

/* What a spreadsheet saves in place of a formula that failed. */
static bool is_formula_error(const char *cell) {
    static const char *const errors[] = {"#N/A",    "#REF!",   "#VALUE!", "#NAME?",
                                         "#DIV/0!", "#NULL!",  "#NUM!",   "#SPILL!",
                                         "#CALC!",  "#ERROR!", "#NV",     "#BEZUG!"};
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (strcasecmp(cell, errors[i]) == 0)
            return true;
    return false;
}

/* NULL if it says nothing. Some programs save the number 40 as 40.0. */
static const char *keep_optional(struct cable_list *list, const char *cell) {
    static const char *const blanks[] = {"", "-", "?", "N/A", "NaN", "TBD"};
    if (is_formula_error(cell))
        return NULL;
    for (size_t i = 0; i < sizeof blanks / sizeof *blanks; i++)
        if (strcasecmp(cell, blanks[i]) == 0)
            return NULL;
    size_t digits = strspn(cell, "0123456789");
    if (digits && strcmp(cell + digits, ".0") == 0)
        return arena_format(list->scratch, "%.*s", (int)digits, cell);
    return keep(list, cell);
}

static bool read_end(struct cable_list *list, const struct csv_row *row, size_t side,
                     struct listed_end *end) {
    const size_t *cells = list->header.cells[side];
    for (enum column column = 0; column < REQUIRED_COLUMNS; column++) {
        const char *cell = csv_cell(row, cells[column]);
        if (!*cell || is_formula_error(cell))
            return source_fail(list->source, "the row has no %s%s%s%s", sides[side],
                               headings[column][0], *cell ? ", but a formula's " : "", cell);
    }
    if (strlen(csv_cell(row, cells[DEVICE])) > SOURCE_MAX_NAME)
        return source_fail(list->source, "a name is longer than %d bytes", SOURCE_MAX_NAME);
    *end = (struct listed_end){
        .device = keep(list, csv_cell(row, cells[DEVICE])),
        .port = keep(list, csv_cell(row, cells[PORT])),
        .label = keep_optional(list, csv_cell(row, cells[LABEL])),
        .place = {.rack = keep_optional(list, csv_cell(row, cells[RACK])),
                  .height = keep_optional(list, csv_cell(row, cells[HEIGHT])),
                  .location = keep_optional(list, csv_cell(row, cells[LOCATION]))},
    };
    return true;
}

/* Under its long header, UFM's generator starts the row of a port without a peer in the first
 * column, and ends it early. */
static void realign(const struct header *header, struct csv_row *row) {
    size_t state = csv_find(row, "Disabled", 2);
    if (*csv_cell(row, header->cells[0][DEVICE]) || state + 1 >= row->count ||
        header->state == ABSENT || header->domain == ABSENT)
        return;
    char *cells[] = {row->cells[0], row->cells[1], row->cells[state], row->cells[state + 1]};
    size_t places[] = {header->cells[0][DEVICE], header->cells[0][PORT], header->state,
                       header->domain};
    for (row->count = 0; row->count < CSV_MAX_CELLS;)
        row->cells[row->count++] = "";
    for (size_t i = 0; i < sizeof cells / sizeof *cells; i++)
        row->cells[places[i]] = cells[i];
}

static bool names_a_port(const struct header *header, const struct csv_row *row) {
    for (size_t side = 0; side < 2; side++)
        if (*csv_cell(row, header->cells[side][DEVICE]) &&
            strpbrk(csv_cell(row, header->cells[side][PORT]), "0123456789"))
            return true;
    return false;
}

/* In a column of racks, #3 is a rack and #N/A is none. #A1 may be one, or a row of rack A1 that is
 * commented out, which fails the file. */
static bool is_comment(struct cable_list *list, struct csv_row *row, const char *line) {
    const struct header *header = &list->header;
    if (!strchr(line, '#'))
        return false;
    csv_split(row, line, header->separator);
    const char *cell = row->cells[0];
    if (cell[0] != '#' || is_formula_error(cell))
        return false;
    if (header->cells[0][DEVICE] == 0 || header->cells[1][DEVICE] == 0)
        return true;
    bool numbered = isdigit((unsigned char)cell[1]);
    if (!names_a_port(header, row))
        return !numbered || cell[1 + strspn(cell + 1, "0123456789")];
    if (!numbered)
        source_fail(list->source,
                    "'%s' could be a cell or start a comment: remove the # or the row, or make "
                    "StartDevice the first column",
                    keep(list, cell));
    return !numbered;
}

static bool read_row(struct cable_list *list, struct csv_row *row) {
    const struct header *header = &list->header;
    if (csv_is_empty(row))
        return true;
    realign(header, row);
    const char *state = csv_cell(row, header->state);
    const char *domain = csv_cell(row, header->domain);
    bool has_peer =
        *csv_cell(row, header->cells[1][DEVICE]) || *csv_cell(row, header->cells[1][PORT]);
    struct listed_cable cable = {
        .ends[1].device = "",
        .line = list->source->line,
        .unchecked = csv_spells(state, "Disabled") || csv_spells(state, "NoDiscover") ||
                     csv_spells(domain, "Boundary"),
        .disconnected = csv_spells(domain, "Disconnected"),
    };
    if (!read_end(list, row, 0, &cable.ends[0]) ||
        ((has_peer || !(cable.unchecked || cable.disconnected)) &&
         !read_end(list, row, 1, &cable.ends[1])))
        return false;
    if (list->count == MODEL_MAX_PORTS)
        return source_fail(list->source, "more than the limit of %d ports", MODEL_MAX_PORTS);
    list->cables = memory_grow(list->cables, &list->capacity, list->count + 1, sizeof cable);
    list->cables[list->count++] = cable;
    return true;
}

bool cable_list_read(struct source *source, struct topology *topology,
                     const struct topology_options *options __attribute__((unused))) {
    struct cable_list list = {.source = source, .scratch = arena_new()};
    struct csv_row row;
    for (const char *line; (line = source_next(source));) {
        if (parse_header(&row, line, &list.header))
            check_header(&list, &row, topology);
        else if (list.header.separator && !is_comment(&list, &row, line) &&
                 csv_read(&row, source, line, list.header.separator))
            read_row(&list, &row);
    }
    if (source_ok(source))
        cable_list_build(source, topology, list.cables, list.count);
    free(list.cables);
    arena_free(list.scratch);
    return source_ok(source);
}
