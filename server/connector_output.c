/* An output: notifications are spooled on the network thread, and sent in order on its own.
 *
 * A line is synced before it is sent, and before the bookmark passes it on disk; the hold follows
 * the bookmark on disk. So with a database, a notification is always in the spool or recoverable.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "connect/broker.h"
#include "connect/files.h"
#include "connect/line_file.h"
#include "connect/webhook.h"
#include "server/connector.h"
#include "server/log.h"
#include "server/server.h"

#define RESUBSCRIBE_TIME (100 * WEIR_MILLISECOND)
#define IDLE_TIME (5 * WEIR_SECOND)

enum { FILE_STEP_BYTES = 64 << 10 }; /* lines that share one sync of a file */
enum { LINES_BYTES_KEPT = 256 << 10 };

static bool can_resume(const Connector *connector) {
  return connector->server->options->database.folder;
}

static bool is_at(const Bookmark *bookmark, const char *spuid, uint64_t sequence) {
  return bookmark->sequence == sequence && strcmp(bookmark->spuid, spuid) == 0;
}

/* The place of a spooled line, from its start; all zero if it shows none. */
static Bookmark bookmark_of(const Buffer *line) {
  static const char between[] = "\",\"sequence\":";
  char start[SPOOL_START_BYTES + 1] = "";
  if (line->length)
    memcpy(start, line->bytes, line->length < SPOOL_START_BYTES ? line->length : SPOOL_START_BYTES);
  Bookmark bookmark = {0};
  const char *spuid = strstr(start, SPUID_PREFIX);
  const char *end = spuid ? strstr(spuid, between) : NULL;
  if (end && end - spuid < SPUID_SIZE) {
    memcpy(bookmark.spuid, spuid, (size_t)(end - spuid));
    bookmark.sequence = strtoull(end + strlen(between), NULL, 10);
  }
  return bookmark;
}

/* On either thread. */
static WeirStatus save(Connector *connector, WeirError *error) {
  pthread_mutex_lock(&connector->saving);
  pthread_mutex_lock(&connector->lock);
  Bookmark bookmark = connector->bookmark;
  pthread_mutex_unlock(&connector->lock);
  WeirStatus status = spool_sync(connector->spool, error);
  if (status == WEIR_OK && !is_at(&connector->saved, bookmark.spuid, bookmark.sequence)) {
    char *path = connector_path(connector, "bookmark");
    status = record_commit(path, &bookmark, sizeof bookmark, error);
    mem_free(path);
    if (status == WEIR_OK) {
      connector->saved = bookmark;
      hold_subscription(connector->hold, bookmark.spuid, bookmark.sequence);
    }
  }
  pthread_mutex_unlock(&connector->saving);
  return status;
}

static void save_or_log(Connector *connector) {
  WeirError error;
  if (save(connector, &error) != WEIR_OK)
    log_notice(LOG_LEVEL_ERROR, "output_lost", &error);
}

static void move_bookmark(Connector *connector, const char *spuid, uint64_t sequence) {
  Bookmark *bookmark = &connector->bookmark;
  if (bookmark->spuid[0] && strcmp(bookmark->spuid, spuid) != 0)
    log_text(LOG_LEVEL_WARNING, "output_not_resumed", "name", connector->options->name);
  pthread_mutex_lock(&connector->lock);
  bookmark->sequence = sequence;
  if (!sequence)
    (void)snprintf(bookmark->spuid, sizeof bookmark->spuid, "%s", spuid);
  pthread_mutex_unlock(&connector->lock);
  /* Until a new subscription is on disk, there is nothing to resume from. */
  if (!sequence)
    save_or_log(connector);
}

/* The first notification is the result as it stands, which is no news after a restart. Nor is the
 * answer to resuming, which repeats the bookmark. */
static void on_send(Outlet *outlet, const Buffer *json, const char *spuid, uint64_t sequence) {
  Connector *connector = CONTAINER_OF(outlet, Connector, outlet);
  WeirError error;
  connector->was_refused = false;
  if (!spuid || is_at(&connector->bookmark, spuid, sequence))
    return;
  if (sequence && spool_add(connector->spool, json, &error) != WEIR_OK)
    log_notice(LOG_LEVEL_ERROR, "output_lost", &error);
  if (can_resume(connector))
    move_bookmark(connector, spuid, sequence);
}

static void on_refuse(Outlet *outlet, const Buffer *json, const Problem *problem) {
  (void)json;
  Connector *connector = CONTAINER_OF(outlet, Connector, outlet);
  if (!connector->was_refused)
    log_notice(LOG_LEVEL_WARNING, "output_waiting", &problem->error);
  /* The query of a subscription that has just ended may run on, and report meanwhile. */
  connector->subscribe_at = steady_time() + (connector->was_refused ? RESUBSCRIBE_TIME : 0);
  connector->was_refused = true;
}

static void on_wake(Outlet *outlet) {
  (void)outlet; /* connector_settle_output looks each time */
}

/* The spool may have got further than the bookmark on disk. */
static void find_bookmark(Connector *connector, const Buffer *last_line) {
  Holds *holds = &connector->server->holds;
  Bookmark *saved = &connector->saved;
  char *path = connector_path(connector, "bookmark");
  record_read(path, saved, sizeof *saved);
  mem_free(path);
  saved->spuid[SPUID_SIZE - 1] = '\0';
  Bookmark last = bookmark_of(last_line);
  bool is_further = strcmp(last.spuid, saved->spuid) == 0 && last.sequence > saved->sequence;
  connector->bookmark = is_further ? last : *saved;
  connector->hold = &holds->items[holds->count++];
  hold_subscription(connector->hold, saved->spuid, saved->sequence);
}

