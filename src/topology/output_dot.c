/* Draws the systems and boards for Graphviz, with the findings marked. A line stands for all the
 * links between two of them, and hosts without a finding are only counted. */
#include <string.h>

#include "topology/index.h"
#include "topology/model.h"
#include "topology/output.h"

enum side { PLANNED, ACTUAL, SIDES };
enum { MAX_CAPTION_LINES = 20 };

static const struct mark {
    const char *word, *line, *fill;
} marks[FINDING_KINDS] = {
    [FINDING_MISSING_SYSTEM] = {"missing", "#c62828", "#ffcdd2"},
    [FINDING_MISSING_BOARD] = {"missing", "#c62828", "#ffcdd2"},
    [FINDING_MISSING_CHIP] = {"chip missing", "#c62828", "#ffcdd2"},
    [FINDING_MISSING_CABLE] = {"missing", "#c62828", "#ffcdd2"},
    [FINDING_EXTRA_SYSTEM] = {"extra", "#1565c0", "#bbdefb"},
    [FINDING_EXTRA_BOARD] = {"extra", "#1565c0", "#bbdefb"},
    [FINDING_EXTRA_CHIP] = {"extra chip", "#1565c0", "#bbdefb"},
    [FINDING_EXTRA_CABLE] = {"extra", "#1565c0", "#bbdefb"},
    [FINDING_WRONG_CABLE] = {"misplaced", "#e65100", "#ffe0b2"},
    [FINDING_WRONG_WIDTH] = {"wrong width", "#e65100", "#ffe0b2"},
    [FINDING_WRONG_SPEED] = {"wrong speed", "#e65100", "#ffe0b2"},
    [FINDING_UNREACHABLE] = {"unreachable", "#6a1b9a", "#e1bee7"},
};

/* A system, or one of its outermost boards. */
struct box {
    struct box *next, *boards; /* systems and each system's boards are lists */
    const char *name;
    size_t id;
    bool shown, present;
    unsigned hosts; /* cables to hosts that are not shown */
    const struct finding *finding;
};

struct line {
    struct line *next;
    const struct box *from, *to;
    unsigned links[SIDES];
    const struct finding *finding;
};

struct drawing {
    FILE *out;
    struct arena *arena;
    struct index boxes, lines;
    struct box *systems;
    struct line *all_lines;
};

static struct box *find_in(struct drawing *drawing, struct box **list, const char *name) {
    struct box *box = index_get(&drawing->boxes, INDEX_WITHIN(list), name);
    if (!box) {
        box = arena_allocate(drawing->arena, 1, sizeof *box);
        *box = (struct box){.next = *list, .name = name, .id = drawing->boxes.count};
        index_add(&drawing->boxes, INDEX_WITHIN(list), name, *list = box);
    }
    return box;
}

static struct box *find_box(struct drawing *drawing, const char *system, const char *board) {
    struct box *box = find_in(drawing, &drawing->systems, system);
    if (strchr(board, '/'))
        board = arena_format(drawing->arena, "%.*s", (int)strcspn(board, "/"), board);
    return *board ? find_in(drawing, &box->boards, board) : box;
}

static struct line *find_line(struct drawing *drawing, const struct box *one,
                              const struct box *other) {
    const struct box *from = one->id < other->id ? one : other;
    const struct box *to = from == one ? other : one;
    uint64_t key = (uint64_t)from->id << 32 | to->id;
    struct line *line = index_get(&drawing->lines, key, "");
    if (!line) {
        line = arena_allocate(drawing->arena, 1, sizeof *line);
        *line = (struct line){.next = drawing->all_lines, .from = from, .to = to};
        index_add(&drawing->lines, key, "", drawing->all_lines = line);
    }
    return line;
}

static bool is_drawn(const struct topology_node *node) {
    return !node->vacant && !node->aggregation;
}

static void add_boxes(struct drawing *drawing, const struct topology *topology, enum side side) {
    for (size_t i = 0; i < topology->node_count; i++) {
        const struct topology_node *node = topology->nodes[i];
        /* A planned node that is known only by GUID may be there under another. */
        if (!is_drawn(node) || (side == PLANNED && !node->named))
            continue;
        struct box *box = find_box(drawing, node->system, node->board);
        box->shown |= model_is_switch(node);
        box->present |= side == ACTUAL;
    }
}

static void add_findings(struct drawing *drawing, const struct findings *findings) {
    for (size_t i = findings->count; i-- > 0;) {
        const struct finding *finding = &findings->items[i];
        struct box *box = find_box(drawing, finding->system, finding->board);
        box->shown = true;
        if (!*finding->peer_system) {
            box->finding = finding;
            continue;
        }
        struct box *peer = find_box(drawing, finding->peer_system, finding->peer_board);
        peer->shown = true;
        find_line(drawing, box, peer)->finding = finding;
    }
}

