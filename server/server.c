#include "server/server.h"

#include <signal.h>

#include "base/error.h"
#include "base/hash.h"
#include "connect/remote.h"
#include "server/connector.h"
#include "server/event_stream.h"
#include "server/heap.h"
#include "server/listener.h"
#include "server/log.h"
#include "server/parts.h"
#include "server/recovery.h"
#include "server/registry/registry.h"
#include "server/workers.h"

enum {
  SWEEP_MILLISECONDS = 200,
  SETTLE_ROUNDS_MAX = 8,
  MESSAGES_IN_BUDGET = 4,
  BUDGET_BYTES_MIN = 64 << 20,
  FETCHERS_MAX = 8,
  SENDERS_MAX = 64,
  READERS_MAX = 32
};
#define FAREWELL_TIME (2 * WEIR_SECOND)

uint64_t server_new_scope(Server *server) {
  return hash_mix(++server->scope);
}

bool server_is_full(const Server *server, size_t own) {
  uint64_t budget = MESSAGES_IN_BUDGET * server->options->limits.message_bytes;
  return server->counters.waiting_bytes - own >
         (budget > BUDGET_BYTES_MIN ? budget : BUDGET_BYTES_MIN);
}

/* A stop answers what it has taken, sends subscribers what that caused, and says goodbye. */
static void go_on_stopping(Server *server) {
  if (server->jobs)
    return;
  if (!server->farewell_ends) {
    server->farewell_ends = steady_time() + FAREWELL_TIME;
    sockets_close_all(server->sockets);
    event_streams_close(server);
    uv_async_send(&server->wake);
  } else if (http_is_idle(server->http) && sockets_are_closed(server->sockets)) {
    uv_stop(&server->loop);
  }
}

/* Everything that callbacks have set going is done here, so none of them calls into a library that
 * is in the middle of calling it. */
static void settle(uv_prepare_t *handle) {
  Server *server = handle->data;
  bool any = true;
  for (int round = 0; any && round < SETTLE_ROUNDS_MAX; round++) {
    any = mailbox_run(&server->mailbox, server);
    hub_settle(server->hub);
    connectors_settle(server->connectors);
    any |= sockets_settle(server->sockets);
    any |= http_settle(server->http);
  }
  if (any)
    uv_async_send(&server->wake);
  else if (server->is_stopping)
    go_on_stopping(server);
}

static void sweep(uv_timer_t *timer) {
  Server *server = timer->data;
  http_sweep(server->http);
  hub_sweep(server->hub);
  event_streams_sweep(server);
  registry_sweep(server->registry);
  parts_sweep(server);
  if (steady_time() >= server->next_trim)
    server->next_trim = heap_trim();
  if (server->farewell_ends && steady_time() > server->farewell_ends) {
    http_drop_all(server->http);
    sockets_drop_all(server->sockets);
  }
}

static void read_tokens_again(Server *server) {
  const char *file = server->options->tokens_file;
  WeirError error;
  if (!file)
    return;
  if (tokens_read(&server->tokens, file, &error) != WEIR_OK) {
    log_notice(LOG_LEVEL_ERROR, "tokens_unchanged", &error);
    return;
  }
  hub_check_rights(server->hub);
  log_text(LOG_LEVEL_INFO, "tokens_read", "file", file);
}

static void begin_stopping(Server *server) {
  if (server->is_stopping)
    return;
  log_text(LOG_LEVEL_INFO, "stopping", NULL, NULL);
  server->is_stopping = true;
  server->is_cancelled = true;
  http_stop_listening(server->http);
}

/* Its memory is ahead of its disk, and only a restart makes them agree again. */
static void on_disk_failure(Task *task, void *place) {
  (void)task;
  Server *server = place;
  server->has_lost_disk = true;
  log_notice(LOG_LEVEL_ERROR, "database_failed", journal_failure(server->state->journal));
  begin_stopping(server);
}

bool server_check_disk(const Server *server, Problem *problem) {
  return !server->has_lost_disk ||
         problem_set(problem, HTTP_UNAVAILABLE,
                     "the server is stopping, as it cannot write to its database");
}

static void on_signal(uv_signal_t *handle, int number) {
  Server *server = handle->data;
  if (number == SIGHUP) {
    read_tokens_again(server);
    return;
  }
  uv_signal_stop(handle); /* a second one ends the process */
  begin_stopping(server);
}

static void wake(void *data) {
  uv_async_send(&((Server *)data)->wake);
}

static bool open_port(Server *server, WeirError *error) {
  const ServerOptions *options = server->options;
  server->connections_max = listener_capacity(options->limits.connections, options->key_file);
  Buffer url = {0};
  int listener = listener_open(options, &url, error);
  server->url = url.bytes;
  if (listener < 0)
    return false;
  server->http = http_start(server, listener, error);
  server->sockets = server->http ? sockets_start(server, error) : NULL;
  return server->sockets;
}

