#include "engine/waiting.h"

#include "engine/program.h"
#include "engine/provenance/lineage.h"
#include "engine/tick.h"
#include "engine/transaction.h"

struct WaitingEvent {
  uint64_t serial;
  /* Of its own tick, so that NOW() and RAND() ask for the same keys again. */
  WeirTime time;
  uint64_t entropy;
  Event event;
  Triple triples[];
};

static WeirEngine *engine_of(const StatementServices *services) {
  return services->statement->program->engine;
}

bool services_lack_answers(const StatementServices *services) {
  VEC_EACH (node, services->nodes)
    if ((*node)->awaited)
      return true;
  return false;
}

bool service_key_is_needed(const StatementServices *services, const ServiceKey *key) {
  return key->demand > 0 || (waiting_count(services) &&
                             key->used >= services->waiting.items[services->first_waiting]->serial);
}

static WaitingEvent *add(StatementServices *services, const Event *event) {
  WaitingEvent *waiting =
      mem_zalloc(1, sizeof *waiting + (event->count + event->meta_count) * sizeof(Triple));
  waiting->event = event_copy(event, waiting->triples);
  event_retain(&waiting->event);
  VEC_PUSH(services->waiting, waiting);
  return waiting;
}

static void release(const StatementServices *services, WaitingEvent *waiting) {
  event_release(engine_of(services)->dict, &waiting->event);
  mem_free(waiting);
}

static void drop_last(void *object, const uint64_t *words) {
  (void)words;
  StatementServices *services = object;
  release(services, VEC_POP(services->waiting));
}

static void drop_first(StatementServices *services) {
  release(services, services->waiting.items[services->first_waiting++]);
  if (2 * services->first_waiting < services->waiting.count)
    return;
  services->waiting.count -= services->first_waiting;
  memmove((void *)services->waiting.items,
          (void *)(services->waiting.items + services->first_waiting),
          services->waiting.count * sizeof(WaitingEvent *));
  services->first_waiting = 0;
}

bool waiting_holds_event(StatementServices *services) {
  Network *network = engine_of(services)->network;
  if (!services->is_per_event || !network->event)
    return false;
  if (services->is_retrying) {
    services->must_wait = services_lack_answers(services);
    return services->must_wait;
  }
  if (!waiting_count(services) && !services_lack_answers(services))
    return false;
  bool was_dropping = services->is_dropping;
  services->is_dropping = waiting_count(services) >= WAITING_EVENTS_MAX;
  if (services->is_dropping && !was_dropping)
    engine_notify(engine_of(services), WEIR_NOTICE_WARNING,
                  "%d events of '%s' wait for a SERVICE, and it misses those that come now",
                  WAITING_EVENTS_MAX, services->statement->name);
  if (services->is_dropping)
    return true;
  WaitingEvent *waiting = add(services, network->event);
  waiting->serial = network->event_serial;
  waiting->time = network->now;
  waiting->entropy = network->entropy;
  if (network->undo.is_on)
    undo_add(&network->undo, drop_last, services, 0);
  return true;
}

static void show_again(StatementServices *services, Channel *channel, const Event *event) {
  Network *network = engine_of(services)->network;
  network_present(network, channel, event, false);
  VEC_EACH (node, services->event_windows) {
    WindowNode *window = node_as_window(*node);
    if (window->channel == channel ||
        (window->channel == &network->every_stream && !channel->is_apart))
      window->listener.enter(&window->listener);
  }
  /* By way of its listener, since a policy may have hidden the event meanwhile. */
  Listener *reader = &services->statement->compiled.outlet->listener;
  reader->enter(reader);
}

/* Returns false if it still has to wait. */
static bool retry(StatementServices *services, const WaitingEvent *waiting) {
  WeirEngine *engine = engine_of(services);
  Network *network = engine->network;
  Channel *channel = network_channel(network, waiting->event.stream);
  WeirClock *clock = ((WeirStream *)channel->owner)->clock;
  /* What it causes must not be late, and what it only reports has the event's own time. */
  bool is_now = statement_writes(services->statement) && clock->timeline.now > waiting->time;
  transaction_begin(engine, clock, is_now ? clock->timeline.now : waiting->time, false);
  tick_start(engine, "an event has waited for a SERVICE");
  network_start_tick(network, waiting->time, waiting->entropy);
  if (engine->lineage)
    engine->lineage->is_event_traced = false;
  show_again(services, channel, &waiting->event);
  services->is_retrying = true;
  services->must_wait = false;
  tick_settle(engine);
  services->is_retrying = false;
  if (engine->transaction.status == WEIR_OK) {
    network_leave(network);
    tick_settle(engine);
  }
  WeirError error;
  if (transaction_end(engine, &error) != WEIR_OK)
    engine_tell(engine, WEIR_NOTICE_FAILURE, &error);
  return !services->must_wait;
}

void waiting_retry(StatementServices *services) {
  /* These ticks may add more. A rule that feeds itself from the cache must give way in the end. */
  for (size_t left = waiting_count(services) + WAITING_EVENTS_MAX; left && waiting_count(services);
       left--) {
    if (!retry(services, services->waiting.items[services->first_waiting]))
      return;
    drop_first(services);
  }
  if (waiting_count(services))
    engine_notify(engine_of(services), WEIR_NOTICE_FAILURE,
                  "'%s' went on feeding itself after a SERVICE had answered, and its %zu waiting "
                  "events are dropped",
                  services->statement->name, waiting_count(services));
  waiting_free(services);
}

void waiting_put(const StatementServices *services, RecordWriter *writer) {
  put_count(writer, waiting_count(services));
  for (size_t i = services->first_waiting; i < services->waiting.count; i++) {
    const WaitingEvent *waiting = services->waiting.items[i];
    put_event(writer, &waiting->event);
    put_signed(writer, waiting->time);
    put_count(writer, waiting->entropy);
  }
}

/* With the serial number 0, they may need any key. */
void waiting_get(StatementServices *services, RecordReader *reader) {
  Network *network = engine_of(services)->network;
  for (size_t left = get_length(reader); left; left--) {
    Event event = get_event(reader);
    const WeirStream *stream = network_channel(network, event.stream)->owner;
    if (!stream || !stream->clock) {
      record_damaged(reader);
      return;
    }
    WaitingEvent *waiting = add(services, &event);
    waiting->time = get_signed(reader);
    waiting->entropy = get_count(reader);
  }
}

void waiting_free(StatementServices *services) {
  while (waiting_count(services))
    drop_first(services);
  VEC_FREE(services->waiting);
}
