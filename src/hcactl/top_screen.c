/* Lays out `hcactl top`: the verdict, then conditions, ports and jobs, which scroll, then keys. */
#include "hcactl/top_screen.h"

#include <curses.h>
#include <limits.h>
#include <stdlib.h>

#include "hcactl/member.h"
#include "hcactl/top_tables.h"

enum { FRAME_LINES = 2, SHARE_FOR_CONDITIONS = 3, CONTROL_L = 'L' - '@' };

void screen_accept(struct screen *screen, struct sample *sample) {
    sample_free(screen->failure);
    screen->failure = sample->error ? sample : NULL;
    if (!sample->error) {
        sample_free(screen->sample);
        screen->sample = sample;
    }
}

static int scroll_for(int key, int scroll) {
    int page = LINES - FRAME_LINES;
    const struct {
        int key, letter, scroll;
    } MOVES[] = {
        {KEY_DOWN, 'j', scroll + 1},     {KEY_UP, 'k', scroll - 1}, {KEY_NPAGE, ' ', scroll + page},
        {KEY_PPAGE, 'b', scroll - page}, {KEY_HOME, 'g', 0},        {KEY_END, 'G', INT_MAX / 2},
    };
    for (size_t i = 0; i < PLUGIN_COUNT(MOVES); i++)
        if (key == MOVES[i].key || key == MOVES[i].letter)
            return MOVES[i].scroll > 0 ? MOVES[i].scroll : 0;
    return scroll;
}

bool screen_press(struct screen *screen, int key) {
    screen->scroll = key == 'a' ? 0 : scroll_for(key, screen->scroll);
    screen->advice ^= key == 'a';
    screen->zoomed ^= key == 'z';
    if (key == CONTROL_L)
        clearok(curscr, true);
    return key != 'q' && key != 'Q';
}

static bool is_old(const struct screen *screen) {
    return screen->failure || screen->overdue;
}

static const char *clock_text(time_t when, char room[static 16]) {
    struct tm parts;
    strftime(room, 16, "%T", localtime_r(&when, &parts));
    return room;
}

static void draw_counts(struct canvas *canvas, const struct verdict *verdict) {
    for (enum level level = LEVEL_CRITICAL; level >= LEVEL_ACKNOWLEDGED; level--) {
        size_t count = verdict_count(verdict, level);
        bool is_noun = level == LEVEL_WARNING || level == LEVEL_NOTICE;
        if (count)
            canvas_print(canvas, tables_ink(level), "  %zu %s%s", count, level_name(level),
                         is_noun && count > 1 ? "s" : "");
    }
}

static void draw_header(const struct screen *screen) {
    struct canvas canvas = {.height = 1};
    const struct sample *sample = screen->sample;
    enum level level = sample && !is_old(screen) ? sample->verdict.level : LEVEL_UNKNOWN;
    char taken[16];
    canvas_badge(&canvas, tables_ink(level), level_label(level));
    if (!sample) {
        canvas_print(&canvas, INK_PLAIN, " waiting for hca-exporter");
        return;
    }
    canvas_print(&canvas, INK_BOLD, " %s", member_text(sample->status, "host"));
    if (is_old(screen)) {
        canvas_print(&canvas, INK_UNKNOWN, "  no answer since %s",
                     clock_text(sample->taken, taken));
        return;
    }
    canvas_print(&canvas, INK_PLAIN, "  %s", clock_text(sample->taken, taken));
    draw_counts(&canvas, &sample->verdict);
}

static void draw_finding(struct canvas *canvas, const struct finding *finding, bool advice) {
    char *sentence = finding_sentence(finding);
    canvas_print(canvas, tables_ink(finding->level), "%-9s", level_label(finding->level));
    int margin = canvas->x;
    if (advice) {
        canvas_wrap(canvas, INK_BOLD, sentence);
        canvas->x = margin;
        canvas_wrap(canvas, INK_PLAIN, member_text(finding->facts, "advice"));
    } else {
        canvas_print(canvas, INK_PLAIN, "%s", sentence);
        canvas_end_line(canvas);
    }
    free(sentence);
}

/* Unless asked for, they do not push the ports off the screen. */
static void draw_findings(struct canvas *canvas, const struct verdict *verdict, bool advice) {
    size_t room = (size_t)(LINES / SHARE_FOR_CONDITIONS);
    size_t shown = advice || verdict->count <= room + 1 ? verdict->count : room;
    for (size_t i = 0; i < shown; i++)
        draw_finding(canvas, &verdict->findings[i], advice);
    if (shown < verdict->count) {
        canvas_print(canvas, INK_FAINT, "and %zu more: press a", verdict->count - shown);
        canvas_end_line(canvas);
    }
    if (verdict->count)
        canvas_end_line(canvas);
}

/* An empty table means "none" only if its collector is reporting. */
static void draw_absence(struct canvas *canvas, const struct sample *sample, const char *collector,
                         const char *things) {
    const json_t *described = member_named(sample->status, "collectors", collector);
    if (member_is(described, "state", "up"))
        canvas_print(canvas, INK_FAINT, "No %s.", things);
    else
        canvas_print(canvas, INK_FAINT, "%s are unknown: the %s collector is %s.", things,
                     collector, described ? member_text(described, "state") : "off");
    canvas_end_line(canvas);
}

/* Returns how many lines there are in all. */
static int draw_body(const struct screen *screen) {
    struct canvas canvas = {.top = 1, .height = LINES - FRAME_LINES, .scroll = screen->scroll};
    const struct sample *sample = screen->sample;
    if (screen->failure)
        canvas_wrap(&canvas, INK_UNKNOWN, screen->failure->error);
    canvas_end_line(&canvas);
    if (!sample)
        return canvas.line;
    canvas.faded = is_old(screen);
    draw_findings(&canvas, &sample->verdict, screen->advice);
    if (sample->ports.count)
        tables_ports(&canvas, sample, screen->zoomed);
    else
        draw_absence(&canvas, sample, "hca", "RDMA ports");
    canvas_end_line(&canvas);
    tables_physical_layer(&canvas, sample);
    if (sample->jobs.count)
        tables_jobs(&canvas, sample);
    else
        draw_absence(&canvas, sample, "openmp", "OpenMP jobs");
    return canvas.line;
}

static void draw_key(struct canvas *canvas, const char *key, const char *effect) {
    canvas_print(canvas, INK_BOLD, "%s", key);
    canvas_print(canvas, INK_FAINT, " %s", effect);
    canvas->x += 2;
}

static void draw_keys(const struct screen *screen, int lines_below) {
    struct canvas canvas = {.top = LINES - 1, .height = LINES > 1};
    char scrolling[32] = "scroll";
    if (lines_below > 0)
        snprintf(scrolling, sizeof scrolling, "scroll (%d more)", lines_below);
    draw_key(&canvas, "q", "quit");
    if (lines_below > 0 || screen->scroll > 0)
        draw_key(&canvas, "j/k", scrolling);
    draw_key(&canvas, "a", screen->advice ? "hide advice" : "what to try");
    draw_key(&canvas, "z", screen->zoomed ? "scale: own peak" : "scale: link rate");
}

void screen_draw(struct screen *screen) {
    erase();
    int last_scroll = draw_body(screen) - (LINES - FRAME_LINES);
    if (screen->scroll > 0 && screen->scroll > last_scroll) {
        screen->scroll = last_scroll > 0 ? last_scroll : 0;
        erase();
        draw_body(screen);
    }
    draw_header(screen);
    draw_keys(screen, last_scroll - screen->scroll);
    refresh();
}
