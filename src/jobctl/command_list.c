/* `hcactl job list`: the batch jobs that the daemon sees, and what is wrong with each. */
#include <stdlib.h>
#include <time.h>

#include "common/buffer.h"
#include "common/log.h"
#include "common/text.h"
#include "hcactl/client.h"
#include "hcactl/member.h"
#include "jobctl/commands.h"

static const char *job_of(const json_t *row) {
    return member_text(json_object_get(row, "keys"), "job_id");
}

static void add_once(json_t *list, const char *text) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcmp(json_string_value(json_array_get(list, i)), text) == 0)
            return;
    if (*text)
        json_array_append_new(list, json_string(text));
}

static json_t *describe_job(const json_t *row, const json_t *programs, const json_t *conditions) {
    json_t *commands = json_array(), *raised = json_array();
    for (size_t i = 0; i < json_array_size(programs); i++) {
        const json_t *program = json_array_get(programs, i);
        if (strcmp(job_of(program), job_of(row)) == 0)
            add_once(commands, member_text(json_object_get(program, "keys"), "command"));
    }
    for (size_t i = 0; i < json_array_size(conditions); i++) {
        const json_t *condition = json_array_get(conditions, i);
        if (strcmp(job_of(condition), job_of(row)) == 0)
            add_once(raised, member_text(condition, "condition"));
    }
    const json_t *values = json_object_get(row, "values");
    return json_pack(
        "{ss sO* sO* sO* so so}", "job_id", job_of(row), "user", json_object_get(values, "user"),
        "started", json_object_get(values, "start_timestamp_seconds"), "processes",
        json_object_get(values, "processes"), "openmp_commands", commands, "conditions", raised);
}

/* NULL if the daemon does not answer. */
static json_t *fetch_jobs(struct client *client) {
    json_t *status = client_get(client, "/api/v1/status");
    json_t *rows = status ? client_rows(client, "openmp", "batch_job") : NULL;
    json_t *programs = rows ? client_rows(client, "openmp", "job") : NULL;
    json_t *jobs = programs ? json_array() : NULL;
    const json_t *collectors = json_object_get(status, "collectors");
    bool up = false;
    for (size_t i = 0; i < json_array_size(collectors); i++) {
        const json_t *collector = json_array_get(collectors, i);
        up |= member_is(collector, "name", "openmp") && member_is(collector, "state", "up");
    }
    if (status && !up) {
        log_error("the daemon's openmp collector, which finds the jobs, is off or not up");
        json_decref(jobs);
        jobs = NULL;
    } else if (!jobs) {
        log_error("%s", client_error(client));
    }
    for (size_t i = 0; jobs && i < json_array_size(rows); i++)
        json_array_append_new(jobs, describe_job(json_array_get(rows, i), programs,
                                                 json_object_get(status, "conditions")));
    json_decref(programs);
    json_decref(rows);
    json_decref(status);
    return jobs;
}

static void print_cell(const char *text, int width) {
    char printable[4 * PLUGIN_MAX_TEXT];
    text_printable(printable, sizeof printable, *text ? text : "-");
    printf("%-*s%s", width, printable, width ? "  " : "\n");
}

static void print_list(const json_t *list, int width) {
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(list); i++)
        buffer_format(&text, "%s%s", i ? "," : "", json_string_value(json_array_get(list, i)));
    print_cell(buffer_text(&text), width);
    buffer_free(&text);
}

static void print_job(const json_t *job, int width) {
    char started[32] = "", processes[32] = "";
    time_t time = (time_t)json_number_value(json_object_get(job, "started"));
    struct tm local;
    if (time && localtime_r(&time, &local))
        strftime(started, sizeof started, "%F %R", &local);
    if (json_object_get(job, "processes"))
        snprintf(processes, sizeof processes, "%.0f",
                 json_number_value(json_object_get(job, "processes")));
    print_cell(member_text(job, "job_id"), width);
    print_cell(member_text(job, "user"), 12);
    print_cell(started, 16);
    print_cell(processes, 9);
    print_list(json_object_get(job, "openmp_commands"), 15);
    print_list(json_object_get(job, "conditions"), 0);
}

static void print_jobs(const json_t *jobs) {
    int width = (int)strlen("JOB");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        int length = (int)strnlen(member_text(json_array_get(jobs, i), "job_id"), PLUGIN_MAX_TEXT);
        width = length > width ? length : width;
    }
    printf("%-*s  %-12s  %-16s  PROCESSES  %-15s  CONDITIONS\n", width, "JOB", "USER", "STARTED",
           "OPENMP");
    for (size_t i = 0; i < json_array_size(jobs); i++)
        print_job(json_array_get(jobs, i), width);
}

static int run(const struct flags *flags) {
    struct client *client = client_new(flags);
    if (!client)
        return COMMAND_TROUBLE;
    json_t *jobs = fetch_jobs(client);
    client_free(client);
    if (!jobs)
        return COMMAND_TROUBLE;
    if (flags_on(flags, "json"))
        command_print_json(jobs);
    else
        print_jobs(jobs);
    json_decref(jobs);
    return EXIT_SUCCESS;
}

const struct command COMMAND_LIST = {
    .usage = "Usage: hcactl job list [FLAGS]\n"
             "Asks the daemon for the batch jobs and pods on this node, and their conditions.",
    .define_more = client_define_flags,
    .run = run,
};
