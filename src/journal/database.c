/* The SQLite file. It has a rollback journal and no write-ahead log, so that it can be read on a
 * file system that has become read-only. */
#include "journal/database.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#include "common/log.h"

#define FILE_NAME "journal.db"
#define SHOWN "journal/" FILE_NAME

enum { FORMAT = 1, BUSY_MILLISECONDS = 100, FROM_LATER_RELEASE = -1 };

static const char SETTINGS[] = "PRAGMA cache_size = -256; PRAGMA temp_store = MEMORY;"
                               "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = TRUNCATE;";

static const char SCHEMA[] =
    "BEGIN;"
    "CREATE TABLE events (id INTEGER PRIMARY KEY, time REAL NOT NULL, event TEXT NOT NULL,"
    " collector TEXT NOT NULL, subject TEXT NOT NULL, keys TEXT NOT NULL, path TEXT NOT NULL,"
    " table_name TEXT, condition TEXT, severity TEXT, evidence TEXT);"
    "CREATE TABLE memory (collector TEXT NOT NULL, table_name TEXT NOT NULL, keys TEXT NOT NULL,"
    " state TEXT NOT NULL, PRIMARY KEY (collector, table_name, keys));"
    "PRAGMA user_version = 1;"
    "COMMIT;";

static int keep_path(sqlite3_vfs *system, const char *path, int size, char *out) {
    (void)system;
    sqlite3_snprintf(size, out, "%s", path);
    return SQLITE_OK;
}

/* The server's user owns the folder, but may be unable to pass through those above it. So the file
 * is reached through the folder's descriptor, and SQLite is kept from resolving that path. */
static const char *file_system(void) {
    static sqlite3_vfs system;
    if (!system.zName) {
        system = *sqlite3_vfs_find(NULL);
        system.zName = "by-descriptor";
        system.xFullPathname = keep_path;
        sqlite3_vfs_register(&system, 0);
    }
    return system.zName;
}

static int execute(const struct database *database, const char *statements) {
    return sqlite3_exec(database->connection, statements, NULL, NULL, NULL);
}

static sqlite3_stmt *prepare(const struct database *database, const char *text) {
    sqlite3_stmt *statement = NULL;
    if (database->connection)
        sqlite3_prepare_v2(database->connection, text, -1, &statement, NULL);
    return statement;
}

static int ask_number(const struct database *database, const char *query, int64_t *number) {
    sqlite3_stmt *statement = prepare(database, query);
    int status = statement ? sqlite3_step(statement) : sqlite3_errcode(database->connection);
    *number = status == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return status == SQLITE_ROW ? SQLITE_OK : status;
}

static int check(struct database *database) {
    int64_t format = 0, sound = 0, count = 0;
    int status = ask_number(database, "PRAGMA user_version", &format);
    if (!status && format > FORMAT)
        return FROM_LATER_RELEASE;
    if (!status && format == 0)
        status = execute(database, SCHEMA);
    if (!status)
        status = ask_number(database, "SELECT quick_check = 'ok' FROM pragma_quick_check", &sound);
    if (!status && !sound)
        return SQLITE_CORRUPT;
    if (!status)
        status = ask_number(database, "SELECT count(state) FROM memory", &count);
    if (!status)
        status = ask_number(database, "SELECT count(*) FROM events", &count);
    if (!status)
        status = ask_number(database, "SELECT max(id) FROM events", &database->last_id);
    database->event_count = (size_t)count;
    return status;
}

static int connect_to_file(struct database *database) {
    char path[64] = ":memory:";
    if (database->folder >= 0)
        snprintf(path, sizeof path, "/proc/self/fd/%d/" FILE_NAME, database->folder);
    database_close(database);
    int status = sqlite3_open_v2(path, &database->connection,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                                 file_system());
    if (!status)
        status = sqlite3_busy_timeout(database->connection, BUSY_MILLISECONDS);
    if (!status)
        status = execute(database, SETTINGS);
    if (!status)
        status = check(database);
    if (status)
        database_close(database);
    return status;
}

/* SQLITE_ERROR is a table or a column that is not there. */
static bool is_unusable(int status) {
    return status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR ||
           status == FROM_LATER_RELEASE;
}

static int set_aside(struct database *database, int status) {
    database_close(database);
    if (renameat(database->folder, FILE_NAME, database->folder, FILE_NAME ".bad") != 0)
        return status == FROM_LATER_RELEASE ? SQLITE_NOTADB : status;
    unlinkat(database->folder, FILE_NAME "-journal", 0);
    log_warn("the state file " SHOWN " %s; it is set aside as " FILE_NAME ".bad, and the events "
             "and acknowledgements in it are lost",
             status == FROM_LATER_RELEASE ? "is from a later release" : "is damaged");
    database->replaced = true;
    return connect_to_file(database);
}

static bool report(struct database *database, int status) {
    if (status && !database->failing)
        log_error("cannot write the state file " SHOWN ": %s; conditions are judged as before, but "
                  "a restart would lose what happens from now on",
                  sqlite3_errstr(status));
    else if (!status && database->failing)
        log_info("the state file " SHOWN " is being written again");
    database->failing = status != SQLITE_OK;
    return !database->failing;
}

void database_open(struct database *database) {
    int status = connect_to_file(database);
    report(database, is_unusable(status) ? set_aside(database, status) : status);
}