bool connector_open_output(Connector *connector, WeirError *error) {
  static const OutletKind kind = {on_send, on_refuse, on_wake};
  Buffer last_line = {0};
  char *path = connector_path(connector, "");
  connector->spool = spool_open(path, &last_line, error);
  mem_free(path);
  outlet_open(&connector->outlet, &kind, connector->server);
  if (can_resume(connector))
    find_bookmark(connector, &last_line);
  buffer_free(&last_line);
  return connector->spool;
}

void connector_close_output(Connector *connector) {
  outlet_close(&connector->outlet);
  save_or_log(connector);
}

static void subscribe(Connector *connector) {
  const char *name = connector->options->name;
  const char *slash = strchr(name, '/');
  char *query = mem_text(name, strcspn(name, "/"));
  Wish wish = {.agent = &server_agent,
               .dataset = &(Form){0},
               .spuid = connector->bookmark.spuid[0] ? connector->bookmark.spuid : NULL,
               .sequence = connector->bookmark.sequence,
               .skips_result = true};
  if (strchr(name, ':')) {
    wish.stream = name;
  } else {
    wish.query = query;
    wish.statement = slash ? slash + 1 : NULL;
  }
  connector->registrations = connector->server->counters.registrations;
  connector->subscribe_at = WEIR_NEVER;
  outlet_subscribe(&connector->outlet, &wish);
  mem_free(query);
}

static void spool_news(Connector *connector) {
  if (!outlet_pull(&connector->outlet))
    return;
  while (outlet_pull(&connector->outlet))
    continue;
  connector_wake(connector);
}

/* It tries again before a registration is answered, so it misses nothing that its client sends. */
void connector_settle_output(Connector *connector) {
  const Server *server = connector->server;
  spool_news(connector);
  if (connector->subscribe_at == WEIR_NEVER || server->is_stopping ||
      (connector->subscribe_at > steady_time() &&
       connector->registrations == server->counters.registrations))
    return;
  subscribe(connector);
  spool_news(connector);
}

typedef struct {
  Connector *connector;
  bool is_file;
  Webhook *webhook;
  Broker *broker;
  Buffer lines;
  WeirTime idle_since;
} Sender;

static void hang_up(Sender *sender) {
  broker_close(sender->broker);
  sender->broker = NULL;
}

static WeirStatus publish(Sender *sender, WeirError *error) {
  const Connector *connector = sender->connector;
  BrokerOptions options = {.url = connector->options->place,
                           .tls = connector->options->tls,
                           .is_cancelled = &connector->server->is_cancelled};
  sender->broker = sender->broker ? sender->broker : broker_open(&options, error);
  Bookmark place = bookmark_of(&sender->lines);
  Buffer id = {0};
  buffer_printf(&id, "%s/%" PRIu64, place.spuid, place.sequence);
  WeirStatus status =
      sender->broker ? broker_publish(sender->broker, &sender->lines, id.bytes, error) : WEIR_IO;
  buffer_free(&id);
  if (status == WEIR_IO)
    hang_up(sender);
  return status;
}

static WeirStatus deliver(Sender *sender, WeirError *error) {
  const ConnectorOptions *options = sender->connector->options;
  const _Atomic bool *is_cancelled = &sender->connector->server->is_cancelled;
  if (sender->is_file)
    return line_file_append(options->place, &sender->lines, is_cancelled, error);
  if (broker_protocol(options->place))
    return publish(sender, error);
  if (!sender->webhook)
    sender->webhook = webhook_new(options->place, &options->tls, is_cancelled);
  return webhook_post(sender->webhook, &sender->lines, error);
}

/* A broker drops a client that it does not hear from. */
static void idle(Sender *sender) {
  if (sender->lines.capacity > LINES_BYTES_KEPT)
    buffer_free(&sender->lines);
  if (sender->broker && steady_time() - sender->idle_since >= IDLE_TIME) {
    sender->idle_since = steady_time();
    if (broker_turn(sender->broker, NULL) != WEIR_OK)
      hang_up(sender);
  }
  connector_sleep(sender->connector, IDLE_TIME);
}

/* Sends the first of the spool, or waits for something to send. */
static WeirStatus take_turn(Sender *sender, WeirError *error) {
  Spool *spool = sender->connector->spool;
  size_t bytes = sender->is_file ? FILE_STEP_BYTES : 0;
  if (!spool_first(spool, bytes, &sender->lines)) {
    idle(sender);
    return WEIR_OK;
  }
  sender->idle_since = steady_time();
  WeirStatus status = deliver(sender, error);
  if (status == WEIR_BAD_INPUT)
    log_notice(LOG_LEVEL_ERROR, "output_lost", error);
  return status == WEIR_IO ? status : spool_drop(spool, &sender->lines, error);
}

void run_output(Connector *connector) {
  Sender sender = {.connector = connector, .is_file = !strstr(connector->options->place, "://")};
  WeirDuration delay = 0;
  WeirTime retry_at = 0;
  while (!connector->server->is_cancelled) {
    WeirError error;
    WeirStatus status = save(connector, &error);
    if (steady_time() < retry_at) {
      connector_sleep(connector, retry_at - steady_time());
      continue;
    }
    /* Sending may be what frees a full disk. */
    WeirError sending;
    if (take_turn(&sender, &sending) != WEIR_OK) {
      status = sending.status;
      error = sending;
      delay = connector_next_delay(delay);
      retry_at = steady_time() + delay;
    } else {
      delay = 0;
    }
    connector_trouble(connector, status == WEIR_OK ? NULL : &error);
  }
  hang_up(&sender);
  webhook_free(sender.webhook);
  buffer_free(&sender.lines);
}
