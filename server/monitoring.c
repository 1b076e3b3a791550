/* /health and /metrics. */
#include <inttypes.h>

#include "connect/follow/follower.h"
#include "engine/service.h"
#include "server/journal.h"
#include "server/programs.h"
#include "server/reading.h"
#include "server/routes.h"
#include "server/server.h"

/* A server that is stopping refuses this like any other request, with 503. */
void handle_health(Request *request) {
  Buffer body = {0};
  buffer_add_string(&body, "{\"status\":\"ok\"}\n");
  request_answer(request, HTTP_OK, "application/json", &body);
}

static void add_family(Buffer *out, const char *name, const char *help) {
  size_t length = strlen(name);
  bool is_counter = length > 6 && strcmp(name + length - 6, "_total") == 0;
  buffer_printf(out, "# HELP weir_%s %s\n# TYPE weir_%s %s\n", name, help, name,
                is_counter ? "counter" : "gauge");
}

static void add_metric(Buffer *out, const char *name, uint64_t value, const char *help) {
  add_family(out, name, help);
  buffer_printf(out, "weir_%s %" PRIu64 "\n", name, value);
}

/* `labels` holds names and values in turn, and ends with NULL. */
static void add_sample(Buffer *out, const char *name, const char *const *labels, uint64_t value) {
  buffer_printf(out, "weir_%s{", name);
  for (; labels[0]; labels += 2) {
    buffer_printf(out, "%s=\"", labels[0]);
    for (const char *at = labels[1]; *at; at++) {
      if (strchr("\\\"\n", *at))
        buffer_add_char(out, '\\');
      buffer_add_char(out, *at == '\n' ? 'n' : *at);
    }
    buffer_add_string(out, labels[2] ? "\"," : "\"");
  }
  buffer_printf(out, "} %" PRIu64 "\n", value);
}

/* A counter that lies in an info struct. */
typedef struct {
  const char *name;
  size_t offset;
  const char *help;
} Family;

static uint64_t value_in(const void *info, const Family *family) {
  uint64_t value = 0;
  memcpy(&value, (const char *)info + family->offset, sizeof value);
  return value;
}

static void add_stream_metrics(Buffer *out, const State *state) {
  static const Family families[] = {
      {"stream_events_total", offsetof(WeirStreamInfo, events), "Events of each stream."},
      {"stream_late_events_total", offsetof(WeirStreamInfo, late), "Those that were late."}};
  for (const Family *family = families; family < families + COUNT_OF(families); family++) {
    add_family(out, family->name, family->help);
    for (size_t i = 0; i < weir_engine_stream_count(state->engine); i++) {
      WeirStreamInfo info;
      weir_stream_info(weir_engine_stream_at(state->engine, i), &info);
      add_sample(out, family->name, (const char *[]){"stream", info.iri, NULL},
                 value_in(&info, family));
    }
  }
}

static void add_statement_metrics(Buffer *out, const State *state) {
  static const Family families[] = {
      {"statement_reports_total", offsetof(WeirStatementInfo, reports),
       "Reports of each named statement."},
      {"statement_added_rows_total", offsetof(WeirStatementInfo, added), "Rows reported as added."},
      {"statement_removed_rows_total", offsetof(WeirStatementInfo, removed),
       "Rows reported as removed."},
      {"statement_firings_total", offsetof(WeirStatementInfo, firings), "Matches that fired."}};
  for (const Family *family = families; family < families + COUNT_OF(families); family++) {
    add_family(out, family->name, family->help);
    LINK_EACH (link, &state->sets) {
      const Program *set = CONTAINER_OF(link, Program, link);
      for (size_t i = 0; i < program_statement_count(set); i++) {
        WeirStatementInfo info;
        weir_statement_info(weir_program_statement(set->running, i), &info);
        add_sample(out, family->name,
                   (const char *[]){"set", set->name, "statement", info.name, NULL},
                   value_in(&info, family));
      }
    }
  }
}

typedef struct {
  Buffer *out;
  const Family *family;
} Sampling;

static void add_endpoint_sample(void *data, const EndpointStats *stats) {
  const Sampling *sampling = data;
  add_sample(sampling->out, sampling->family->name,
             (const char *[]){"endpoint", stats->endpoint, NULL},
             value_in(stats, sampling->family));
}

