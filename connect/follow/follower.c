#include "connect/follow/follower.h"

#include "base/sort.h"
#include "connect/follow/tracker.h"
#include "connect/system_time.h"
#include "engine/embed.h"

enum {
  MESSAGES_PER_TURN = 64, /* then other inputs have theirs */
  PAST_ENDPOINTS_MAX = 1000
};

Follower *follower_new(WeirEngine *engine, const FollowerOptions *options) {
  Follower *follower = MEM_NEW(Follower);
  exchange_init(&follower->exchange, options);
  follower->dict = engine_dict(engine);
  follower->services = engine_services(engine);
  return follower;
}

static Tracker *tracker_new(StatementServices *services, size_t place) {
  Tracker *tracker = MEM_NEW(Tracker);
  ServiceNode *node = tracker->node = services->nodes.items[place];
  tracker->services = services;
  tracker->address = (ServiceAddress){services->number, place, node->key_width, node->width};
  table_init(&tracker->watchers, 1, sizeof(Watcher *));
  /* After a recovery the list names keys that have gone, and the first sweep finds the others. */
  node->fresh.count = 0;
  return tracker;
}

static void match_statements(Follower *follower) {
  if (follower->changes_seen == follower->services->changes)
    return;
  follower->changes_seen = follower->services->changes;
  Table is_tracked;
  table_init(&is_tracked, 1, sizeof(bool));
  bool is_new = false;
  VEC_EACH (services, follower->services->statements)
    table_insert(&is_tracked, &(*services)->number, &is_new);
  size_t kept = 0;
  VEC_EACH (tracker, follower->trackers) {
    uint32_t id = table_find(&is_tracked, &(*tracker)->address.statement);
    if (!id) {
      tracker_free(follower, *tracker, true);
      continue;
    }
    *(bool *)table_payload(&is_tracked, id) = true;
    follower->trackers.items[kept++] = *tracker;
  }
  follower->trackers.count = kept;
  VEC_EACH (each, follower->services->statements) {
    StatementServices *services = *each;
    bool is_known = *(bool *)table_payload(&is_tracked, table_find(&is_tracked, &services->number));
    for (size_t place = 0; !is_known && place < services->nodes.count; place++)
      VEC_PUSH(follower->trackers, tracker_new(services, place));
  }
  table_free(&is_tracked);
}

static void apply(Follower *follower, Buffer *record) {
  follower->exchange.options.apply(follower->exchange.options.apply_data, record);
  buffer_free(record);
  match_statements(follower);
}

/* The answers may make more keys wanted, or unwanted. */
static void review_trackers(Follower *follower) {
  Records records = {0};
  do {
    follower->services->has_news = false;
    records.count = 0;
    WeirTime now = steady_time();
    VEC_EACH (tracker, follower->trackers)
      tracker_review(follower, *tracker, now, &records);
    VEC_EACH (record, records)
      apply(follower, record);
  } while (records.count);
  VEC_FREE(records);
}

static void take_message(Follower *follower, Message *message) {
  const ServiceAddress *address = &message->watcher->address;
  for (size_t i = 0; message->keys.count && i < follower->trackers.count; i++) {
    const Tracker *tracker = follower->trackers.items[i];
    if (tracker->address.statement == address->statement &&
        tracker->address.place == address->place)
      tracker_note_answer(tracker, message, steady_time());
  }
  apply(follower, &message->record);
}

static void add_counts(EndpointStats *to, const Watcher *watcher) {
  to->requests += watcher->requests;
  to->answers += watcher->answers;
  to->failures += watcher->failures;
}

/* Keeps the counts from going down, for as many endpoints as is reasonable. */
static void remember_counts(Follower *follower, const Watcher *watcher) {
  VEC_EACH (stats, follower->past) {
    if (strcmp(stats->endpoint, watcher->endpoint) == 0) {
      add_counts(stats, watcher);
      return;
    }
  }
  if (follower->past.count == PAST_ENDPOINTS_MAX)
    return;
  VEC_PUSH(follower->past, (EndpointStats){.endpoint = mem_string(watcher->endpoint)});
  add_counts(&VEC_LAST(follower->past), watcher);
}