Server *server_new(const ServerOptions *options, WeirError *error) {
  Server *server = MEM_NEW(Server);
  if (uv_loop_init(&server->loop) != 0) {
    error_set(error, WEIR_IO, "cannot make an event loop");
    mem_free(server);
    return NULL;
  }
  server->options = options;
  server->scope = random_word();
  server->tokens.anonymous = options->anonymous_rights;
  server->hub = hub_new(server);
  server->parsers = pool_new("weir-parse", uv_available_parallelism(), false);
  server->fetchers = pool_new("weir-fetch", FETCHERS_MAX, false);
  server->readers = pool_new("weir-query", READERS_MAX, true);
  server->senders = pool_new("weir-link", SENDERS_MAX, false);
  link_init(&server->event_streams);
  mailbox_init(&server->mailbox, wake, server);
  uv_async_init(&server->loop, &server->wake, NULL);
  remote_start();
  if ((!options->tokens_file ||
       tokens_read(&server->tokens, options->tokens_file, error) == WEIR_OK) &&
      (server->connectors = connectors_new(server, error)) && open_port(server, error))
    server->state =
        options->database.folder
            ? state_open(options, (JournalOutput){&server->mailbox, on_disk_failure, server->holds},
                         error)
            : state_new(options);
  if (server->state && workers_open(server->state, error) &&
      (server->registry = registry_new(server, error)))
    return server;
  server_free(server);
  return NULL;
}

static WeirStatus stop_ticks(Server *server, WeirError *error) {
  ticker_stop(server->ticker);
  server->ticker = NULL;
  return server->state ? state_close(server->state, error) : WEIR_OK;
}

WeirStatus server_run(Server *server, void (*ready)(const char *url), WeirError *error) {
  static const int signals[COUNT_OF(server->signals)] = {SIGTERM, SIGINT, SIGHUP};
  Journal *journal = server->state->journal;
  if (journal && journal_sync(journal, error) != WEIR_OK)
    return error->status;
  mailbox_run(&server->mailbox, server); /* the notes to resume from, before anyone asks */
  server->tokens.has_policy = server->tokens.is_enforced && server->state->policy.length;
  server->ticker = ticker_start(server->state, &server->mailbox);
  if (!server->ticker)
    return error_set(error, WEIR_IO, "cannot start a thread");
  uv_prepare_init(&server->loop, &server->before_sleep);
  uv_timer_init(&server->loop, &server->sweeper);
  server->before_sleep.data = server->sweeper.data = server;
  uv_prepare_start(&server->before_sleep, settle);
  uv_timer_start(&server->sweeper, sweep, SWEEP_MILLISECONDS, SWEEP_MILLISECONDS);
  for (size_t i = 0; i < COUNT_OF(signals); i++) {
    uv_signal_init(&server->loop, &server->signals[i]);
    server->signals[i].data = server;
    uv_signal_start(&server->signals[i], on_signal, signals[i]);
  }
  Buffer line;
  if (log_begin(&line, LOG_LEVEL_INFO, "listening")) {
    json_add_text(&line, "url", server->url);
    json_add_count(&line, "connections_max", server->connections_max);
    log_end(&line);
  }
  ready(server->url);
  uv_run(&server->loop, UV_RUN_DEFAULT);
  uv_prepare_stop(&server->before_sleep);
  uv_timer_stop(&server->sweeper);
  WeirStatus status = stop_ticks(server, error);
  log_text(LOG_LEVEL_INFO, "stopped", NULL, NULL);
  return status;
}

static void close_handle(uv_handle_t *handle, void *data) {
  (void)data;
  if (!uv_is_closing(handle))
    uv_close(handle, NULL);
}

void server_free(Server *server) {
  if (!server)
    return;
  connectors_stop(server->connectors);
  registry_stop(server->registry);
  pool_free(server->parsers);
  pool_free(server->fetchers);
  pool_free(server->readers);
  pool_free(server->senders);
  stop_ticks(server, NULL);
  if (server->state)
    workers_close(server->state);
  mailbox_run(&server->mailbox, server);
  connectors_free(server->connectors);
  registry_free(server->registry);
  hub_free(server->hub);
  state_free(server->state);
  /* libwebsockets closes its own handles, over one turn of the loop. */
  sockets_stop(server->sockets);
  uv_run(&server->loop, UV_RUN_NOWAIT);
  uv_walk(&server->loop, close_handle, NULL);
  uv_run(&server->loop, UV_RUN_DEFAULT);
  sockets_free(server->sockets);
  http_free(server->http);
  (void)uv_loop_close(&server->loop);
  remote_stop();
  mailbox_destroy(&server->mailbox);
  tokens_free(&server->tokens);
  mem_free(server->url);
  mem_free(server);
}
