/* Sources on disk: a watched folder, and a followed file.
 *
 * A file of rows is sent in pieces as it grows. Each piece comes after the file's first lines, so
 * that it is read with the same header and layout; their rows are passed over. Any other file is
 * sent whole, once it is at rest. A file is known again by the bytes that have been sent of it.
 *
 * The record of a watched file outlasts the file by a day. An empty mount point, or a logger that
 * replaces its file, must not have everything sent again. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/keyed_hash.h"
#include "base/table.h"
#include "connect/event_reader.h"
#include "connect/files.h"
#include "connect/tables/lines.h"
#include "server/connector.h"
#include "server/server.h"

enum { PIECE_BYTES = 256 << 10, FINGERPRINT_BYTES = 4096, SAMPLE_ROWS = 20 };
#define SCAN_TIME WEIR_SECOND
#define SWEEP_TIME (3600 * WEIR_SECOND)
#define FORGET_TIME (24 * SWEEP_TIME)

typedef struct {
  uint64_t bytes, lines; /* that have been sent */
  uint64_t fingerprint;
} Progress;

/* A file's record in the spool folder, which all connectors share. It may end after `progress`. */
typedef struct {
  Progress progress;
  uint64_t owner;
  uint64_t is_missed; /* the file has been absent since the record's last change */
} Record;

/* What a scan saw of a file, by the key of its record. */
typedef struct {
  uint64_t version;
  bool is_done;
} Sight;

typedef struct {
  Connector *connector;
  const char *path;
  int descriptor;
  uint64_t size;
  bool is_at_rest;
  char *record;
  Progress progress;
  WeirError *error;
} File;

static uint64_t key_of(const char *record) {
  return keyed_hash_bytes(record, strlen(record));
}

static bool save_progress(const File *file) {
  Record record = {file->progress, connector_hash(file->connector), false};
  return record_write(file->record, &record, sizeof record, file->error) == WEIR_OK;
}

static void load_progress(File *file) {
  Record record;
  record_read(file->record, &record, sizeof record);
  file->progress = record.progress;
  if (record.progress.bytes && (record.is_missed || !record.owner))
    save_progress(file);
}

static uint64_t fingerprint(const File *file, uint64_t bytes) {
  size_t length = bytes < FINGERPRINT_BYTES ? bytes : FINGERPRINT_BYTES;
  Buffer ends = {0};
  file_read_at(file->descriptor, 0, length, &ends);
  file_read_at(file->descriptor, bytes - length, length, &ends);
  uint64_t hash = hash_bytes(buffer_string(&ends), ends.length, bytes);
  buffer_free(&ends);
  return hash;
}

/* The length of the text's first whole lines, at most `*count` of them; sets their number. */
static size_t whole_lines(const char *text, size_t length, uint64_t *count) {
  uint64_t most = *count;
  size_t end = *count = 0;
  for (size_t i = 0; i < length && *count < most; i++) {
    if (text[i] == '\n' || (text[i] == '\r' && i + 1 < length && text[i + 1] != '\n')) {
      end = i + 1;
      ++*count;
    }
  }
  return end;
}

static bool read_part(File *file, uint64_t offset, size_t length, Buffer *out) {
  buffer_string(out);
  if (file_read_at(file->descriptor, offset, length, out))
    return true;
  error_set(file->error, WEIR_IO, "cannot read %s: %s", file->path, strerror(errno));
  return false;
}

/* `bytes` and `lines` are what the message adds to the progress. */
static bool send_message(File *file, Command *message, uint64_t bytes, uint64_t lines,
                         uint64_t line_shift) {
  Progress *progress = &file->progress;
  *progress = (Progress){progress->bytes + bytes, progress->lines + lines,
                         fingerprint(file, progress->bytes + bytes)};
  Buffer id = {0};
  buffer_printf(&id, "%016" PRIx64,
                hash_bytes(message->text.bytes, message->text.length,
                           hash_bytes(file->path, strlen(file->path), progress->bytes)));
  message->id = id.bytes;
  message->source = mem_string(file->path);
  if (path_names_table(file->path))
    form_add(&message->parameters, PARAMETER_TABLE, "file");
  return connector_publish(file->connector, message, line_shift) && save_progress(file);
}