void database_close(struct database *database) {
    sqlite3_close(database->connection);
    database->connection = NULL;
}

/* Runs a statement whose parameters from `first` on are these texts. */
static int run(const struct database *database, sqlite3_stmt *statement, int first,
               const char *const *texts, int count) {
    if (!statement)
        return sqlite3_errcode(database->connection) ? sqlite3_errcode(database->connection)
                                                     : SQLITE_ERROR;
    for (int i = 0; i < count; i++)
        sqlite3_bind_text(statement, first + i, texts[i], -1, SQLITE_STATIC);
    sqlite3_step(statement);
    return sqlite3_reset(statement);
}

static int write_entries(const struct database *database, const struct batch *batch) {
    sqlite3_stmt *insert =
        prepare(database, "INSERT OR REPLACE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    int status = SQLITE_OK;
    for (size_t i = 0; !status && i < batch->entry_count; i++) {
        if (insert) {
            sqlite3_bind_int64(insert, 1, batch->entries[i]->id);
            sqlite3_bind_double(insert, 2, batch->entries[i]->time);
        }
        status = run(database, insert, 3, batch->entries[i]->texts, ENTRY_TEXTS);
    }
    sqlite3_finalize(insert);
    return status;
}

static int write_records(const struct database *database, const struct batch *batch) {
    sqlite3_stmt *replace = prepare(database, "INSERT OR REPLACE INTO memory VALUES (?, ?, ?, ?)");
    sqlite3_stmt *drop =
        prepare(database, "DELETE FROM memory WHERE collector = ? AND table_name = ? AND keys = ?");
    int status = SQLITE_OK;
    for (size_t i = 0; !status && i < batch->record_count; i++) {
        const struct batch_record *record = &batch->records[i];
        const char *texts[] = {record->collector, record->table, record->keys, record->state};
        status = run(database, record->state ? replace : drop, 1, texts, record->state ? 4 : 3);
    }
    sqlite3_finalize(replace);
    sqlite3_finalize(drop);
    return status;
}

static int drop_oldest(const struct database *database, size_t count) {
    char statement[128];
    snprintf(statement, sizeof statement,
             "DELETE FROM events WHERE id IN (SELECT id FROM events ORDER BY id LIMIT %zu)", count);
    return count ? execute(database, statement) : SQLITE_OK;
}

static int transact(struct database *database, const struct batch *batch) {
    size_t count = database->event_count + batch->entry_count;
    size_t excess = count > database->max_events ? count - database->max_events : 0;
    int status = execute(database, "BEGIN IMMEDIATE");
    status = status ? status : write_entries(database, batch);
    status = status ? status : drop_oldest(database, excess);
    status = status ? status : write_records(database, batch);
    status = status ? status : execute(database, "COMMIT");
    if (status)
        execute(database, "ROLLBACK");
    else
        database->event_count = count - excess;
    sqlite3_db_release_memory(database->connection);
    return status;
}

/* A connection that SQLite opened for reading only, or whose file has been removed, stays so. */
static bool needs_connecting(const struct database *database) {
    return !database->connection ||
           (database->folder >= 0 && (sqlite3_db_readonly(database->connection, "main") ||
                                      faccessat(database->folder, FILE_NAME, F_OK, 0) != 0));
}

bool database_write(struct database *database, const struct batch *batch) {
    int status = SQLITE_OK;
    if (needs_connecting(database)) {
        status = connect_to_file(database);
        database->replaced |= !status;
    }
    status = status ? status : transact(database, batch);
    if (is_unusable(status) && database->folder >= 0) {
        status = set_aside(database, status);
        status = status ? status : transact(database, batch);
    }
    return report(database, status);
}

static const char *text_at(sqlite3_stmt *statement, int column) {
    return (const char *)sqlite3_column_text(statement, column);
}

void database_records(struct database *database, database_record_visitor *visit, void *context) {
    sqlite3_stmt *select =
        prepare(database, "SELECT collector, table_name, keys, state FROM memory");
    while (select && sqlite3_step(select) == SQLITE_ROW)
        if (text_at(select, 0) && text_at(select, 1) && text_at(select, 2) && text_at(select, 3))
            visit(text_at(select, 0), text_at(select, 1), text_at(select, 2), text_at(select, 3),
                  context);
    sqlite3_finalize(select);
}

void database_entries(struct database *database, int64_t after, double since, bool newest_first,
                      database_entry_visitor *visit, void *context) {
#define SELECT "SELECT * FROM events WHERE id > ? AND time >= ? ORDER BY id"
    sqlite3_stmt *select = prepare(database, newest_first ? SELECT " DESC" : SELECT);
    if (!select)
        return;
    sqlite3_bind_int64(select, 1, after);
    sqlite3_bind_double(select, 2, since);
    for (bool wanted = true; wanted && sqlite3_step(select) == SQLITE_ROW;) {
        struct journal_entry entry = {.id = sqlite3_column_int64(select, 0),
                                      .time = sqlite3_column_double(select, 1)};
        for (int i = 0; i < ENTRY_TEXTS; i++)
            entry.texts[i] = text_at(select, 2 + i);
        wanted = !entry.texts[ENTRY_PATH] || !entry.texts[ENTRY_KEYS] || visit(&entry, context);
    }
    sqlite3_finalize(select);
    sqlite3_db_release_memory(database->connection);
}
