#include "connect/follow/watcher.h"

#include "connect/registry/client.h"
#include "connect/system_time.h"
#include "connect/threads.h"

enum { UNREAD_BYTES_MAX = 1 << 20, WANTED_KEYS_MAX = 100000 };
void exchange_init(Exchange *exchange, const FollowerOptions *options) {
  exchange->options = *options;
  pthread_mutex_init(&exchange->lock, NULL);
  steady_condition_init(&exchange->has_work);
}

void exchange_destroy(Exchange *exchange) {
  pthread_cond_destroy(&exchange->has_work);
  pthread_mutex_destroy(&exchange->lock);
}

void exchange_wake(Exchange *exchange) {
  pthread_mutex_lock(&exchange->lock);
  bool was_due = exchange->is_due;
  exchange->is_due = true;
  pthread_mutex_unlock(&exchange->lock);
  pthread_cond_signal(&exchange->has_work);
  if (!was_due && exchange->options.wake)
    exchange->options.wake(exchange->options.wake_data);
}

static size_t weight_of(const Message *message) {
  return sizeof *message + message->record.capacity;
}

Message *exchange_take(Exchange *exchange) {
  pthread_mutex_lock(&exchange->lock);
  Message *message = exchange->first;
  if (message) {
    exchange->first = message->next;
    message->watcher->unread_bytes -= weight_of(message);
    pthread_cond_signal(&message->watcher->changed);
  }
  pthread_mutex_unlock(&exchange->lock);
  return message;
}

void message_free(Message *message) {
  buffer_free(&message->record);
  VEC_FREE(message->keys);
  mem_free(message);
}

static void *run(void *data) {
  Watcher *watcher = data;
  if (watcher->manner.role == SERVICE_FINDS_SOURCES)
    watch_sources(watcher);
  else if (watcher->manner.kind == SERVICE_LOOKED_UP)
    watch_keys(watcher);
  else
    watch_pattern(watcher);
  watcher->is_done = true;
  exchange_wake(watcher->exchange);
  return NULL;
}

static void copy_names(Watcher *watcher, const ServiceNode *node) {
  size_t count = node->key_width - 1 + node->width;
  watcher->names = ARENA_ARRAY(&watcher->arena, const char *, count + 1);
  for (size_t i = 0; i < count; i++)
    watcher->names[i] = arena_text(&watcher->arena, node->names[i], strlen(node->names[i]));
  Buffer number = {0};
  service_number_name(&number, node->op);
  watcher->names[count] = arena_text(&watcher->arena, number.bytes, number.length);
  buffer_free(&number);
}

static void release(Watcher *watcher) {
  VEC_EACH (key, watcher->wanted)
    buffer_free(&key->terms);
  VEC_FREE(watcher->wanted);
  pthread_cond_destroy(&watcher->changed);
  needs_free(&watcher->needs);
  arena_free(&watcher->arena);
  mem_free(watcher->cursor);
  mem_free(watcher);
}

Watcher *watcher_start(Exchange *exchange, const ServiceAddress *address, const ServiceNode *node,
                       Term endpoint, const char *cursor) {
  const Op *op = node->op;
  Watcher *watcher = MEM_NEW(Watcher);
  watcher->exchange = exchange;
  watcher->address = *address;
  watcher->manner = op->manner;
  watcher->remotes = *exchange->options.remotes;
  watcher->remotes.is_cancelled = &watcher->is_cancelled;
  if (!watcher->manner.period)
    watcher->manner.period = watcher->remotes.poll_period;
  watcher->is_silent = op->silent;
  watcher->has_constant_endpoint = op->name.term;
  watcher->endpoint =
      arena_text(&watcher->arena, term_entry(endpoint)->text, term_entry(endpoint)->length);
  watcher->pattern =
      (Slice){arena_text(&watcher->arena, op->text, op->text_length), op->text_length};
  watcher->cursor = mem_string(cursor);
  copy_names(watcher, node);
  if (op->manner.sought)
    needs_add_pattern(&watcher->needs, op->manner.sought);
  steady_condition_init(&watcher->changed);
  if (thread_start_small(&watcher->thread, "weir-follow", run, watcher))
    return watcher;
  release(watcher);
  return NULL;
}

bool watcher_look_up(Watcher *watcher, uint32_t id, const Term *key) {
  pthread_mutex_lock(&watcher->exchange->lock);
  bool has_room = watcher->wanted.count < WANTED_KEYS_MAX;
  if (has_room) {
    RecordWriter writer = record_writer();
    put_terms(&writer, key, watcher->address.key_width);
    VEC_PUSH(watcher->wanted, (WantedKey){id, record_take(&writer)});
  }
  pthread_mutex_unlock(&watcher->exchange->lock);
  return has_room;
}

