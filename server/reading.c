#include "server/reading.h"

#include <time.h>

#include "engine/access/access.h"
#include "engine/embed.h"
#include "rdf/calendar.h"
#include "server/server.h"

enum { SPILL_BYTES = 64 << 10, READINGS_MAX = 1024, ROWS_PER_POLL = 256 };
#define RECHECK_TIME (200 * WEIR_MILLISECOND)

Reading *reading_new(Request *request, const ReadingKind *kind) {
  Reading *reading = MEM_NEW(Reading);
  reading->kind = kind;
  reading->server = request->server;
  reading->request = reading->held = request;
  reading->accept = mem_string(request_header(request, "Accept"));
  reading->timeout = request->server->options->limits.query_time;
  pthread_mutex_init(&reading->lock, NULL);
  steady_condition_init(&reading->is_taken);
  return reading;
}

static void reading_free(Task *task, void *place) {
  Server *server = place;
  Reading *reading = CONTAINER_OF(task, Reading, task);
  server->jobs--;
  server->counters.readings -= reading->kind->write != NULL;
  mem_free(reading->accept);
  mem_free(reading->subject);
  VEC_FREE(reading->facts);
  history_free(reading->history);
  display_free(&reading->display);
  form_free(&reading->headers);
  VEC_FREE(reading->rows);
  VEC_EACH (column, reading->columns)
    mem_free(*column);
  VEC_FREE(reading->columns);
  buffer_free(&reading->out);
  buffer_free(&reading->handed);
  pthread_cond_destroy(&reading->is_taken);
  pthread_mutex_destroy(&reading->lock);
  mem_free(reading);
}

static void give_back(Task *task, void *place) {
  State *state = place;
  Reading *reading = CONTAINER_OF(task, Reading, task);
  terms_release(engine_dict(state->engine), reading->rows.items, reading->rows.count);
  dict_free(reading->dict);
  if (reading->grants)
    store_free(reading->store);
  grants_free(reading->grants);
  store_free(reading->snapshot);
  provenance_snapshot_free(reading->provenance);
  tasks_add(&state->outbox, task, reading_free);
}

static void take_handed(void *data) {
  Reading *reading = data;
  pthread_mutex_lock(&reading->lock);
  buffer_add(request_output(reading->held), reading->handed.bytes, reading->handed.length);
  reading->handed.length = 0;
  pthread_cond_signal(&reading->is_taken);
  pthread_mutex_unlock(&reading->lock);
}

static void add_headers(const Reading *reading) {
  VEC_EACH (header, reading->headers)
    request_add_header(reading->held, header->name, header->value);
}

static void finish(Task *task, void *place) {
  Server *server = place;
  Reading *reading = CONTAINER_OF(task, Reading, task);
  Request *request = reading->held;
  if (reading->has_begun) {
    take_handed(reading);
    buffer_add(request_output(request), reading->out.bytes, reading->out.length);
    request_end(request, !reading->problem.status);
  } else if (reading->problem.status) {
    request_refuse(request, &reading->problem);
  } else {
    add_headers(reading);
    request_answer(request, HTTP_OK, reading->offer->type, &reading->out);
  }
  request_release(request);
  if (reading->store)
    ticker_submit(server->ticker, task, give_back);
  else
    reading_free(task, server);
}

static void on_announcement(Task *task, void *place) {
  (void)place;
  Reading *reading = CONTAINER_OF(task, Reading, announcement);
  pthread_mutex_lock(&reading->lock);
  reading->is_announced = false;
  pthread_mutex_unlock(&reading->lock);
  if (!reading->has_begun) {
    add_headers(reading);
    request_begin(reading->held, reading->offer->type);
  }
  reading->has_begun = true;
  request_wake(reading->held);
}

static void on_gone(void *data) {
  Reading *reading = data;
  pthread_mutex_lock(&reading->lock);
  reading->is_abandoned = true;
  pthread_cond_signal(&reading->is_taken);
  pthread_mutex_unlock(&reading->lock);
}

static bool should_stop(void *data) {
  const Reading *reading = data;
  return reading->is_abandoned || reading->server->is_cancelled ||
         steady_time() > reading->deadline;
}

/* Time spent waiting for the client is not the query's, but no one wait may be longer. */
static bool hand_over(Reading *reading) {
  WeirTime started = steady_time();
  pthread_mutex_lock(&reading->lock);
  while (reading->handed.length && !reading->is_abandoned && !reading->server->is_cancelled &&
         steady_time() - started < reading->timeout) {
    struct timespec until = timespec_of(steady_time() + RECHECK_TIME);
    pthread_cond_timedwait(&reading->is_taken, &reading->lock, &until);
  }
  bool has_room = !reading->handed.length;
  bool must_announce = has_room && !reading->is_announced;
  if (has_room) {
    Buffer empty = reading->handed;
    reading->handed = reading->out;
    reading->out = empty;
    reading->is_announced = true;
  }
  pthread_mutex_unlock(&reading->lock);
  if (must_announce)
    mailbox_post(&reading->server->mailbox, &reading->announcement, on_announcement);
  reading->deadline += steady_time() - started;
  return has_room;
}

