/* hcactl trace export */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "common/log.h"
#include "trace/command.h"
#include "trace/export.h"

static const struct plugin_flag FLAGS[] = {
    {.name = "csv", .type = PLUGIN_FLAG_SWITCH, .help = "Write a CSV file for each table instead."},
    {.name = "last",
     .type = PLUGIN_FLAG_DURATION,
     .minimum = 0.001,
     .help = "Go back only this far, not through all that --history.duration keeps."},
    {.name = "include",
     .type = PLUGIN_FLAG_REGEX,
     .help = "Write only the series whose names match, such as 'bytes_per_second|symbol'."},
    {.name = "rows",
     .type = PLUGIN_FLAG_REGEX,
     .help = "Write only the rows with a key that matches, such as a device or a job id."},
};

static void define(struct flags *flags) {
    flags_define(flags, FLAGS, PLUGIN_COUNT(FLAGS));
    client_define_flags(flags);
}

static bool save(const struct recording *recording, const struct flags *flags, const char *folder) {
    if (recording->sample_count == 0) {
        bool narrowed = flags_given(flags, "include") || flags_given(flags, "rows") ||
                        flags_given(flags, "last");
        log_error("%s", narrowed ? "--include, --rows and --last leave no sample of the history"
                                 : "the daemon has no history: it sees no port or job");
        return false;
    }
    if (mkdir(folder, 0777) != 0 && errno != EEXIST) {
        log_error("cannot create %s: %s", folder, strerror(errno));
        return false;
    }
    if (!(flags_on(flags, "csv") ? export_csv : export_otf2)(recording, folder))
        return false;
    printf("%zu samples of %zu rows, over %.3f s\n", recording->sample_count, recording->row_count,
           (double)(recording->last - recording->first) / PLUGIN_SECOND);
    return true;
}

/* The pattern was checked with the other flags. */
static const regex_t *compile(regex_t *regex, const char *pattern) {
    return pattern && regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB) == 0 ? regex : NULL;
}

static int run(const struct flags *flags, const char *folder) {
    struct client *client = client_new(flags);
    if (!client)
        return COMMAND_TROUBLE;
    regex_t include;
    regex_t rows;
    struct recording_choice choice = {.last = flags_nanoseconds(flags, "last"),
                                      .include = compile(&include, flags_text(flags, "include", 0)),
                                      .rows = compile(&rows, flags_text(flags, "rows", 0))};
    struct recording recording;
    bool saved = recording_fetch(&recording, client, choice) && save(&recording, flags, folder);
    recording_free(&recording);
    if (choice.include)
        regfree(&include);
    if (choice.rows)
        regfree(&rows);
    client_free(client);
    return saved ? 0 : COMMAND_TROUBLE;
}

const struct command COMMAND_EXPORT = {
    .name = "export",
    .operand = "DIR",
    .purpose =
        "Write every sample that the daemon remembers as DIR/traces.otf2, for Vampir or ViTE.",
    .details = "DIR is created if need be, and no file is replaced.\n"
               "Exits with 0, or with 2 if the daemon has no history or DIR cannot be written.",
    .define = define,
    .run = run,
};