void watcher_cancel(Watcher *watcher, bool unsubscribes) {
  pthread_mutex_lock(&watcher->exchange->lock);
  watcher->unsubscribes = unsubscribes;
  watcher->is_cancelled = true;
  pthread_mutex_unlock(&watcher->exchange->lock);
  pthread_cond_signal(&watcher->changed);
}

void watcher_free(Watcher *watcher) {
  pthread_join(watcher->thread, NULL);
  release(watcher);
}

Draft draft_start(Watcher *watcher) {
  Dict *dict = dict_new_private();
  return (Draft){watcher, dict, dict_iri_string(dict, watcher->endpoint), record_writer()};
}

void draft_free(Draft *draft) {
  record_writer_free(&draft->writer);
  dict_free(draft->dict);
}

ServiceCall draft_call(Draft *draft, Buffer *query,
                       WeirStatus (*sink)(void *data, const Term *row)) {
  const Watcher *watcher = draft->watcher;
  if (!query->length) {
    buffer_add_string(query, "SELECT * WHERE ");
    buffer_add(query, watcher->pattern.text, watcher->pattern.length);
  }
  return (ServiceCall){.endpoint = watcher->endpoint,
                       .query = buffer_string(query),
                       .query_length = query->length,
                       .columns = watcher->names,
                       .width = watcher->address.width,
                       .dict = draft->dict,
                       .sink = sink,
                       .data = draft};
}

void draft_send(Draft *draft, KeyIds *keys, bool is_failure) {
  Watcher *watcher = draft->watcher;
  Exchange *exchange = watcher->exchange;
  Message *message = MEM_NEW(Message);
  *message = (Message){.watcher = watcher, .record = draft->writer.out, .is_failure = is_failure};
  draft->writer.out = (Buffer){0};
  if (keys) {
    message->keys = *keys;
    *keys = (KeyIds){0};
  }
  pthread_mutex_lock(&exchange->lock);
  while (watcher->unread_bytes > UNREAD_BYTES_MAX && !watcher->is_cancelled)
    pthread_cond_wait(&watcher->changed, &exchange->lock);
  watcher->unread_bytes += weight_of(message);
  *(exchange->first ? &exchange->last->next : &exchange->first) = message;
  exchange->last = message;
  pthread_mutex_unlock(&exchange->lock);
  exchange_wake(exchange);
}

AnswerKind watcher_failure_kind(const Watcher *watcher, WeirStatus status) {
  /* One endpoint of many, which may never be back, must not hold up the events for the others. */
  bool may_pass =
      watcher->exchange->options.is_patient && watcher->has_constant_endpoint && status == WEIR_IO;
  return may_pass ? ANSWER_FAILURE : ANSWER_HOPELESS;
}

void watcher_count_failure(Watcher *watcher) {
  watcher->failures++;
  watcher->is_failing = true;
  if (watcher->manner.role == SERVICE_OF_SOURCES && watcher->exchange->options.registry)
    registry_report_failure(watcher->exchange->options.registry, watcher->endpoint);
}

void watcher_fail(Watcher *watcher, const WeirError *error) {
  if (watcher->is_cancelled)
    return;
  watcher_count_failure(watcher);
  if (strcmp(watcher->last_failure.message, error->message) == 0)
    return;
  watcher->last_failure = *error;
  /* The engine drops the rows that it would go on from. */
  if (watcher->is_silent) {
    mem_free(watcher->cursor);
    watcher->cursor = NULL;
  }
  Draft draft = draft_start(watcher);
  answer_put_head(&draft.writer, &watcher->address, watcher_failure_kind(watcher, error->status),
                  error->message, &draft.endpoint, 1);
  draft_send(&draft, NULL, true);
  draft_free(&draft);
}

void watcher_succeed(Watcher *watcher) {
  watcher->answers++;
  watcher->is_failing = false;
  watcher->last_failure.message[0] = '\0';
}

bool watcher_sleep(Watcher *watcher, WeirDuration duration) {
  struct timespec until = timespec_of(steady_time() + duration);
  pthread_mutex_lock(&watcher->exchange->lock);
  for (int waited = 0; !waited && !watcher->is_cancelled;)
    waited = pthread_cond_timedwait(&watcher->changed, &watcher->exchange->lock, &until);
  pthread_mutex_unlock(&watcher->exchange->lock);
  return !watcher->is_cancelled;
}
