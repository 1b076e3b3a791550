#include "server/connector.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"
#include "connect/broker.h"
#include "connect/files.h"
#include "connect/url_label.h"
#include "server/log.h"
#include "server/server.h"
#include "server/submission.h"

#define DELAY_MIN (250 * WEIR_MILLISECOND)
#define DELAY_MAX (30 * WEIR_SECOND)

struct Connectors {
  Connector *all;
  size_t count;
  Hold *holds;
  int folder; /* locked, so that two servers do not share it */
  bool has_started;
};

uint64_t connector_hash(const Connector *connector) {
  const ConnectorOptions *options = connector->options;
  uint64_t hash = hash_bytes(options->place, strlen(options->place), options->kind);
  return hash_bytes(options->name, strlen(options->name), hash);
}

char *connector_path(const Connector *connector, const char *key) {
  Buffer path = {0};
  buffer_printf(&path, "%s/%016" PRIx64, connector->server->options->spool_folder,
                hash_bytes(key, strlen(key), connector_hash(connector)));
  return path.bytes;
}

static bool connector_init(Connector *connector, WeirError *error) {
  steady_condition_init(&connector->changed);
  pthread_mutex_init(&connector->lock, NULL);
  pthread_mutex_init(&connector->saving, NULL);
  connector->label = url_label(connector->options->place);
  return connector->options->kind != CONNECTOR_OUTPUT || connector_open_output(connector, error);
}

static bool lock_folder(Connectors *connectors, const char *folder, WeirError *error) {
  if (mkdir(folder, 0700) == 0 ? file_sync_name(folder) : errno == EEXIST)
    connectors->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (connectors->folder >= 0 && flock(connectors->folder, LOCK_EX | LOCK_NB) == 0)
    return true;
  error_set(error, WEIR_IO, "cannot use the spool folder %s: %s", folder,
            errno == EWOULDBLOCK ? "another server has it" : strerror(errno));
  return false;
}

Connectors *connectors_new(Server *server, WeirError *error) {
  const ServerOptions *options = server->options;
  Connectors *connectors = MEM_NEW(Connectors);
  connectors->all = mem_zalloc(options->connector_count + 1, sizeof(Connector));
  connectors->folder = -1;
  server->holds = (Holds){.items = mem_zalloc(options->connector_count + 1, sizeof(Hold)),
                          .bytes_max = options->limits.query_bytes + HISTORY_BYTES_MAX};
  connectors->holds = server->holds.items;
  brokers_start();
  bool is_open = !options->connector_count || lock_folder(connectors, options->spool_folder, error);
  while (is_open && connectors->count < options->connector_count) {
    Connector *connector = &connectors->all[connectors->count];
    connector->server = server;
    connector->options = &options->connectors[connectors->count++];
    is_open = connector_init(connector, error);
  }
  if (is_open)
    return connectors;
  connectors_stop(connectors);
  connectors_free(connectors);
  return NULL;
}

static void *run(void *data) {
  static void (*const runs[])(Connector *) = {[CONNECTOR_WATCH] = run_file_source,
                                              [CONNECTOR_FOLLOW] = run_file_source,
                                              [CONNECTOR_POLL] = run_poll_source,
                                              [CONNECTOR_BROKER] = run_broker_source,
                                              [CONNECTOR_OUTPUT] = run_output};
  runs[((Connector *)data)->options->kind](data);
  return NULL;
}

void connectors_settle(Connectors *connectors) {
  bool is_subscribing = false;
  for (size_t i = 0; i < connectors->count; i++) {
    if (connectors->all[i].spool) {
      connector_settle_output(&connectors->all[i]);
      is_subscribing |= connectors->all[i].outlet.pending > 0;
    }
  }
  if (connectors->has_started || is_subscribing)
    return;
  connectors->has_started = true;
  for (size_t i = 0; i < connectors->count; i++) {
    Connector *connector = &connectors->all[i];
    connector->has_thread = thread_start(&connector->thread, "weir-connect", run, connector);
    if (!connector->has_thread)
      log_text(LOG_LEVEL_ERROR, "connector_not_started", "connector", connector->label);
  }
}

static void raise_flag(Connector *connector, bool *flag) {
  pthread_mutex_lock(&connector->lock);
  *flag = true;
  pthread_cond_signal(&connector->changed);
  pthread_mutex_unlock(&connector->lock);
}

