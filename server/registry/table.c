#include "server/registry/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "database/notes.h"
#include "server/log.h"
#include "server/work.h"

#define NOTE_KIND "registry entry"

typedef struct {
  char id[ENTRY_ID_SIZE];
  char tag[HEX_SIZE]; /* empty if it is public */
  SourceEntry entry;  /* empty if it is private */
  Buffer json;        /* the object, as it was put */
  uint64_t hash;      /* of id and object */
  WeirDuration lease;
  WeirTime ends; /* a steady_time */
} Held;

struct RegistryTable {
  Database *database;
  pthread_mutex_t lock;
  VEC(Held) entries; /* in the order of their coming */
  size_t bytes;
  _Atomic uint64_t changes;
  _Atomic WeirTime due; /* no lease ends before it */
};

static void held_free(Held *held) {
  source_entry_free(&held->entry);
  buffer_free(&held->json);
}

static WeirStatus held_init(Held *held, const char *id, json_t *content, WeirError *error) {
  const char *tag = json_string_value(json_object_get(content, "tag"));
  *held = (Held){0};
  (void)snprintf(held->id, sizeof held->id, "%s", id);
  (void)snprintf(held->tag, sizeof held->tag, "%s", tag ? tag : "");
  WeirStatus status = tag ? WEIR_OK : source_entry_from_json(&held->entry, content, error);
  registry_write_json(&held->json, content);
  held->hash = hash_bytes(held->json.bytes, held->json.length, hash_bytes(id, strlen(id), 0));
  return status;
}

static Held *lookup(const RegistryTable *table, const char *id) {
  VEC_EACH (held, table->entries)
    if (strcmp(held->id, id) == 0)
      return held;
  return NULL;
}

static Held *lookup_live(const RegistryTable *table, const char *id) {
  Held *held = lookup(table, id);
  return held && held->ends > steady_time() ? held : NULL;
}

static void start_lease(RegistryTable *table, Held *held, WeirDuration lease) {
  held->lease = lease;
  held->ends = steady_time() + lease;
  if (held->ends < table->due)
    table->due = held->ends;
}

/* A note is the lease in microseconds, a space, and the object. */
static bool restore(void *data, const char *id, Buffer *note) {
  RegistryTable *table = data;
  char *object = NULL;
  WeirDuration lease = strtoll(buffer_string(note), &object, 10);
  json_t *content = json_loads(object, 0, NULL);
  if (!content)
    return false;
  VEC_PUSH(table->entries, (Held){0});
  Held *held = &VEC_LAST(table->entries);
  WeirStatus status = held_init(held, id, content, NULL);
  start_lease(table, held, lease);
  table->bytes += held->json.length;
  return status == WEIR_OK;
}

RegistryTable *registry_table_open(Database *database, WeirError *error) {
  RegistryTable *table = MEM_NEW(RegistryTable);
  table->database = database;
  table->due = WEIR_NEVER;
  pthread_mutex_init(&table->lock, NULL);
  if (!database || database_read_notes(database, NOTE_KIND, restore, table, error) == WEIR_OK)
    return table;
  registry_table_free(table);
  return NULL;
}

void registry_table_free(RegistryTable *table) {
  if (!table)
    return;
  VEC_EACH (held, table->entries)
    held_free(held);
  VEC_FREE(table->entries);
  pthread_mutex_destroy(&table->lock);
  mem_free(table);
}

static bool check_written(WeirStatus status, Problem *problem) {
  problem->status = status == WEIR_OK ? 0 : HTTP_UNAVAILABLE;
  return status == WEIR_OK;
}

static bool save(const RegistryTable *table, const Held *held, WeirDuration lease,
                 Problem *problem) {
  if (!table->database)
    return true;
  Buffer note = {0};
  buffer_printf(&note, "%" PRId64 " %s", lease, held->json.bytes);
  WeirStatus status =
      database_put_note(table->database, NOTE_KIND, held->id, &note, &problem->error);
  buffer_free(&note);
  return check_written(status, problem);
}

static bool place(RegistryTable *table, Held *held, WeirDuration lease, Problem *problem) {
  Held *old = lookup(table, held->id);
  size_t bytes = table->bytes - (old ? old->json.length : 0) + held->json.length;
  if (bytes > REGISTRY_BYTES_MAX || (!old && table->entries.count >= REGISTRY_ENTRIES_MAX))
    return problem_set(
        problem, HTTP_UNPROCESSABLE,
        "the registry is at its limit of %d entries or %d MiB (fixed limit registry)",
        REGISTRY_ENTRIES_MAX, REGISTRY_BYTES_MAX >> 20);
  if (!save(table, held, lease, problem))
    return false;
  start_lease(table, held, lease);
  if (old) {
    held_free(old);
    *old = *held;
  } else {
    VEC_PUSH(table->entries, *held);
  }
  table->bytes = bytes;
  table->changes++;
  return true;
}

bool registry_table_put(RegistryTable *table, const char *id, json_t *content, WeirDuration lease,
                        bool *is_new, Problem *problem) {
  Held held;
  bool is_placed = problem_check(problem, held_init(&held, id, content, &problem->error));
  pthread_mutex_lock(&table->lock);
  *is_new = !lookup_live(table, id);
  is_placed = is_placed && place(table, &held, lease, problem);
  pthread_mutex_unlock(&table->lock);
  if (!is_placed)
    held_free(&held);
  return is_placed;
}

