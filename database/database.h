/* A database: one SQLite file in a folder, holding a log, the latest checkpoint and an archive.
 *
 * It knows bytes, and nothing of what they mean. Each run of them has a checksum, and the folder's
 * lock file tells how far the database had come, so one that has lost its end does not open as if
 * that had never been. Every call that writes is synced before it returns.
 *
 * A writer may be used by several threads. A reader, by one, sees the database as it was when it
 * was opened. */
#ifndef WEIR_DATABASE_DATABASE_H
#define WEIR_DATABASE_DATABASE_H

#include <stdbool.h>

#include "base/buffer.h"
#include "base/vec.h"
#include "weir/status.h"

/* Of all that is stored: the tables, and the records in them. */
enum { DATABASE_FORMAT = 1 };

typedef struct Database Database;

/* Each returns NULL on failure. A writer makes the folder and the database if need be, and keeps
 * other writers out. A reader takes a folder or a backup. */
Database *database_open_writer(const char *folder, WeirError *error);
Database *database_open_reader(const char *path, WeirError *error);
Database *database_open_beside(const Database *open, WeirError *error); /* a reader */
void database_close(Database *database);

/* Sets the error to say that the database is damaged, and how. Returns its status. */
PRINTF_LIKE(3, 4)
WeirStatus database_damaged(const Database *database, WeirError *error, const char *format, ...);

/* Events of one stream. Events are numbered across all streams, from 1. */
typedef struct {
  char *stream;
  uint64_t first, last;
  WeirTime earliest, latest; /* of their times */
  WeirTime archived;         /* by the wall clock */
  WeirTime now;              /* when written: the time from which the stream's age limit counts */
  Buffer data;
} Segment;

void segment_free(Segment *segment);

/* What goes to disk together, or not at all. All zero is an empty one. */
typedef struct {
  Buffer log;
  VEC(Segment) segments;
} Commit;

void commit_move(Commit *to, Commit *from);
void commit_free(Commit *commit);

/* The log is one run of bytes, and a position is an offset in it. */
WeirStatus database_commit(Database *database, const Commit *commit, WeirError *error);

typedef struct {
  char *name;
  Buffer data;
} StoredSection;

/* The checkpoint, and the log after it. A new database has no section. */
typedef struct {
  VEC(StoredSection) sections;
  uint64_t position, bytes; /* of the checkpoint */
  Buffer log;
} Stored;

WeirStatus database_read(Database *database, Stored *out, WeirError *error);
void stored_free(Stored *stored);

/* A checkpoint is written in parts, between commits, and counts once it is finished. The log must
 * have reached its position by then. WEIR_LIMIT means that the disk is full, and no harm done. */
WeirStatus database_add_part(Database *database, const char *section, const Buffer *data,
                             WeirError *error);
WeirStatus database_finish_checkpoint(Database *database, uint64_t position, WeirError *error);

/* Gives up an unfinished checkpoint, and frees a little of what the finished one has made useless.
 * Call it until `is_done`, before the next one begins. */
WeirStatus database_trim(Database *database, bool *is_done, WeirError *error);

typedef struct {
  char *stream;
  WeirDuration age; /* 0 for no limit */
  uint64_t size;    /* likewise */
  uint64_t bytes;   /* that it holds; not read by database_archive_stream */
} Retention;

typedef VEC(Retention) Retentions;

/* `last` is set to the number of the last event ever archived. */
WeirStatus database_list_archives(Database *database, Retentions *out, uint64_t *last,
                                  WeirError *error);

static inline void retentions_free(Retentions *retentions) {
  VEC_EACH (retention, *retentions)
    mem_free(retention->stream);
  VEC_FREE(*retentions);
}

/* Starts a stream's archive, or changes its limits. */
WeirStatus database_archive_stream(Database *database, const Retention *retention,
                                   WeirError *error);
WeirStatus database_drop_archive(Database *database, const char *stream, WeirError *error);

/* Applies the stream's limits, as each commit of its events does. */
WeirStatus database_expire(Database *database, const char *stream, WeirTime now, WeirError *error);

/* Events with times in [from, to) and numbers above `after`. */
typedef struct {
  WeirTime from, to;
  uint64_t after;
} ArchiveRange;

#define ARCHIVE_ALL ((ArchiveRange){WEIR_NO_TIME, WEIR_NEVER, 0})

/* A reader's scan of the segments that may hold such events, in order. */
typedef struct SegmentScan SegmentScan;
SegmentScan *segment_scan_new(Database *reader, const char *stream, ArchiveRange range);
void segment_scan_free(SegmentScan *scan);

/* Overwrites *out, whose `stream` stays NULL. At the end its `last` is 0. */
WeirStatus segment_scan_next(SegmentScan *scan, Segment *out, WeirError *error);

/* Has SQLite look at every page. */
WeirStatus database_check_pages(Database *reader, WeirError *error);

/* Copies it to a file, or to a folder as its database. The file must not exist, and the folder must
 * be empty if it does. The copy appears whole or not at all. */
WeirStatus database_copy_to_file(Database *reader, const char *file, WeirError *error);
WeirStatus database_copy_to_folder(Database *reader, const char *folder, WeirError *error);

#endif