static bool send_whole(File *file) {
  uint64_t limit = file->connector->server->options->limits.message_bytes;
  Command message = {.syntax = syntax_of_path(file->path)};
  if (file->size > limit) {
    error_set(file->error, WEIR_LIMIT, "%s is larger than --max-message", file->path);
  } else if (read_part(file, 0, file->size, &message.text)) {
    uint64_t lines = UINT64_MAX;
    whole_lines(message.text.bytes, message.text.length, &lines);
    file->progress = (Progress){0};
    return send_message(file, &message, message.text.length, lines, 0);
  }
  command_free(&message);
  return false;
}

static void add_shape(Form *parameters, const RowShape *shape, uint64_t old_lines) {
  Buffer count = {0};
  buffer_printf(&count, "%" PRIu64, old_lines);
  form_add(parameters, PARAMETER_OLD_LINES, count.bytes);
  buffer_free(&count);
  if (shape->spelling.dates)
    form_add(parameters, "date-order", date_order_name(shape->spelling.dates));
  if (shape->spelling.decimal)
    form_add(parameters, "decimal", shape->spelling.decimal == ',' ? "comma" : "point");
}

/* Returns whether it sent a piece. In a watched file at rest, the last line needs no end. */
static bool send_piece(File *file, const Buffer *head, const RowShape *shape) {
  const Progress *progress = &file->progress;
  Command message = {0};
  Buffer *text = &message.text;
  uint64_t old_lines = shape->first_line - 1 + SAMPLE_ROWS;
  buffer_add(text, head->bytes,
             whole_lines(head->bytes,
                         progress->bytes < head->length ? progress->bytes : head->length,
                         &old_lines));
  size_t start = text->length;
  uint64_t lines = UINT64_MAX;
  size_t length = read_part(file, progress->bytes, PIECE_BYTES, text)
                      ? whole_lines(text->bytes + start, text->length - start, &lines)
                      : 0;
  size_t got = text->length - start;
  if (!length && got == PIECE_BYTES)
    error_set(file->error, WEIR_LIMIT, "%s has a line of more than %d bytes", file->path,
              PIECE_BYTES);
  if (got < PIECE_BYTES && progress->bytes + got == file->size && file->is_at_rest &&
      file->connector->options->kind == CONNECTOR_WATCH)
    length = got;
  if (!length) {
    command_free(&message);
    return false;
  }
  text->length = start + length;
  add_shape(&message.parameters, shape, old_lines);
  return send_message(file, &message, length, lines, progress->lines - old_lines);
}

/* Returns whether there is no more to do until the file changes. */
static bool send_news(File *file) {
  const ServerOptions *options = file->connector->server->options;
  Progress *progress = &file->progress;
  load_progress(file);
  if (progress->bytes > file->size || progress->fingerprint != fingerprint(file, progress->bytes))
    *progress = (Progress){0};
  if (progress->bytes == file->size)
    return true;
  Buffer head = {0};
  RowShape shape = {0};
  bool is_readable = read_part(file, 0, PIECE_BYTES, &head);
  if (is_readable)
    shape = rows_shape(file->path, &head, &options->tables);
  if (shape.refusal.status != WEIR_OK)
    error_set(file->error, WEIR_BAD_INPUT, "%s:%u: %s", file->path, shape.refusal.line,
              shape.refusal.message);
  else if (shape.first_line)
    while (send_piece(file, &head, &shape))
      continue;
  else if (is_readable && file->is_at_rest)
    send_whole(file);
  buffer_free(&head);
  return file->is_at_rest && file->error->status != WEIR_IO;
}

