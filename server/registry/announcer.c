#include "server/registry/announcer.h"

#include "base/error.h"
#include "connect/registry/provider.h"
#include "database/notes.h"
#include "server/log.h"
#include "server/registry/census.h"
#include "server/server.h"

#define NOTE_KIND "announcement"
#define FIRST_CENSUS_WAIT WEIR_SECOND
#define RETRY_MIN (WEIR_SECOND / 4)
#define RETRY_MAX (5 * WEIR_SECOND)

enum { REST_FACTOR = 100 }; /* censuses take a hundredth of the ticks' time at most */

struct Announcer {
  Server *server;
  const AnnounceOptions *options;
  Database *database; /* may be NULL */
  pthread_t thread;
  bool has_thread;

  /* The tick thread's. */
  Task census;
  struct SeenTerms seen;
  uint64_t commands; /* of the state at the last census, plus one */

  pthread_mutex_t lock;
  pthread_cond_t changed;
  Shape latest, latest_seen; /* of a census that the thread has not taken */
  bool has_news;
  WeirTime next_census; /* WEIR_NEVER while one is under way */
  _Atomic bool is_closed;

  /* The thread's. */
  char seed[HEX_SIZE];
  SourceEntry entry;
  ReaderTokens readers;
  size_t seen_saved; /* terms */
  char trouble[sizeof(WeirError)];
};

static bool restore(void *data, const char *name, Buffer *note) {
  Announcer *announcer = data;
  (void)name;
  json_t *object = json_loadb(note->bytes, note->length, 0, NULL);
  const char *seed = json_string_value(json_object_get(object, "seed"));
  bool is_whole = seed && is_hex_secret(seed) &&
                  shape_from_json(&announcer->seen.shape, object, NULL) == WEIR_OK;
  if (is_whole)
    memcpy(announcer->seed, seed, HEX_SIZE);
  announcer->seen_saved = announcer->seen.shape.count;
  json_decref(object);
  return is_whole;
}

/* The seed lets a restarted server take over its entries, and the terms let it be found before its
 * next event. */
static void save(Announcer *announcer, const Shape *seen) {
  if (!announcer->database || seen->count == announcer->seen_saved)
    return;
  json_t *object = json_pack("{s:s}", "seed", announcer->seed);
  shape_to_json(seen, object);
  Buffer note = {0};
  registry_write_json(&note, object);
  WeirError error;
  if (database_put_note(announcer->database, NOTE_KIND, "own", &note, &error) == WEIR_OK)
    announcer->seen_saved = seen->count;
  else
    log_notice(LOG_LEVEL_ERROR, "announcement_not_saved", &error);
  buffer_free(&note);
}

static WeirStatus choose_endpoint(Announcer *announcer, WeirError *error) {
  const char *url = announcer->server->url;
  announcer->entry = source_entry_copy(&announcer->options->declared);
  if (announcer->entry.endpoint)
    return WEIR_OK;
  if (strstr(url, "//0.0.0.0:") || strstr(url, "//[::]:"))
    return error_set(error, WEIR_BAD_INPUT,
                     "others cannot reach %s: give --announce-url, or --no-announce", url);
  Buffer endpoint = {0};
  buffer_printf(&endpoint, "%s/sparql", url);
  announcer->entry.endpoint = endpoint.bytes;
  return WEIR_OK;
}

Announcer *announcer_new(Server *server, WeirError *error) {
  Announcer *announcer = MEM_NEW(Announcer);
  const AnnounceOptions *options = server->options->announce;
  announcer->server = server;
  announcer->options = options;
  announcer->database = server->state->database;
  announcer->seen_saved = SIZE_MAX;
  random_secret(announcer->seed);
  pthread_mutex_init(&announcer->lock, NULL);
  steady_condition_init(&announcer->changed);
  if (choose_endpoint(announcer, error) != WEIR_OK ||
      (options->readers_file &&
       reader_tokens_read(&announcer->readers, options->readers_file, error) != WEIR_OK) ||
      (announcer->database &&
       database_read_notes(announcer->database, NOTE_KIND, restore, announcer, error) != WEIR_OK)) {
    announcer_free(announcer);
    return NULL;
  }
  server->state->seen_terms = &announcer->seen;
  return announcer;
}

static void take_census(Task *task, void *place) {
  State *state = place;
  Announcer *announcer = CONTAINER_OF(task, Announcer, census);
  bool is_due = announcer->commands != state->commands + 1;
  announcer->commands = state->commands + 1;
  WeirTime started = system_time(CLOCK_THREAD_CPUTIME_ID);
  Shape shape = {0};
  if (is_due)
    census_take(state, &shape);
  pthread_mutex_lock(&announcer->lock);
  if (is_due) {
    shape_free(&announcer->latest);
    announcer->latest = shape;
    shape_add_all(&announcer->latest_seen, &announcer->seen.shape);
    announcer->has_news = true;
    pthread_cond_signal(&announcer->changed);
  }
  announcer->next_census =
      steady_time() + REST_FACTOR * (system_time(CLOCK_THREAD_CPUTIME_ID) - started);
  pthread_mutex_unlock(&announcer->lock);
}

static bool starts_with_any(const char *iri, NameList prefixes) {
  for (size_t i = 0; i < prefixes.count; i++)
    if (starts_with(iri, prefixes.items[i]))
      return true;
  return false;
}

static void add_chosen(Shape *shape, const Shape *derived, const AnnounceOptions *options) {
  VEC_EACH (term, *derived)
    if ((!options->only.count || starts_with_any(term->iri, options->only)) &&
        !starts_with_any(term->iri, options->hidden))
      shape_add(shape, term->kind, term->iri);
}

