/* The archive: each chosen stream's events, in segments, which expire whole. */
#include "base/hash.h"
#include "database/blob.h"

void segment_free(Segment *segment) {
  mem_free(segment->stream);
  buffer_free(&segment->data);
}

static uint64_t seed_of(const Segment *segment) {
  const uint64_t words[] = {segment->first, segment->last, (uint64_t)segment->earliest,
                            (uint64_t)segment->latest, (uint64_t)segment->archived};
  uint64_t seed = 0;
  for (size_t i = 0; i < COUNT_OF(words); i++)
    seed = hash_combine(seed, words[i]);
  return seed;
}

static uint64_t bytes_deleted(Database *database, sqlite3_stmt *deletion) {
  uint64_t bytes = 0;
  while (sql_step(database, deletion))
    bytes += sql_number(deletion, 0);
  return bytes;
}

static void expire(Database *database, const char *stream, WeirTime now, uint64_t added) {
  Retention limits = {0};
  sqlite3_stmt *row =
      sql(database, "SELECT age, size, bytes FROM archive WHERE stream = ?", "t", stream);
  while (sql_step(database, row))
    limits =
        (Retention){NULL, (WeirDuration)sql_number(row, 0), sql_number(row, 1), sql_number(row, 2)};
  uint64_t bytes = limits.bytes + added;
  if (limits.age && now != WEIR_NO_TIME)
    bytes -= bytes_deleted(
        database,
        sql(database, "DELETE FROM segment WHERE stream = ? AND latest < ? RETURNING length(data)",
            "ti", stream, now - limits.age));
  while (limits.size && bytes > limits.size) {
    uint64_t freed = bytes_deleted(
        database, sql(database,
                      "DELETE FROM segment WHERE last = (SELECT min(last) FROM segment WHERE "
                      "stream = ?) RETURNING length(data)",
                      "t", stream));
    bytes = freed && freed <= bytes ? bytes - freed : 0;
  }
  if (bytes != limits.bytes)
    sql_run(database,
            sql(database, "UPDATE archive SET bytes = ? WHERE stream = ?", "it", bytes, stream));
}

void archive_add_segment(Database *database, const Segment *segment) {
  const Buffer *data = &segment->data;
  sql_run(database,
          sql(database, "INSERT INTO segment VALUES (?, ?, ?, ?, ?, ?, ?, ?)", "iitiiiib",
              segment->last, segment->first, segment->stream, segment->earliest, segment->latest,
              segment->archived, hash_bytes(data->bytes, data->length, seed_of(segment)),
              data->bytes, data->length));
  sql_run(database,
          sql(database, "UPDATE head SET last_event = max(last_event, ?)", "i", segment->last));
  expire(database, segment->stream, segment->now, data->length);
}

WeirStatus database_expire(Database *database, const char *stream, WeirTime now, WeirError *error) {
  session_begin(database);
  expire(database, stream, now, 0);
  return session_end(database, error);
}

WeirStatus database_list_archives(Database *database, Retentions *out, uint64_t *last,
                                  WeirError *error) {
  session_begin(database);
  sqlite3_stmt *rows =
      sql(database, "SELECT stream, age, size, bytes FROM archive ORDER BY stream", "");
  while (sql_step(database, rows))
    VEC_PUSH(*out, (Retention){mem_string(sql_text(rows, 0)), (WeirDuration)sql_number(rows, 1),
                               sql_number(rows, 2), sql_number(rows, 3)});
  *last = sql_run(database, sql(database, "SELECT last_event FROM head", ""));
  return session_end(database, error);
}

WeirStatus database_archive_stream(Database *database, const Retention *retention,
                                   WeirError *error) {
  session_begin(database);
  sql_run(database, sql(database,
                        "INSERT INTO archive VALUES (?1, ?2, ?3, 0) "
                        "ON CONFLICT DO UPDATE SET age = ?2, size = ?3",
                        "tii", retention->stream, retention->age, retention->size));
  return session_end(database, error);
}

WeirStatus database_drop_archive(Database *database, const char *stream, WeirError *error) {
  session_begin(database);
  sql_run(database, sql(database, "DELETE FROM segment WHERE stream = ?", "t", stream));
  sql_run(database, sql(database, "DELETE FROM archive WHERE stream = ?", "t", stream));
  return session_end(database, error);
}

/* It finds its segments' numbers first if it has a time to start from, so that it reads no older
 * row. Otherwise it asks for one after another. */
struct SegmentScan {
  Database *database;
  char *stream;
  ArchiveRange range;
  bool has_started;
  VEC(uint64_t) numbers; /* the next one last */
};

SegmentScan *segment_scan_new(Database *reader, const char *stream, ArchiveRange range) {
  SegmentScan *scan = MEM_NEW(SegmentScan);
  *scan = (SegmentScan){.database = reader, .stream = mem_string(stream), .range = range};
  return scan;
}

void segment_scan_free(SegmentScan *scan) {
  mem_free(scan->stream);
  VEC_FREE(scan->numbers);
  mem_free(scan);
}

static uint64_t next_number(SegmentScan *scan) {
  Database *database = scan->database;
  ArchiveRange *range = &scan->range;
  if (range->from == WEIR_NO_TIME)
    return sql_run(database, sql(database,
                                 "SELECT last FROM segment WHERE stream = ? AND last > ? AND "
                                 "earliest < ? ORDER BY last LIMIT 1",
                                 "tii", scan->stream, range->after, range->to));
  if (!scan->has_started) {
    sqlite3_stmt *rows = sql(database,
                             "SELECT last FROM segment INDEXED BY segment_by_time WHERE stream = ? "
                             "AND latest >= ? AND earliest < ? AND last > ? ORDER BY last DESC",
                             "tiii", scan->stream, range->from, range->to, range->after);
    while (sql_step(database, rows))
      VEC_PUSH(scan->numbers, sql_number(rows, 0));
    scan->has_started = true;
  }
  return scan->numbers.count ? VEC_POP(scan->numbers) : 0;
}

WeirStatus segment_scan_next(SegmentScan *scan, Segment *out, WeirError *error) {
  Database *database = scan->database;
  session_begin(database);
  out->data.length = 0;
  out->last = next_number(scan);
  scan->range.after = out->last ? out->last : INT64_MAX;
  sqlite3_stmt *row = sql(
      database, "SELECT first, earliest, latest, archived, data, sum FROM segment WHERE last = ?",
      "i", out->last);
  while (sql_step(database, row)) {
    out->first = sql_number(row, 0);
    out->earliest = (WeirTime)sql_number(row, 1);
    out->latest = (WeirTime)sql_number(row, 2);
    out->archived = (WeirTime)sql_number(row, 3);
    blob_read(database, row, 4, seed_of(out), &out->data);
  }
  if (out->last && !out->data.length && session_is_well(database))
    database_damaged(database, &database->failure, "a part of its archive is missing");
  return session_end(database, error);
}