static void free_finished(Follower *follower) {
  size_t kept = 0;
  VEC_EACH (each, follower->leaving) {
    Watcher *watcher = *each;
    pthread_mutex_lock(&follower->exchange.lock);
    bool is_finished = watcher->is_done && !watcher->unread_bytes;
    pthread_mutex_unlock(&follower->exchange.lock);
    if (!is_finished) {
      follower->leaving.items[kept++] = watcher;
      continue;
    }
    remember_counts(follower, watcher);
    watcher_free(watcher);
  }
  follower->leaving.count = kept;
}

void follower_pump(Follower *follower) {
  Exchange *exchange = &follower->exchange;
  if (LIKELY(!exchange->is_due && !follower->services->has_news))
    return;
  exchange->is_due = false;
  match_statements(follower);
  size_t taken = 0;
  for (Message *message; taken < MESSAGES_PER_TURN && (message = exchange_take(exchange));
       taken++) {
    if (!message->watcher->is_cancelled)
      take_message(follower, message);
    message_free(message);
  }
  review_trackers(follower);
  free_finished(follower);
  if (taken == MESSAGES_PER_TURN)
    exchange_wake(exchange);
}

void follower_wait(Follower *follower, WeirTime deadline) {
  Exchange *exchange = &follower->exchange;
  struct timespec until = timespec_of(deadline);
  pthread_mutex_lock(&exchange->lock);
  for (int waited = 0; !waited && !exchange->is_due;)
    waited = pthread_cond_timedwait(&exchange->has_work, &exchange->lock, &until);
  pthread_mutex_unlock(&exchange->lock);
}

void follower_free(Follower *follower) {
  if (!follower)
    return;
  VEC_EACH (tracker, follower->trackers)
    tracker_free(follower, *tracker, !follower->exchange.options.may_resume);
  VEC_EACH (watcher, follower->leaving)
    watcher_free(*watcher);
  for (Message *message = follower->exchange.first, *next; message; message = next) {
    next = message->next;
    message_free(message);
  }
  VEC_EACH (stats, follower->past)
    mem_free(stats->endpoint);
  VEC_FREE(follower->past);
  VEC_FREE(follower->leaving);
  VEC_FREE(follower->trackers);
  exchange_destroy(&follower->exchange);
  mem_free(follower);
}

static int compare_endpoints(const void *a, const void *b, void *unused) {
  (void)unused;
  return strcmp(((const EndpointStats *)a)->endpoint, ((const EndpointStats *)b)->endpoint);
}

static EndpointStats stats_of(const Watcher *watcher) {
  bool is_live = !watcher->is_cancelled;
  EndpointStats stats = {.endpoint = (char *)watcher->endpoint,
                         .followed = is_live,
                         .failing = is_live && watcher->is_failing};
  add_counts(&stats, watcher);
  return stats;
}

void follower_each_endpoint(Follower *follower,
                            void (*sink)(void *data, const EndpointStats *stats), void *data) {
  VEC(EndpointStats) parts = {0};
  VEC_EACH (stats, follower->past)
    VEC_PUSH(parts, *stats);
  VEC_EACH (watcher, follower->leaving)
    VEC_PUSH(parts, stats_of(*watcher));
  VEC_EACH (tracker, follower->trackers)
    TABLE_EACH (id, &(*tracker)->watchers)
      VEC_PUSH(parts, stats_of(*(Watcher **)table_payload(&(*tracker)->watchers, id)));
  if (parts.count > 1)
    sort_items(parts.items, parts.count, sizeof(EndpointStats), compare_endpoints, NULL);
  for (size_t i = 0; i < parts.count;) {
    EndpointStats sum = parts.items[i];
    while (++i < parts.count && strcmp(parts.items[i].endpoint, sum.endpoint) == 0) {
      const EndpointStats *part = &parts.items[i];
      sum = (EndpointStats){sum.endpoint,
                            sum.requests + part->requests,
                            sum.answers + part->answers,
                            sum.failures + part->failures,
                            sum.followed + part->followed,
                            sum.failing + part->failing};
    }
    sink(data, &sum);
  }
  VEC_FREE(parts);
}
