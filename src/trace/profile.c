/* Reads an archive's events. No figure needs them merged by time, so one file is open at once and
 * memory depends on the definitions alone. */
#include "trace/profile.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "trace/library.h"

enum { EVENTS_BETWEEN_REPORTS = 1 << 16, RECENT_REGIONS = 1024 };

static const char *const FAULTS[] = {
    [STACK_TIME_REVERSED] = "is damaged: its time runs backwards",
    [STACK_TOO_DEEP] = "nests regions more than 100000 deep; are they ever left?",
};

/* Searching the sparse ids at every event took a third of our share of the time. */
struct recent {
    bool known;
    uint32_t id, region;
};

struct replay {
    struct archive *archive;
    struct profile *profile;
    struct stack stack;
    OTF2_EvtReaderCallbacks *callbacks;
    struct recent recent[RECENT_REGIONS];
    uint64_t events_done;
    const char *fault;
    const struct contents_thread *stray; /* a rank whose events are all outside the run's time */
    bool any_in_time;
};

static OTF2_CallbackCode go_on_unless(struct replay *replay, enum stack_fault fault) {
    replay->fault = FAULTS[fault];
    return fault == STACK_SOUND ? OTF2_CALLBACK_SUCCESS : OTF2_CALLBACK_INTERRUPT;
}

static bool look_up(struct replay *replay, OTF2_RegionRef id, struct recent *recent) {
    const struct definitions *definitions = &replay->archive->definitions;
    const struct definition *found = definitions_find(definitions, DEFINED_REGION, id);
    if (!found) {
        replay->fault = "names a region that is not defined: it is damaged, or of another run";
        return false;
    }
    size_t index = (size_t)(found - definitions->lists[DEFINED_REGION].items);
    *recent = (struct recent){true, id, replay->archive->contents.region_of[index]};
    return true;
}

static inline OTF2_CallbackCode cross(struct replay *replay, OTF2_TimeStamp time, OTF2_RegionRef id,
                                      enum stack_fault (*step)(struct stack *, uint64_t,
                                                               uint32_t)) {
    struct recent *recent = &replay->recent[id % RECENT_REGIONS];
    if ((!recent->known || recent->id != id) && !look_up(replay, id, recent))
        return OTF2_CALLBACK_INTERRUPT;
    return go_on_unless(replay, step(&replay->stack, time, recent->region));
}

/* libotf2 fixes the callbacks' parameters. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)
#define EVENT                                                                                      \
    OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position, void *data,                 \
        OTF2_AttributeList *attributes

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef region) {
    return cross(data, time, region, stack_enter);
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef region) {
    return cross(data, time, region, stack_leave);
}

static OTF2_CallbackCode on_switch(EVENT, OTF2_MeasurementMode mode) {
    struct replay *replay = data;
    return go_on_unless(replay, stack_pause(&replay->stack, time, mode == OTF2_MEASUREMENT_OFF));
}

static OTF2_CallbackCode on_begin(EVENT, OTF2_StringRef name, uint32_t count,
                                  const OTF2_StringRef *arguments) {
    struct replay *replay = data;
    if (!replay->profile->program)
        replay->profile->program = definitions_text(&replay->archive->definitions, name);
    return go_on_unless(replay, stack_advance(&replay->stack, time));
}

static OTF2_CallbackCode on_end(EVENT, int64_t status) {
    struct replay *replay = data;
    return go_on_unless(replay, stack_advance(&replay->stack, time));
}

// NOLINTEND(misc-unused-parameters)
#pragma GCC diagnostic pop

static OTF2_EvtReaderCallbacks *new_callbacks(void) {
    OTF2_EvtReaderCallbacks *callbacks = memory_check(OTF2_EvtReaderCallbacks_New());
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(callbacks, on_switch);
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(callbacks, on_begin);
    OTF2_EvtReaderCallbacks_SetProgramEndCallback(callbacks, on_end);
    return callbacks;
}

static bool refuse_damaged(struct archive *archive, const struct contents_thread *thread,
                           enum files_kind kind) {
    return archive_refuse(archive, thread, kind, "is damaged (%s)",
                          library_error() ? library_error() : "libotf2 gives no reason");
}

/* The library keeps the id mappings and clock offsets, and applies them to the events. */
static bool read_mappings(struct archive *archive, const struct contents_thread *thread) {
    OTF2_DefReader *file = OTF2_Reader_GetDefReader(archive->reader, thread->location->id);
    uint64_t count = 0;
    if (!file || OTF2_Reader_ReadAllLocalDefinitions(archive->reader, file, &count) != OTF2_SUCCESS)
        return refuse_damaged(archive, thread, FILES_DEFINITIONS);
    OTF2_Reader_CloseDefReader(archive->reader, file);
    return true;
}

