#include "connect/registry/client.h"

#include <pthread.h>

#include "base/error.h"
#include "base/sort.h"
#include "connect/registry/call.h"
#include "connect/system_time.h"

enum { CACHED_MAX = 256, PAUSE_STEPS = 10 };
#define CACHED_TIME_MAX (300 * WEIR_SECOND)
#define WAIT_SECONDS 25

typedef struct {
  char *needs; /* as JSON */
  FoundSources sources;
  WeirTime ends;
} Cached;

struct RegistryClient {
  const char *url;
  const ReaderTokens *tokens;
  RemoteOptions options;
  pthread_mutex_t lock;
  VEC(Cached) cache; /* under the lock */
};

RegistryClient *registry_client_new(const char *url, const ReaderTokens *tokens,
                                    const RemoteOptions *options) {
  RegistryClient *client = MEM_NEW(RegistryClient);
  *client = (RegistryClient){.url = url, .tokens = tokens, .options = *options};
  pthread_mutex_init(&client->lock, NULL);
  return client;
}

void found_sources_free(FoundSources *sources) {
  VEC_EACH (source, *sources)
    source_entry_free(&source->entry);
  VEC_FREE(*sources);
  sources->version[0] = '\0';
}

FoundSources found_sources_copy(const FoundSources *sources) {
  FoundSources copy = {0};
  VEC_EACH (source, *sources)
    VEC_PUSH(copy, (FoundSource){source_entry_copy(&source->entry), source->is_private,
                                 source->lease_end});
  memcpy(copy.version, sources->version, sizeof copy.version);
  return copy;
}

static void forget(RegistryClient *client, size_t index) {
  Cached *cached = &client->cache.items[index];
  mem_free(cached->needs);
  found_sources_free(&cached->sources);
  *cached = VEC_POP(client->cache);
}

void registry_client_free(RegistryClient *client) {
  if (!client)
    return;
  while (client->cache.count)
    forget(client, 0);
  VEC_FREE(client->cache);
  pthread_mutex_destroy(&client->lock);
  mem_free(client);
}

void registry_report_failure(RegistryClient *client, const char *endpoint) {
  pthread_mutex_lock(&client->lock);
  for (size_t i = client->cache.count; i--;) {
    bool holds_it = false;
    VEC_EACH (source, client->cache.items[i].sources)
      holds_it |= strcmp(source->entry.endpoint, endpoint) == 0;
    if (holds_it)
      forget(client, i);
  }
  pthread_mutex_unlock(&client->lock);
}

static void remember(RegistryClient *client, const char *needs, const FoundSources *sources) {
  WeirTime now = steady_time();
  WeirTime ends = now + CACHED_TIME_MAX;
  VEC_EACH (source, *sources)
    ends = source->lease_end < ends ? source->lease_end : ends;
  pthread_mutex_lock(&client->lock);
  for (size_t i = client->cache.count; i--;)
    if (client->cache.items[i].ends <= now || strcmp(client->cache.items[i].needs, needs) == 0)
      forget(client, i);
  if (client->cache.count == CACHED_MAX)
    forget(client, (uint64_t)now % CACHED_MAX);
  if (sources->count)
    VEC_PUSH(client->cache, (Cached){mem_string(needs), found_sources_copy(sources), ends});
  pthread_mutex_unlock(&client->lock);
}

static bool recall(RegistryClient *client, const char *needs, FoundSources *sources) {
  WeirTime now = steady_time();
  pthread_mutex_lock(&client->lock);
  VEC_EACH (cached, client->cache)
    if (cached->ends > now && strcmp(cached->needs, needs) == 0)
      *sources = found_sources_copy(&cached->sources);
  pthread_mutex_unlock(&client->lock);
  return sources->count;
}

/* False for an entry that is malformed, or is not sealed with the token of its tag. */
static bool read_source(const RegistryClient *client, const json_t *object, FoundSource *source) {
  const char *sealed = json_string_value(json_object_get(object, "sealed"));
  const char *tag = json_string_value(json_object_get(object, "tag"));
  source->is_private = sealed;
  if (!sealed)
    return source_entry_from_json(&source->entry, object, NULL) == WEIR_OK &&
           source->entry.endpoint;
  VEC_EACH (token, *client->tokens)
    if (tag && strcmp(token->tag, tag) == 0)
      return entry_unseal(&source->entry, sealed, token);
  return false;
}

static int by_endpoint(const void *a, const void *b, void *context) {
  (void)context;
  const FoundSource *left = a;
  const FoundSource *right = b;
  int order = strcmp(left->entry.endpoint, right->entry.endpoint);
  return order ? order
               : (left->lease_end < right->lease_end) - (left->lease_end > right->lease_end);
}

/* A provider that has restarted may have two entries, and a reader may see a public and a private
 * one. Of those with one endpoint, the one that lasts longest stays, with the terms of all. */
