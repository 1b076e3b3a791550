/* The log, and the checkpoints that let its beginning go. */
#include "base/hash.h"
#include "database/blob.h"

enum { TRIMMED_PARTS = 8, TRIMMED_LOG_BYTES = 8 << 20 };

void commit_move(Commit *to, Commit *from) {
  if (to->log.length) {
    buffer_add(&to->log, from->log.bytes, from->log.length);
  } else {
    Buffer empty = to->log;
    to->log = from->log;
    from->log = empty;
  }
  VEC_EACH (segment, from->segments)
    VEC_PUSH(to->segments, *segment);
  from->log.length = from->segments.count = 0;
}

void commit_free(Commit *commit) {
  buffer_free(&commit->log);
  VEC_EACH (segment, commit->segments)
    segment_free(segment);
  VEC_FREE(commit->segments);
}

static size_t row_length(const Buffer *data, size_t at) {
  return data->length - at < BLOB_BYTES_MAX ? data->length - at : BLOB_BYTES_MAX;
}

WeirStatus database_commit(Database *database, const Commit *commit, WeirError *error) {
  session_begin(database);
  for (size_t at = 0; at < commit->log.length; at += BLOB_BYTES_MAX) {
    const char *bytes = commit->log.bytes + at;
    size_t length = row_length(&commit->log, at);
    uint64_t finish = database->extent.log_end += length;
    Blob blob = blob_pack(bytes, length, finish, &database->packed);
    sql_run(database, sql(database, "INSERT INTO log VALUES (?, ?, ?)", "iib", finish, blob.sum,
                          blob.bytes, blob.length));
  }
  VEC_EACH (segment, commit->segments)
    archive_add_segment(database, segment);
  return session_end(database, error);
}

static uint64_t part_seed(uint64_t id, const char *section) {
  return hash_bytes(section, strlen(section), id);
}

WeirStatus database_add_part(Database *database, const char *section, const Buffer *data,
                             WeirError *error) {
  session_begin(database);
  Extent *extent = &database->extent;
  if (!extent->draft_first_part)
    extent->draft_first_part = extent->next_part;
  for (size_t at = 0; at < data->length; at += BLOB_BYTES_MAX) {
    const char *bytes = data->bytes + at;
    size_t length = row_length(data, at);
    uint64_t id = extent->next_part++;
    Blob blob = blob_pack(bytes, length, part_seed(id, section), &database->packed);
    sql_run(database, sql(database, "INSERT INTO part VALUES (?, ?, ?, ?)", "itib", id, section,
                          blob.sum, blob.bytes, blob.length));
  }
  return session_end(database, error);
}

WeirStatus database_finish_checkpoint(Database *database, uint64_t position, WeirError *error) {
  session_begin(database);
  Extent *extent = &database->extent;
  extent->position = position;
  extent->first_part = extent->draft_first_part;
  extent->last_part = extent->next_part - 1;
  extent->draft_first_part = 0;
  sql_run(database, sql(database, "UPDATE head SET position = ?, first_part = ?, last_part = ?",
                        "iii", position, extent->first_part, extent->last_part));
  return session_end(database, error);
}

static bool deletes_any(Database *database, sqlite3_stmt *statement) {
  sql_run(database, statement);
  return session_is_well(database) && sqlite3_changes(database->sqlite);
}

WeirStatus database_trim(Database *database, bool *is_done, WeirError *error) {
  session_begin(database);
  Extent *extent = &database->extent;
  extent->draft_first_part = 0;
  bool had_parts = deletes_any(
      database,
      sql(database,
          "DELETE FROM part WHERE id IN (SELECT id FROM part WHERE id < ? OR id > ? LIMIT ?)",
          "iii", extent->first_part, extent->last_part, (uint64_t)TRIMMED_PARTS));
  bool had_log = deletes_any(
      database,
      sql(database, "DELETE FROM log WHERE finish <= min(?, (SELECT min(finish) FROM log) + ?)",
          "ii", extent->position, (uint64_t)TRIMMED_LOG_BYTES));
  *is_done = !had_parts && !had_log;
  return session_end(database, error);
}

static void read_sections(Database *database, Stored *out) {
  const Extent *extent = &database->extent;
  uint64_t count = 0;
  sqlite3_stmt *parts =
      sql(database, "SELECT id, section, data, sum FROM part WHERE id BETWEEN ? AND ? ORDER BY id",
          "ii", extent->first_part, extent->last_part);
  for (; sql_step(database, parts); count++) {
    const char *name = sql_text(parts, 1);
    if (!out->sections.count || strcmp(VEC_LAST(out->sections).name, name) != 0)
      VEC_PUSH(out->sections, (StoredSection){.name = mem_string(name)});
    blob_read(database, parts, 2, part_seed(sql_number(parts, 0), name),
              &VEC_LAST(out->sections).data);
  }
  VEC_EACH (section, out->sections)
    out->bytes += section->data.length;
  if (session_is_well(database) &&
      (count != extent->last_part + 1 - extent->first_part || (!count && extent->log_end)))
    database_damaged(database, &database->failure, "a part of its checkpoint is missing");
}

static void read_log(Database *database, Buffer *out) {
  const Extent *extent = &database->extent;
  uint64_t reached = extent->position;
  sqlite3_stmt *rows = sql(
      database, "SELECT finish, data, sum FROM log WHERE finish > ? ORDER BY finish", "i", reached);
  while (sql_step(database, rows)) {
    uint64_t finish = sql_number(rows, 0);
    size_t before = out->length;
    blob_read(database, rows, 1, finish, out);
    if (out->length - before < finish - reached && session_is_well(database))
      database_damaged(database, &database->failure, "a part of its log is missing");
    reached = finish;
  }
  if (session_is_well(database) && reached != extent->log_end)
    database_damaged(database, &database->failure, "the end of its log is missing");
  /* The first row may begin before the checkpoint. */
  size_t wanted = reached - extent->position;
  if (session_is_well(database) && out->length > wanted) {
    memmove(out->bytes, out->bytes + out->length - wanted, wanted);
    out->length = wanted;
  }
}

WeirStatus database_read(Database *database, Stored *out, WeirError *error) {
  session_begin(database);
  *out = (Stored){.position = database->extent.position};
  read_sections(database, out);
  read_log(database, &out->log);
  return session_end(database, error);
}

void stored_free(Stored *stored) {
  VEC_EACH (section, stored->sections) {
    mem_free(section->name);
    buffer_free(&section->data);
  }
  VEC_FREE(stored->sections);
  buffer_free(&stored->log);
}
