/* `hcactl job stacks`: where the threads of a job's processes on this node are. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "common/log.h"
#include "hcactl/member.h"
#include "jobctl/capture.h"
#include "jobctl/commands.h"
#include "jobctl/merge.h"
#include "jobctl/print_stacks.h"
#include "jobctl/process.h"

enum { EXIT_INCOMPLETE = 1 };

static const struct plugin_flag FLAGS[] = {
    {.name = "pid",
     .type = PLUGIN_FLAG_TEXT,
     .placeholder = "PID",
     .repeatable = true,
     .help = "A process, in place of a job."},
    {.name = "all",
     .type = PLUGIN_FLAG_SWITCH,
     .help = "Include the job's processes that have neither MPI nor OpenMP."},
    {.name = "full",
     .type = PLUGIN_FLAG_SWITCH,
     .help = "Include the frames inside MPI and the OpenMP runtime."},
    {.name = "timeout",
     .type = PLUGIN_FLAG_DURATION,
     .fallback = "1m",
     .minimum = 0.001,
     .maximum = 86400,
     .help = "Give up on a process after this long."},
};

struct survey {
    const struct flags *flags;
    json_t *stacks, *known_frames;
    double longest_pause;
    size_t unwound, failed;
};

static pid_t pid_of(const json_t *process) {
    return (pid_t)json_integer_value(json_object_get(process, "pid"));
}

static json_t *list_pids(const struct flags *flags) {
    json_t *processes = json_array();
    const char *text = NULL;
    for (size_t i = 0; (text = flags_text(flags, "pid", i)); i++) {
        char *end = NULL;
        long pid = strtol(text, &end, 10);
        if (*end || pid <= 0 || pid > INT_MAX) {
            log_error("--pid: '%s' is not a process id", text);
            json_decref(processes);
            return NULL;
        }
        size_t at = 0;
        while (at < json_array_size(processes) && pid_of(json_array_get(processes, at)) != pid)
            at++;
        if (at == json_array_size(processes))
            json_array_append_new(processes, process_describe((pid_t)pid));
    }
    return processes;
}

static json_t *choose_processes(const struct flags *flags, const char *id, size_t *left_out) {
    if (!id == !flags_given(flags, "pid") || (id && !*id)) {
        log_error("job stacks needs either a job's ID or --pid; see --help");
        return NULL;
    }
    if (!id)
        return list_pids(flags);
    json_t *processes = process_list_job(id, flags_on(flags, "all"), left_out);
    if (json_array_size(processes))
        return processes;
    log_error("job %s has no process on this node; see hcactl job list, or use --pid", id);
    json_decref(processes);
    return NULL;
}

static void survey_process(struct survey *survey, json_t *process) {
    json_t *result = capture_process(pid_of(process), survey->known_frames,
                                     flags_nanoseconds(survey->flags, "timeout"));
    if (json_object_get(result, "problem")) {
        log_error("process %d: %s", pid_of(process), member_text(result, "problem"));
        json_object_set(process, "problem", json_object_get(result, "problem"));
        survey->failed++;
    }
    const json_t *threads = json_object_get(result, "threads");
    for (size_t i = 0; i < json_array_size(threads); i++) {
        const json_t *thread = json_array_get(threads, i);
        ++*(json_object_get(thread, "problem") ? &survey->failed : &survey->unwound);
        survey->longest_pause = fmax(survey->longest_pause,
                                     json_number_value(json_object_get(thread, "pause_seconds")));
        merge_add(survey->stacks, process, thread, flags_on(survey->flags, "full"));
    }
    json_decref(result);
}

static int run(const struct flags *flags) {
    size_t left_out = 0;
    json_t *processes = choose_processes(flags, flags_operand(flags, 0), &left_out);
    if (!processes)
        return COMMAND_TROUBLE;
    struct survey survey = {flags, .stacks = json_object(), .known_frames = json_object()};
    for (size_t i = 0; i < json_array_size(processes); i++)
        survey_process(&survey, json_array_get(processes, i));
    json_t *report = json_pack("{so sI sf so}", "processes", processes, "processes_left_out",
                               (json_int_t)left_out, "longest_pause_seconds", survey.longest_pause,
                               "stacks", merge_sort(survey.stacks));
    if (flags_on(flags, "json"))
        command_print_json(report);
    else if (json_object_size(survey.stacks))
        print_stacks(report);
    json_decref(report);
    json_decref(survey.known_frames);
    json_decref(survey.stacks);
    if (!survey.unwound)
        return COMMAND_TROUBLE;
    return survey.failed ? EXIT_INCOMPLETE : EXIT_SUCCESS;
}

const struct command COMMAND_STACKS = {
    .usage = "Usage: hcactl job stacks [FLAGS] [ID]\n"
             "Shows where the threads of a job's ranks on this node are, merging equal stacks.\n"
             "Run it as root or as the job's owner. It pauses each thread for some milliseconds,\n"
             "and leaves the job running even if it is killed itself. It needs no daemon.\n"
             "The exit status is 0, 1 if some stacks are missing, or 2 if all are.",
    .flags = FLAGS,
    .flag_count = PLUGIN_COUNT(FLAGS),
    .max_operands = 1,
    .run = run,
};