static void add_endpoint_metrics(Buffer *out, Follower *follower) {
  static const Family families[] = {
      {"remote_requests_total", offsetof(EndpointStats, requests),
       "Requests and subscriptions of standing SERVICE blocks."},
      {"remote_answers_total", offsetof(EndpointStats, answers), "Replies and notifications."},
      {"remote_failures_total", offsetof(EndpointStats, failures), "Tries that failed."},
      {"remote_blocks", offsetof(EndpointStats, followed), "SERVICE blocks that follow it."},
      {"remote_failing_blocks", offsetof(EndpointStats, failing), "Those whose last try failed."}};
  for (const Family *family = families; family < families + COUNT_OF(families); family++) {
    add_family(out, family->name, family->help);
    follower_each_endpoint(follower, add_endpoint_sample, &(Sampling){out, family});
  }
}

static void add_journal_metrics(Buffer *out, Journal *journal) {
  JournalStats stats = journal_stats(journal);
  add_metric(out, "commits_total", stats.commits, "Batches of the log that were synced.");
  add_metric(out, "checkpoints_total", stats.checkpoints, "Checkpoints written.");
  add_metric(out, "checkpoint_running", stats.is_saving, "Whether one is being written.");
  add_metric(out, "checkpoint_bytes", stats.checkpoint_bytes, "Size of the latest.");
  add_metric(out, "log_bytes", stats.log_bytes, "Size of the log after it.");
}

static bool gather_metrics(Reading *reading, State *state) {
  Buffer *out = &reading->out;
  WeirStats stats;
  weir_engine_stats(state->engine, &stats);
  add_metric(out, "commands_total", state->commands, "Inputs applied, of every kind.");
  add_metric(out, "events_total", stats.events, "Events taken in.");
  add_metric(out, "event_triples_total", stats.triples, "Triples of those events.");
  add_metric(out, "emitted_events_total", stats.emitted, "Events that rules emitted.");
  add_metric(out, "late_events_total", stats.late, "Events older than their clock.");
  add_metric(out, "ticks_total", stats.ticks, "Ticks run.");
  add_metric(out, "firings_total", stats.firings, "Matches that fired a rule.");
  add_metric(out, "rolled_back_total", stats.rolled_back, "Inputs that were rolled back.");
  add_metric(out, "reports_total", stats.reports, "Reports of all queries.");
  add_metric(out, "store_quads", stats.quads, "Quads in the store.");
  add_metric(out, "terms", stats.terms, "Terms in the dictionary.");
  add_metric(out, "network_nodes", stats.nodes, "Nodes of the network.");
  add_metric(out, "window_rows", stats.window_rows, "Rows held in windows.");
  add_metric(out, "unnamed_queries", state->unnamed_count, "Queries that subscriptions run.");
  if (state->journal)
    add_journal_metrics(out, state->journal);
  add_stream_metrics(out, state);
  add_statement_metrics(out, state);
  add_endpoint_metrics(out, state->follower);
  ServiceCounts services = engine_count_services(state->engine);
  add_metric(out, "remote_keys", services.keys, "Endpoints and lookups whose answers are held.");
  add_metric(out, "remote_waiting_events", services.waiting, "Events that wait for a SERVICE.");
  return true;
}

void handle_metrics(Request *request) {
  static const ReadingKind kind = {gather_metrics, NULL};
  static const Offer prometheus = {"text/plain; version=0.0.4", "", 0};
  const Counters *counters = &request->server->counters;
  Reading *reading = reading_new(request, &kind);
  reading->offer = &prometheus;
  Buffer *out = &reading->out;
  size_t resident = 0;
  (void)uv_resident_set_memory(&resident);
  add_metric(out, "resident_bytes", resident, "Memory of the process.");
  add_metric(out, "connections", counters->connections, "Open connections.");
  add_metric(out, "websockets", counters->sockets, "Those that are WebSockets.");
  add_metric(out, "subscriptions", counters->subscriptions, "Open subscriptions.");
  add_metric(out, "notifications_total", counters->notifications, "Notifications sent.");
  add_metric(out, "dropped_subscriptions_total", counters->dropped, "Dropped for being slow.");
  add_metric(out, "notification_bytes", counters->note_bytes, "Kept to be sent or resumed from.");
  add_metric(out, "waiting_input_bytes", counters->waiting_bytes, "Input not yet answered.");
  add_metric(out, "one_shot_queries", counters->readings, "Running or waiting on a snapshot.");
  add_family(out, "http_responses_total", "Responses, by the class of their status.");
  for (int digit = '1'; digit <= '5'; digit++)
    add_sample(out, "http_responses_total",
               (const char *[]){"class", (char[]){(char)digit, 'x', 'x', '\0'}, NULL},
               counters->responses[digit - '0']);
  reading_start(reading);
}