static void add_lines(struct drawing *drawing, const struct topology_node *node, enum side side) {
    struct box *box = find_box(drawing, node->system, node->board);
    for (unsigned number = 1; box->shown && number <= node->port_count; number++) {
        const struct topology_port *peer = node->ports[number].peer;
        if (!peer || !is_drawn(peer->node))
            continue;
        const struct box *far = find_box(drawing, peer->node->system, peer->node->board);
        if (!far->shown)
            box->hosts += side == ACTUAL;
        else if (far != box && model_is_first_end(&node->ports[number]))
            find_line(drawing, box, far)->links[side]++;
    }
}

/* Within a quoted string. Graphviz also reads entities there. */
static void write_text(FILE *out, const char *text) {
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', out);
        fputc(*text, out);
        if (*text == '&')
            fputs("amp;", out);
    }
}

static void write_label(FILE *out, const struct box *box) {
    fputs("label=\"", out);
    write_text(out, box->name);
    if (box->hosts)
        fprintf(out, "\\n%u host cable%s", box->hosts, box->hosts == 1 ? "" : "s");
    if (!box->finding) {
        fputs(box->present || box->boards ? "\"" : "\" style=dashed fontcolor=gray40", out);
        return;
    }
    const struct mark *mark = &marks[box->finding->kind];
    fprintf(out, "\\n%s\" style=filled color=\"%s\" fillcolor=\"%s\" penwidth=2 tooltip=\"",
            mark->word, mark->line, mark->fill);
    write_text(out, box->finding->message);
    fputc('"', out);
}

static void write_box(FILE *out, const struct box *box) {
    fprintf(out, "  n%zu [", box->id);
    write_label(out, box);
    fputs("]\n", out);
}

static void write_system(FILE *out, const struct box *system) {
    bool framed = false;
    for (const struct box *board = system->boards; board; board = board->next)
        framed |= board->shown;
    if (framed) {
        fprintf(out, "  subgraph cluster_%zu { ", system->id);
        write_label(out, system);
        fputc('\n', out);
    }
    for (const struct box *board = system->boards; board; board = board->next)
        if (board->shown)
            write_box(out, board);
    /* A framed system is a box too only if it has chips on no board. */
    if (framed ? system->present : system->shown)
        write_box(out, system);
    if (framed)
        fputs("  }\n", out);
}

static void write_line(FILE *out, const struct line *line) {
    fprintf(out, "  n%zu -- n%zu [", line->from->id, line->to->id);
    if (line->finding) {
        const struct mark *mark = &marks[line->finding->kind];
        fprintf(out, "label=\"%s\" color=\"%s\" fontcolor=\"%s\" penwidth=2.5 tooltip=\"",
                mark->word, mark->line, mark->line);
        write_text(out, line->finding->message);
        fputs("\" ", out);
    } else {
        fprintf(out, "tooltip=\"links: %u\" ", line->links[ACTUAL]);
    }
    fprintf(out, "style=%s]\n", line->links[ACTUAL] ? "solid" : "dashed");
}

static void write_caption(FILE *out, const struct findings *findings) {
    fputs("  labeljust=l label=\"", out);
    for (size_t i = 0; i < findings->count && i < MAX_CAPTION_LINES; i++) {
        write_text(out, findings->items[i].message);
        fputs("\\l", out);
    }
    if (findings->count > MAX_CAPTION_LINES)
        fprintf(out, "and %zu more\\l", findings->count - MAX_CAPTION_LINES);
    fputs(findings->count ? "\"\n" : "as planned\"\n", out);
}

void output_dot(FILE *out, const struct topology *plan, const struct topology *actual,
                const struct findings *findings) {
    struct drawing drawing = {.out = out, .arena = arena_new()};
    const struct topology *sides[SIDES] = {plan, actual};
    for (enum side side = PLANNED; side < SIDES; side++)
        add_boxes(&drawing, sides[side], side);
    add_findings(&drawing, findings);
    for (enum side side = PLANNED; side < SIDES; side++)
        for (size_t i = 0; i < sides[side]->node_count; i++)
            if (is_drawn(sides[side]->nodes[i]))
                add_lines(&drawing, sides[side]->nodes[i], side);

    fputs("graph fabric {\n"
          "  fontname=Helvetica ranksep=1 outputorder=edgesfirst\n"
          "  node [shape=box fontname=Helvetica style=filled fillcolor=white]\n"
          "  edge [color=gray60 fontname=Helvetica]\n",
          out);
    for (const struct box *system = drawing.systems; system; system = system->next)
        write_system(out, system);
    for (const struct line *line = drawing.all_lines; line; line = line->next)
        write_line(out, line);
    write_caption(out, findings);
    fputs("}\n", out);
    index_free(&drawing.boxes);
    index_free(&drawing.lines);
    arena_free(drawing.arena);
}