WeirDuration registry_table_renew(RegistryTable *table, const char *id, WeirDuration lease) {
  pthread_mutex_lock(&table->lock);
  Held *held = lookup_live(table, id);
  Problem problem;
  if (held && lease && lease != held->lease && !save(table, held, lease, &problem))
    log_notice(LOG_LEVEL_ERROR, "registry_not_saved", &problem.error);
  if (held)
    start_lease(table, held, lease ? lease : held->lease);
  lease = held ? held->lease : 0;
  pthread_mutex_unlock(&table->lock);
  return lease;
}

static void drop_ended(RegistryTable *table, WeirTime now) {
  size_t kept = 0;
  WeirTime due = WEIR_NEVER;
  VEC_EACH (held, table->entries) {
    if (held->ends > now) {
      due = held->ends < due ? held->ends : due;
      table->entries.items[kept++] = *held;
    } else {
      table->bytes -= held->json.length;
      table->changes++;
      held_free(held);
    }
  }
  table->entries.count = kept;
  table->due = due;
}

/* Takes the entries whose leases have ended off the disk, and `also` if that is not NULL. */
static WeirStatus unsave(const RegistryTable *table, WeirTime now, const Held *also,
                         WeirError *error) {
  VEC(const char *) ids = {0};
  VEC_EACH (held, table->entries)
    if (table->database && (held->ends <= now || held == also))
      VEC_PUSH(ids, held->id);
  WeirStatus status =
      ids.count ? database_drop_notes(table->database, NOTE_KIND, ids.items, ids.count, error)
                : WEIR_OK;
  VEC_FREE(ids);
  return status;
}

bool registry_table_remove(RegistryTable *table, const char *id, Problem *problem) {
  pthread_mutex_lock(&table->lock);
  WeirTime now = steady_time();
  Held *held = lookup(table, id);
  bool is_gone = !held || check_written(unsave(table, now, held, &problem->error), problem);
  if (held && is_gone) {
    held->ends = now;
    drop_ended(table, now);
  }
  pthread_mutex_unlock(&table->lock);
  return is_gone;
}

void registry_table_expire(RegistryTable *table) {
  pthread_mutex_lock(&table->lock);
  WeirTime now = steady_time();
  WeirError error;
  if (unsave(table, now, NULL, &error) != WEIR_OK)
    log_notice(LOG_LEVEL_ERROR, "registry_not_saved", &error);
  drop_ended(table, now);
  pthread_mutex_unlock(&table->lock);
}

uint64_t registry_table_changes(const RegistryTable *table) {
  return table->changes;
}

bool registry_table_is_due(const RegistryTable *table) {
  return table->due != WEIR_NEVER && table->due <= steady_time();
}

static bool matches(const Held *held, const RegistrySearch *search) {
  if (!*held->tag)
    return needs_are_met(search->needs, &held->entry.shape);
  VEC_EACH (field, *search->form)
    if (strcmp(field->value, held->tag) == 0 && strcmp(field->name, "tag") == 0)
      return true;
  return false;
}

static void add_entry(Buffer *out, const Held *held, WeirTime now) {
  json_add_separator(out);
  buffer_printf(out, "{\"id\":\"%s\",\"lease\":%.3f,\"expires_in\":%.3f,%s", held->id,
                (double)held->lease / WEIR_SECOND, (double)(held->ends - now) / WEIR_SECOND,
                held->json.bytes + 1);
}

bool registry_table_find(RegistryTable *table, const RegistrySearch *search, Buffer *out) {
  VEC(const Held *) found = {0};
  uint64_t sum = 0;
  uint64_t private_count = 0;
  pthread_mutex_lock(&table->lock);
  WeirTime now = steady_time();
  VEC_EACH (held, table->entries) {
    private_count += held->ends > now && *held->tag;
    if (held->ends > now && matches(held, search)) {
      VEC_PUSH(found, held);
      sum += held->hash;
    }
  }
  char version[2 * sizeof sum + 1];
  (void)snprintf(version, sizeof version, "%016" PRIx64, sum);
  bool is_news = !search->unless || strcmp(search->unless, version) != 0;
  if (is_news) {
    buffer_printf(out, "{\"version\":\"%s\",\"private\":%" PRIu64 ",\"entries\":[", version,
                  private_count);
    VEC_EACH (held, found)
      add_entry(out, *held, now);
    buffer_add_string(out, "]}\n");
  }
  pthread_mutex_unlock(&table->lock);
  VEC_FREE(found);
  return is_news;
}

bool registry_table_get(RegistryTable *table, const char *id, Buffer *out) {
  pthread_mutex_lock(&table->lock);
  const Held *held = lookup_live(table, id);
  bool is_public = held && !*held->tag;
  if (is_public)
    add_entry(out, held, steady_time());
  pthread_mutex_unlock(&table->lock);
  return is_public;
}

void registry_table_state(RegistryTable *table, const char *prefix, Dict *dict, QuadSink sink,
                          void *data) {
  Buffer iri = {0};
  pthread_mutex_lock(&table->lock);
  WeirTime now = steady_time();
  VEC_EACH (held, table->entries) {
    if (held->ends <= now || *held->tag)
      continue;
    iri.length = 0;
    buffer_printf(&iri, "%s%s", prefix, held->id);
    source_entry_state(&held->entry, dict_iri(dict, iri.bytes, iri.length), held->hash, dict, sink,
                       data);
  }
  pthread_mutex_unlock(&table->lock);
  buffer_free(&iri);
}