static void visit(Connector *connector, const char *path, const Table *before, Table *now) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
    return;
  char *record = connector_path(connector, path);
  uint64_t key = key_of(record);
  uint64_t facts[] = {status.st_ino, (uint64_t)status.st_size, (uint64_t)status.st_mtim.tv_sec,
                      (uint64_t)status.st_mtim.tv_nsec};
  bool is_new = false;
  Sight *sight = table_payload(now, table_insert(now, &key, &is_new));
  sight->version = hash_bytes(facts, sizeof facts, 0);
  uint32_t id = table_find(before, &key);
  const Sight *last = id ? table_payload(before, id) : NULL;
  bool is_at_rest = last && last->version == sight->version;
  sight->is_done = is_at_rest && last->is_done;
  if (sight->is_done) {
    mem_free(record);
    return;
  }
  WeirError error = {0};
  File file = {.connector = connector,
               .path = path,
               .descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC),
               .size = (uint64_t)status.st_size,
               .is_at_rest = is_at_rest,
               .record = record,
               .error = &error};
  if (file.descriptor < 0) {
    error_set(&error, WEIR_IO, "cannot read %s: %s", path, strerror(errno));
  } else {
    sight->is_done = send_news(&file);
    (void)close(file.descriptor);
  }
  mem_free(record);
  if (error.status != WEIR_OK)
    connector_trouble(connector, &error);
}

/* Hidden files, and those that are named as still being written, are left alone. */
static int is_offered(const struct dirent *entry) {
  const char *dot = strrchr(entry->d_name, '.');
  return entry->d_name[0] != '.' && entry->d_name[0] != '~' &&
         !(dot && span_is_among(span_of(dot), ".tmp .part .partial .filepart .crdownload"));
}

/* Returns whether it has seen all of the folder. */
static bool scan_folder(Connector *connector, const Table *before, Table *now) {
  const char *folder = connector->options->place;
  struct dirent **entries = NULL;
  int count = scandir(folder, &entries, is_offered, alphasort);
  if (count < 0) {
    WeirError error;
    error_set(&error, WEIR_IO, "cannot read the folder: %s", strerror(errno));
    connector_trouble(connector, &error);
  }
  Buffer path = {0};
  for (int i = 0; i < count; i++) {
    path.length = 0;
    buffer_printf(&path, "%s/%s", folder, entries[i]->d_name);
    if (!connector->server->is_cancelled)
      visit(connector, path.bytes, before, now);
    free(entries[i]);
  }
  free((void *)entries);
  buffer_free(&path);
  return count >= 0 && !connector->server->is_cancelled;
}

/* For a file of the spool folder that is the record of nothing in sight. */
static void age_record(Connector *connector, const char *path) {
  struct stat status;
  Record record;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size != sizeof record)
    return;
  record_read(path, &record, sizeof record);
  if (record.owner != connector_hash(connector))
    return;
  WeirError error;
  if (!record.is_missed) {
    record.is_missed = true;
    if (record_write(path, &record, sizeof record, &error) != WEIR_OK)
      connector_trouble(connector, &error);
  } else if (status.st_mtim.tv_sec <= (wall_time() - FORGET_TIME) / WEIR_SECOND) {
    (void)unlink(path);
  }
}

static void sweep_records(Connector *connector, const Table *seen) {
  const char *folder = connector->server->options->spool_folder;
  DIR *entries = opendir(folder);
  if (!entries)
    return;
  Buffer path = {0};
  for (const struct dirent *entry = readdir(entries); entry && !connector->server->is_cancelled;
       entry = readdir(entries)) {
    path.length = 0;
    buffer_printf(&path, "%s/%s", folder, entry->d_name);
    uint64_t key = key_of(path.bytes);
    if (!table_find(seen, &key))
      age_record(connector, path.bytes);
  }
  buffer_free(&path);
  (void)closedir(entries);
}

void run_file_source(Connector *connector) {
  const ConnectorOptions *options = connector->options;
  Table before;
  table_init(&before, 1, sizeof(Sight));
  WeirTime sweep_at = steady_time();
  do {
    Table now;
    table_init(&now, 1, sizeof(Sight));
    WeirError absent;
    if (options->kind == CONNECTOR_WATCH) {
      if (scan_folder(connector, &before, &now) && steady_time() >= sweep_at) {
        sweep_records(connector, &now);
        sweep_at = steady_time() + SWEEP_TIME;
      }
    } else if (access(options->place, F_OK) == 0) {
      visit(connector, options->place, &before, &now);
    } else {
      error_set(&absent, WEIR_IO, "cannot read the file: %s", strerror(errno));
      connector_trouble(connector, &absent);
    }
    table_free(&before);
    before = now;
  } while (connector_sleep(connector, options->every ? options->every : SCAN_TIME));
  table_free(&before);
}