/* Waits until then or for a census, and brings the entry up to date. Returns whether it changed. */
static bool await_census(Announcer *announcer, WeirTime until) {
  pthread_mutex_lock(&announcer->lock);
  if (!announcer->has_news && !announcer->is_closed) {
    struct timespec end = timespec_of(until);
    pthread_cond_timedwait(&announcer->changed, &announcer->lock, &end);
  }
  bool has_news = announcer->has_news;
  Shape stored = announcer->latest;
  Shape seen = announcer->latest_seen;
  announcer->latest = announcer->latest_seen = (Shape){0};
  announcer->has_news = false;
  pthread_mutex_unlock(&announcer->lock);
  if (!has_news)
    return false;
  save(announcer, &seen);
  Shape shape = {0};
  shape_add_all(&shape, &announcer->options->declared.shape);
  add_chosen(&shape, &seen, announcer->options);
  add_chosen(&shape, &stored, announcer->options);
  Shape *old = &announcer->entry.shape;
  bool has_changed = shape.count != old->count || !shape_includes(old, &shape);
  bool is_cut = seen.count == SHAPE_TERMS_MAX || stored.count == SHAPE_TERMS_MAX ||
                shape.count == SHAPE_TERMS_MAX;
  if (has_changed && is_cut)
    log_text(LOG_LEVEL_WARNING, "announcement_incomplete", "reason",
             "the data has more classes, properties and streams than an entry can hold");
  shape_free(old);
  *old = shape;
  shape_free(&stored);
  shape_free(&seen);
  return has_changed;
}

/* Logs a trouble once, and its end. */
static void note_trouble(Announcer *announcer, const WeirError *error) {
  const char *message = error ? error->message : "";
  if (strcmp(announcer->trouble, message) == 0)
    return;
  memcpy(announcer->trouble, message, strlen(message) + 1);
  if (error)
    log_notice(LOG_LEVEL_WARNING, "announcement_failed", error);
  else
    log_text(LOG_LEVEL_INFO, "announced", "registry", announcer->options->registry);
}

/* A file that has become unreadable leaves the readers as they were. */
static WeirStatus read_readers(Announcer *announcer, WeirError *error) {
  ReaderTokens readers = {0};
  WeirStatus status = reader_tokens_read(&readers, announcer->options->readers_file, error);
  reader_tokens_free(status == WEIR_OK ? &announcer->readers : &readers);
  if (status == WEIR_OK)
    announcer->readers = readers;
  return status;
}

static void *run(void *data) {
  Announcer *announcer = data;
  const AnnounceOptions *options = announcer->options;
  RemoteOptions remote = announcer->server->options->remotes;
  remote.is_cancelled = &announcer->is_closed;
  RegistryProvider *provider =
      registry_provider_new(options->registry, announcer->seed, options->lease, &remote);
  strcpy(announcer->trouble, "not yet");
  WeirDuration retry = RETRY_MIN;
  for (WeirTime due = steady_time() + FIRST_CENSUS_WAIT; !announcer->is_closed;) {
    if ((!await_census(announcer, due) && steady_time() < due) || announcer->is_closed)
      continue;
    WeirError file_error;
    WeirError error;
    bool has_bad_file = options->readers_file && read_readers(announcer, &file_error) != WEIR_OK;
    due = steady_time() + options->lease / 3;
    WeirStatus status = registry_provider_announce(
        provider, &announcer->entry, options->readers_file ? &announcer->readers : NULL, &error);
    if (!announcer->is_closed)
      note_trouble(announcer, status != WEIR_OK ? &error : has_bad_file ? &file_error : NULL);
    if (status != WEIR_OK && retry < options->lease / 3)
      due = steady_time() + retry;
    retry = status == WEIR_OK ? RETRY_MIN : back_off(retry, RETRY_MIN, RETRY_MAX);
  }
  registry_provider_withdraw(provider);
  return NULL;
}

void announcer_sweep(Announcer *announcer) {
  if (announcer->server->is_stopping)
    return;
  pthread_mutex_lock(&announcer->lock);
  bool is_due = announcer->next_census <= steady_time();
  if (is_due)
    announcer->next_census = WEIR_NEVER;
  pthread_mutex_unlock(&announcer->lock);
  if (is_due)
    ticker_submit(announcer->server->ticker, &announcer->census, take_census);
  if (!announcer->has_thread &&
      !(announcer->has_thread = thread_start(&announcer->thread, "weir-announce", run, announcer)))
    log_text(LOG_LEVEL_ERROR, "announcement_failed", "message", "cannot start a thread");
}

void announcer_stop(Announcer *announcer) {
  if (!announcer || !announcer->has_thread)
    return;
  pthread_mutex_lock(&announcer->lock);
  announcer->is_closed = true;
  pthread_cond_signal(&announcer->changed);
  pthread_mutex_unlock(&announcer->lock);
  pthread_join(announcer->thread, NULL);
}

void announcer_free(Announcer *announcer) {
  if (!announcer)
    return;
  if (announcer->has_thread)
    save(announcer, &announcer->seen.shape);
  announcer->server->state->seen_terms = NULL;
  shape_free(&announcer->seen.shape);
  shape_free(&announcer->latest);
  shape_free(&announcer->latest_seen);
  source_entry_free(&announcer->entry);
  reader_tokens_free(&announcer->readers);
  pthread_cond_destroy(&announcer->changed);
  pthread_mutex_destroy(&announcer->lock);
  mem_free(announcer);
}
