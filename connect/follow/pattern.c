/* Following a whole pattern: by a subscription if the endpoint offers one, else by polling. And
 * following the sources that a registry has for a pattern. */
#include "base/error.h"
#include "base/hash.h"
#include "connect/federation.h"
#include "connect/follow/watcher.h"
#include "connect/registry/client.h"
#include "connect/threads.h"
#include "rdf/load.h"

enum { NOT_IMPLEMENTED = 501 }; /* the statuses above it are those of an outage */
#define PAUSE_MIN (100 * WEIR_MILLISECOND)
#define PAUSE_MAX (5 * WEIR_SECOND)

static WeirStatus note_subscribe_endpoint(void *url, const Quad *quad) {
  if (term_kind(quad->p) != WEIR_IRI || term_kind(quad->o) != WEIR_IRI ||
      strcmp(term_entry(quad->p)->text, NS_WEIR "subscribeEndpoint") != 0)
    return WEIR_OK;
  buffer_add_string(url, term_entry(quad->o)->text);
  return WEIR_STOPPED;
}

/* A weir takes subscriptions at its query endpoint too. That serves if the one that it names is not
 * allowed, or lacks the endpoint's credentials. */
static void choose_socket(const Watcher *watcher, const char *endpoint, Buffer *url) {
  const RemoteOptions *options = &watcher->remotes;
  if (remote_permits(buffer_string(url), options, NULL) == WEIR_OK &&
      (remote_has_credential(buffer_string(url), options) ||
       !remote_has_credential(endpoint, options)))
    return;
  url->length = 0;
  buffer_add_string(url, endpoint);
}

/* Reads the service description, and sets `url` if that names a place to subscribe. Returns false
 * if the endpoint is in no state to say. */
static bool find_socket(const Watcher *watcher, Buffer *url) {
  RemoteOptions options = watcher->remotes;
  options.accept = "text/turtle, application/n-triples;q=0.9";
  RemoteDocument description = {0};
  WeirError ignored;
  WeirStatus status = remote_fetch(watcher->endpoint, &options, &description, &ignored);
  if (status == WEIR_OK) {
    LoadOptions load = {.syntax = WEIR_TURTLE,
                        .name = "description",
                        .base = description.url,
                        .dict = dict_new_private(),
                        .sink = note_subscribe_endpoint,
                        .data = url};
    load_text(buffer_string(&description.body), description.body.length, &load, &ignored);
    dict_free(load.dict);
  }
  if (url->length)
    choose_socket(watcher, description.url, url);
  bool has_told =
      status != WEIR_IO || (description.status && description.status <= NOT_IMPLEMENTED);
  remote_document_free(&description);
  return has_told;
}

static WeirStatus add_row(void *data, const Term *row) {
  Draft *draft = data;
  answer_put_row(&draft->writer, 0, 1, row, draft->watcher->address.width);
  return WEIR_OK;
}

/* `last` is a hash of the last answer, or 0. An answer that repeats it need not be logged. */
static WeirStatus poll_once(Watcher *watcher, uint64_t *last, WeirError *error) {
  Draft draft = draft_start(watcher);
  Buffer query = {0};
  ServiceCall call = draft_call(&draft, &query, add_row);
  answer_put_head(&draft.writer, &watcher->address, ANSWER_WHOLE, NULL, &draft.endpoint, 1);
  watcher->requests++;
  WeirStatus status = federation_ask(&watcher->remotes, &call, federation_scope(&call), error);
  uint64_t hash = hash_bytes(draft.writer.out.bytes, draft.writer.out.length, 0) | 1;
  if (status == WEIR_OK) {
    watcher_succeed(watcher);
    mem_free(watcher->cursor);
    watcher->cursor = NULL;
    if (hash != *last)
      draft_send(&draft, NULL, false);
  }
  *last = status == WEIR_OK ? hash : 0;
  buffer_free(&query);
  draft_free(&draft);
  return status;
}

static WeirDuration shorter(WeirDuration a, WeirDuration b) {
  return a < b ? a : b;
}

void watch_pattern(Watcher *watcher) {
  bool is_socket = remote_is_socket(watcher->endpoint);
  bool only_polls = watcher->manner.kind == SERVICE_POLLED;
  bool is_known = is_socket || only_polls;
  Buffer socket = {0};
  buffer_add_string(&socket, is_socket && !only_polls ? watcher->endpoint : "");
  uint64_t last = 0;
  WeirDuration pause = 0, wait = 0;
  while (watcher_sleep(watcher, wait)) {
    if (!is_known) {
      socket.length = 0;
      is_known = find_socket(watcher, &socket);
    }
    WeirError error;
    bool is_lost = false;
    uint64_t answers = watcher->answers;
    last = socket.length ? 0 : last;
    WeirStatus status = socket.length
                            ? watcher_subscribe(watcher, buffer_string(&socket), &is_lost, &error)
                            : poll_once(watcher, &last, &error);
    /* An endpoint that answers and then fails at once is not tried any sooner for that. */
    pause = status == WEIR_OK || is_lost ? 0 : back_off(pause, PAUSE_MIN, PAUSE_MAX);
    wait = status == WEIR_OK ? watcher->manner.period
           : socket.length   ? pause
                             : shorter(pause, watcher->manner.period);
    /* One lost connection is no outage yet. */
    if (status == WEIR_OK || (is_lost && answers != watcher->answers))
      continue;
    watcher_fail(watcher, &error);
    /* What comes back may be another program. */
    is_known = is_socket || only_polls;
  }
  buffer_free(&socket);
}

static bool is_cancelled(void *watcher) {
  return ((Watcher *)watcher)->is_cancelled;
}

static void send_sources(Watcher *watcher, const FoundSources *sources) {
  Draft draft = draft_start(watcher);
  answer_put_head(&draft.writer, &watcher->address, ANSWER_WHOLE, NULL, &draft.endpoint, 1);
  VEC_EACH (source, *sources)
    if (federation_takes_source(&watcher->remotes, source->entry.endpoint))
      add_row(&draft, &(Term){dict_iri_string(draft.dict, source->entry.endpoint)});
  watcher_succeed(watcher);
  draft_send(&draft, NULL, false);
  draft_free(&draft);
}

void watch_sources(Watcher *watcher) {
  RegistryClient *registry = watcher->exchange->options.registry;
  WeirError error;
  if (!registry) {
    federation_may_follow(&watcher->remotes, NULL, SERVICE_REGISTRY, &error);
    watcher_fail(watcher, &error);
    return;
  }
  FoundSources sources = {0};
  while (!watcher->is_cancelled) {
    watcher->requests++;
    if (registry_follow(registry, &watcher->needs, &(RegistryStop){is_cancelled, watcher}, &sources,
                        &error) == WEIR_OK) {
      send_sources(watcher, &sources);
      continue;
    }
    watcher_fail(watcher, &error);
    /* So that it tells of its return, though nothing has changed. */
    found_sources_free(&sources);
    sources = (FoundSources){0};
  }
  found_sources_free(&sources);
}