void connectors_stop(Connectors *connectors) {
  for (size_t i = 0; connectors && i < connectors->count; i++)
    raise_flag(&connectors->all[i], &connectors->all[i].is_closed);
  for (size_t i = 0; connectors && i < connectors->count; i++) {
    Connector *connector = &connectors->all[i];
    if (connector->has_thread)
      pthread_join(connector->thread, NULL);
    if (connector->spool)
      connector_close_output(connector);
  }
}

void connectors_free(Connectors *connectors) {
  if (!connectors)
    return;
  for (size_t i = 0; i < connectors->count; i++) {
    Connector *connector = &connectors->all[i];
    spool_close(connector->spool);
    pthread_cond_destroy(&connector->changed);
    pthread_mutex_destroy(&connector->lock);
    pthread_mutex_destroy(&connector->saving);
    mem_free(connector->label);
  }
  if (connectors->folder >= 0)
    (void)close(connectors->folder);
  brokers_stop();
  mem_free(connectors->holds);
  mem_free(connectors->all);
  mem_free(connectors);
}

void connector_wake(Connector *connector) {
  raise_flag(connector, &connector->is_woken);
}

bool connector_sleep(Connector *connector, WeirDuration duration) {
  struct timespec due = timespec_of(steady_time() + duration);
  pthread_mutex_lock(&connector->lock);
  while (!connector->is_woken && !connector->is_closed &&
         pthread_cond_timedwait(&connector->changed, &connector->lock, &due) == 0)
    ;
  connector->is_woken = false;
  pthread_mutex_unlock(&connector->lock);
  return !connector->server->is_cancelled;
}

WeirDuration connector_next_delay(WeirDuration last) {
  return back_off(last, DELAY_MIN, DELAY_MAX);
}

void connector_trouble(Connector *connector, const WeirError *error) {
  const char *message = error ? error->message : "";
  Buffer line;
  if (strcmp(message, connector->trouble) != 0 && !connector->server->is_cancelled &&
      log_begin(&line, error ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO,
                error ? "connector_failing" : "connector_recovered")) {
    json_add_text(&line, "connector", connector->label);
    if (error)
      json_add_text(&line, "message", message);
    log_end(&line);
  }
  (void)snprintf(connector->trouble, sizeof connector->trouble, "%s", message);
}

static void on_applied(Submission *submission) {
  Connector *connector = submission->data;
  connector->outcome = submission->outcome;
  submission->outcome.json = (Buffer){0};
  raise_flag(connector, &connector->is_answered);
}

static void submit_message(Task *task, void *place) {
  Server *server = place;
  Connector *connector = CONTAINER_OF(task, Connector, task);
  if (server->is_stopping) /* its thread is told when it is stopped */
    return;
  Submission *submission = submission_new(server, COMMAND_EVENTS, &server_agent);
  Command *command = &submission->command;
  Command *message = connector->message;
  command->target = mem_string(connector->options->name);
  command->base = mem_string(server->options->base);
  command->source = message->source;
  command->id = message->id;
  command->syntax = message->syntax;
  command->parameters = message->parameters;
  command->text = message->text;
  *message = (Command){0};
  submission->done = on_applied;
  submission->data = connector;
  submit(submission);
}

static void log_outcome(Connector *connector, const char *source, uint64_t line_shift) {
  Outcome *outcome = &connector->outcome;
  Problem *problem = &outcome->problem;
  bool has_warning = strstr(buffer_string(&outcome->json), "\"warning\":");
  Buffer line;
  if (!log_begin(&line, problem->status || has_warning ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG,
                 problem->status ? "source_input_refused" : "source_input"))
    return;
  json_add_text(&line, "source", source);
  problem->error.line += problem->error.line ? (unsigned)line_shift : 0;
  if (problem->status)
    problem_add_json(&line, problem);
  json_add_members(&line, outcome->json.bytes, outcome->json.length);
  log_end(&line);
}

bool connector_publish(Connector *connector, Command *message, uint64_t line_shift) {
  char *source = mem_string(message->source);
  bool is_answered = false;
  if (!connector->server->is_cancelled) {
    connector->message = message;
    connector->is_answered = false;
    mailbox_post(&connector->server->mailbox, &connector->task, submit_message);
    pthread_mutex_lock(&connector->lock);
    while (!connector->is_answered && !connector->is_closed)
      pthread_cond_wait(&connector->changed, &connector->lock);
    is_answered = connector->is_answered;
    pthread_mutex_unlock(&connector->lock);
  }
  if (is_answered)
    log_outcome(connector, source, line_shift);
  buffer_free(&connector->outcome.json);
  command_free(message);
  mem_free(source);
  return is_answered && connector->outcome.problem.status != HTTP_UNAVAILABLE;
}