static void merge_repeats(FoundSources *sources) {
  sort_items(sources->items, sources->count, sizeof(FoundSource), by_endpoint, NULL);
  size_t kept = 0;
  VEC_EACH (source, *sources) {
    FoundSource *last = kept ? &sources->items[kept - 1] : NULL;
    if (last && strcmp(last->entry.endpoint, source->entry.endpoint) == 0) {
      shape_add_all(&last->entry.shape, &source->entry.shape);
      last->is_private |= source->is_private;
      source_entry_free(&source->entry);
    } else {
      sources->items[kept++] = *source;
    }
  }
  sources->count = kept;
}

static WeirStatus read_answer(const RegistryClient *client, const json_t *answer,
                              const Needs *needs, FoundSources *sources, WeirError *error) {
  const json_t *entries = json_object_get(answer, "entries");
  const char *version = json_string_value(json_object_get(answer, "version"));
  if (!json_is_array(entries) || !version || !*version || strlen(version) >= HEX_SIZE)
    return error_set(error, WEIR_IO, "<%s> does not answer as a registry does", client->url);
  memcpy(sources->version, version, strlen(version) + 1);
  WeirTime now = steady_time();
  for (size_t i = 0; i < json_array_size(entries); i++) {
    const json_t *object = json_array_get(entries, i);
    double left = json_number_value(json_object_get(object, "expires_in")) * WEIR_SECOND;
    FoundSource source = {.lease_end = now + (left > 0 && left <= LEASE_MAX ? (WeirTime)left : 0)};
    if (read_source(client, object, &source) && needs_are_met(needs, &source.entry.shape))
      VEC_PUSH(*sources, source);
    else
      source_entry_free(&source.entry);
  }
  merge_repeats(sources);
  return WEIR_OK;
}

static bool is_stopped(const RegistryStop *stop) {
  return stop && stop->should_stop(stop->data);
}

/* Fills an empty list. With a version, the registry waits a while for another answer than that. */
static WeirStatus ask(RegistryClient *client, const Needs *needs, const char *version,
                      const RegistryStop *stop, FoundSources *sources, WeirError *error) {
  char *key = needs_to_json(needs);
  Buffer form = {0};
  if (!client->tokens->count)
    registry_add_field(&form, "needs", key);
  VEC_EACH (token, *client->tokens)
    registry_add_field(&form, "tag", token->tag);
  if (*version) {
    registry_add_field(&form, "unless", version);
    buffer_printf(&form, "&wait=%ds", WAIT_SECONDS);
  }
  RegistryCall call = {.method = "POST",
                       .path = "/find",
                       .body = buffer_string(&form),
                       .wait = *version ? WAIT_SECONDS * WEIR_SECOND : 0,
                       .should_stop = stop ? stop->should_stop : NULL,
                       .data = stop ? stop->data : NULL};
  json_t *answer = NULL;
  WeirStatus status = registry_call(client->url, &client->options, &call, &answer, error);
  if (status == WEIR_OK)
    status = read_answer(client, answer, needs, sources, error);
  if (status == WEIR_OK)
    remember(client, key, sources);
  else if (is_stopped(stop))
    status = error_set(error, WEIR_STOPPED, "stopped while waiting for <%s>", client->url);
  json_decref(answer);
  buffer_free(&form);
  mem_free(key);
  return status;
}

WeirStatus registry_find(RegistryClient *client, const Needs *needs, const RegistryStop *stop,
                         FoundSources *sources, WeirError *error) {
  char *key = needs_to_json(needs);
  FoundSources found = {0};
  WeirStatus status =
      recall(client, key, &found) ? WEIR_OK : ask(client, needs, "", stop, &found, error);
  mem_free(key);
  if (status == WEIR_OK) {
    found_sources_free(sources);
    *sources = found;
  }
  return status;
}

static bool have_same_endpoints(const FoundSources *a, const FoundSources *b) {
  for (size_t i = 0; i < a->count && i < b->count; i++)
    if (strcmp(a->items[i].entry.endpoint, b->items[i].entry.endpoint) != 0)
      return false;
  return a->count == b->count;
}

static void pause_a_second(const RegistryStop *stop) {
  struct timespec step = timespec_of(WEIR_SECOND / PAUSE_STEPS);
  for (int i = 0; i < PAUSE_STEPS && !is_stopped(stop); i++)
    nanosleep(&step, NULL);
}

WeirStatus registry_follow(RegistryClient *client, const Needs *needs, const RegistryStop *stop,
                           FoundSources *sources, WeirError *error) {
  while (!is_stopped(stop)) {
    FoundSources found = {0};
    WeirTime asked = steady_time();
    WeirStatus status = ask(client, needs, sources->version, stop, &found, error);
    if (status != WEIR_OK) {
      pause_a_second(stop);
      return status;
    }
    bool has_changed = !*sources->version || !have_same_endpoints(sources, &found);
    /* One that stops, or has too many waiting, answers at once with no news. */
    if (strcmp(sources->version, found.version) == 0 && steady_time() - asked < WEIR_SECOND)
      pause_a_second(stop);
    found_sources_free(sources);
    *sources = found;
    if (has_changed)
      return WEIR_OK;
  }
  return error_set(error, WEIR_STOPPED, "stopped while waiting for <%s>", client->url);
}