WeirStatus reading_spill(Reading *reading) {
  bool is_full = reading->out.length >= SPILL_BYTES;
  if ((is_full || ++reading->polls % ROWS_PER_POLL == 0) && should_stop(reading))
    return WEIR_STOPPED;
  return !is_full || hand_over(reading) ? WEIR_OK : WEIR_STOPPED;
}

bool reading_check(Reading *reading, WeirStatus status) {
  if (status != WEIR_STOPPED)
    return problem_check(&reading->problem, status);
  if (reading->server->is_cancelled)
    return problem_set(&reading->problem, HTTP_UNAVAILABLE, "the server is stopping");
  return problem_timeout(&reading->problem, reading->timeout);
}

static const Event *read_window(void *reading, const StreamSource *source, size_t *count) {
  return history_window(((Reading *)reading)->history, source, count);
}

EvalOptions reading_eval_options(Reading *reading) {
  return (EvalOptions){.store = reading->store,
                       .dict = reading->dict,
                       .now = wall_time(),
                       .seed = random_word(),
                       .should_stop = should_stop,
                       .memory_limit = reading->server->options->limits.query_bytes,
                       .window = reading->history ? read_window : NULL,
                       .data = reading,
                       .services = federation_client(&reading->federation,
                                                     &reading->server->options->remotes,
                                                     reading->server->options->registry)};
}

bool reading_choose(Reading *reading, const Offer *offers) {
  const Form *query = &reading->request->query;
  const char *format = form_get(query, "format");
  /* Clients of other servers say `output`, some of them with values that mean nothing here. */
  const char *output = format ? NULL : form_get(query, "output");
  reading->offer = output ? media_choose(offers, output, NULL) : NULL;
  if (!reading->offer)
    reading->offer = media_choose(offers, format, reading->accept);
  return reading->offer || media_refuse(offers, &reading->problem);
}

static void write_answer(Task *task, void *place) {
  (void)place;
  Reading *reading = CONTAINER_OF(task, Reading, task);
  if (reading_check(reading, should_stop(reading) ? WEIR_STOPPED : WEIR_OK))
    reading->kind->write(reading);
  mailbox_post(&reading->server->mailbox, task, finish);
}

static void on_gathered(Task *task, void *place) {
  Server *server = place;
  Reading *reading = CONTAINER_OF(task, Reading, task);
  reading->deadline = steady_time() + reading->timeout;
  server_check_disk(server, &reading->problem);
  if (reading->kind->write && !reading->problem.status)
    pool_submit(server->readers, task, write_answer);
  else
    finish(task, server);
}

static void gather(Task *task, void *place) {
  State *state = place;
  Reading *reading = CONTAINER_OF(task, Reading, task);
  if (reading->kind->write) {
    (void)engine_admit(state->engine, NULL); /* for the room: a query runs in a full server too */
    reading->store = reading->snapshot = engine_snapshot(state->engine);
    reading->dict = dict_new_overlay(engine_dict(state->engine));
  }
  reading->grants = engine_grants(state->engine, agent_iri(&reading->request->agent),
                                  reading->store ? reading->store : engine_store(state->engine));
  if (reading->grants && reading->store)
    reading->store = grants_restrict(reading->grants);
  if (reading->kind->gather)
    reading->kind->gather(reading, state);
  if (!reading->store) {
    grants_free(reading->grants);
    reading->grants = NULL;
  }
  tasks_add(&state->outbox, task, on_gathered);
}

static bool read_timeout(Reading *reading) {
  const char *text = form_get(&reading->request->query, "timeout");
  if (!text || !*text)
    return true;
  WeirDuration timeout = 0;
  const char *refusal = duration_parse(text, strlen(text), &timeout);
  if (refusal)
    return problem_set(&reading->problem, HTTP_BAD_REQUEST, "timeout: %s", refusal);
  if (timeout && timeout < reading->timeout)
    reading->timeout = timeout;
  return true;
}

void reading_start(Reading *reading) {
  Server *server = reading->server;
  server->jobs++;
  request_hold(reading->held, &(RequestWatcher){take_handed, on_gone, reading});
  if (reading->kind->write && ++server->counters.readings > READINGS_MAX)
    problem_set(&reading->problem, HTTP_UNAVAILABLE, "%d queries are waiting already",
                READINGS_MAX);
  if (!reading->problem.status && read_timeout(reading))
    ticker_submit(server->ticker, &reading->task, gather);
  else
    finish(&reading->task, server);
}