/* Stops soon after the `expected` events, since a damaged file can deliver them for ever. */
static bool read_events(struct replay *replay, const struct contents_thread *thread,
                        uint64_t expected) {
    struct archive *archive = replay->archive;
    OTF2_EvtReader *file = OTF2_Reader_GetEvtReader(archive->reader, thread->location->id);
    if (!file)
        return refuse_damaged(archive, thread, FILES_EVENTS);
    OTF2_EvtReader_SetCallbacks(file, replay->callbacks, replay);
    OTF2_EvtReader_ApplyMappingTables(file, archive->local_definitions);
    OTF2_EvtReader_ApplyClockOffsets(file, archive->local_definitions);
    uint64_t found = 0;
    for (uint64_t step = EVENTS_BETWEEN_REPORTS;
         step == EVENTS_BETWEEN_REPORTS && found <= expected; found += step) {
        if (OTF2_EvtReader_ReadEvents(file, EVENTS_BETWEEN_REPORTS, &step) != OTF2_SUCCESS)
            return replay->fault
                       ? archive_refuse(archive, thread, FILES_EVENTS, "%s", replay->fault)
                       : refuse_damaged(archive, thread, FILES_EVENTS);
        replay->events_done += step;
        archive->progress((double)replay->events_done / (double)archive->events);
    }
    OTF2_Reader_CloseEvtReader(archive->reader, file);
    return found == expected ||
           archive_refuse(archive, thread, FILES_EVENTS,
                          "is damaged: it yields %" PRIu64 " events where it lists %" PRIu64, found,
                          expected);
}

static void spread_add(struct profile_spread *spread, uint64_t ticks, uint32_t rank) {
    spread->sum += (double)ticks;
    if (ticks > spread->most && rank != CONTENTS_NONE) {
        spread->most = ticks;
        spread->rank = rank;
    }
}

static void add_main_thread(struct replay *replay, const struct contents_thread *thread,
                            const struct stack_thread *times) {
    struct profile *profile = replay->profile;
    profile->ranks_seen++;
    profile->in_mpi += (double)times->in_mpi;
    spread_add(&profile->outside_mpi, times->outside_mpi, thread->rank);
    profile->first = times->first < profile->first ? times->first : profile->first;
    profile->last = times->last > profile->last ? times->last : profile->last;

    const struct definitions *clock = &replay->archive->definitions;
    if (times->last >= clock->first_tick && times->first <= clock->first_tick + clock->length)
        replay->any_in_time = true;
    else if (!replay->stray)
        replay->stray = thread;
}

static void finish_thread(struct replay *replay, const struct contents_thread *thread) {
    struct stack_thread times = stack_finish(&replay->stack);
    for (size_t i = 0; i < STACK_REPAIRS; i++) {
        struct profile_repair *repair = &replay->profile->repairs[i];
        if (repair->count == 0)
            *repair = (struct profile_repair){0, thread->rank, times.repairs[i].region};
        repair->count += times.repairs[i].count;
    }
    if (thread->main && times.started)
        add_main_thread(replay, thread, &times);
}

static void finish_rank(struct replay *replay, uint32_t rank) {
    for (size_t i = 0; i < replay->stack.called_count; i++) {
        const struct stack_tally *tally = &replay->stack.tallies[replay->stack.called[i]];
        struct profile_region *region = &replay->profile->regions[replay->stack.called[i]];
        region->calls += tally->calls;
        region->exclusive += (double)tally->exclusive;
        spread_add(&region->inclusive, tally->inclusive, rank);
        spread_add(&region->outside_mpi, tally->outside_mpi, rank);
    }
    stack_clear(&replay->stack);
}

static bool read_thread(struct replay *replay, const struct contents_thread *thread,
                        uint64_t events) {
    if (events == 0 || thread->location->type == OTF2_LOCATION_TYPE_METRIC) {
        replay->events_done += events;
        return true;
    }
    if (replay->archive->local_definitions && !read_mappings(replay->archive, thread))
        return false;
    if (!read_events(replay, thread, events))
        return false;
    finish_thread(replay, thread);
    return true;
}

static bool read_threads(struct replay *replay) {
    struct archive *archive = replay->archive;
    const struct contents *contents = &archive->contents;
    for (size_t i = 0; i < contents->thread_count; i++)
        OTF2_Reader_SelectLocation(archive->reader, contents->threads[i].location->id);
    OTF2_Reader_OpenDefFiles(archive->reader);
    OTF2_Reader_OpenEvtFiles(archive->reader);
    for (size_t i = 0; i < contents->thread_count; i++) {
        const struct contents_thread *thread = &contents->threads[i];
        if (!read_thread(replay, thread, archive->event_files[i].events))
            return false;
        if (i + 1 == contents->thread_count || thread[1].rank != thread->rank)
            finish_rank(replay, thread->rank);
    }
    /* If no rank is in time, it is the writer's clock definition that is careless. */
    if (replay->stray && replay->any_in_time)
        return archive_refuse(archive, replay->stray, FILES_EVENTS,
                              "belongs to another run: its events are outside this one's time");
    return archive_unchanged(archive);
}

bool profile_read(struct profile *profile, struct archive *archive) {
    const struct contents *contents = &archive->contents;
    *profile =
        (struct profile){.regions = memory_new(contents->region_count, sizeof *profile->regions),
                         .first = UINT64_MAX};
    struct replay replay = {.archive = archive, .profile = profile, .callbacks = new_callbacks()};
    stack_init(&replay.stack, contents->region_count);
    for (size_t i = 0; i < contents->region_count; i++)
        replay.stack.tallies[i].mpi = contents->regions[i].kind == KIND_MPI;
    bool read = read_threads(&replay);
    stack_free(&replay.stack);
    OTF2_EvtReaderCallbacks_Delete(replay.callbacks);
    return read;
}

void profile_free(struct profile *profile) {
    free(profile->regions);
}
