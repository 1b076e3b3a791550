/* An output: notifications are spooled on the network thread, and sent in order on its own. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "connect/mqtt.h"
#include "connect/webhook.h"
#include "server/connector.h"
#include "server/log.h"
#include "server/server.h"

#define RESUBSCRIBE_TIME (100 * WEIR_MILLISECOND)
#define IDLE_TIME (5 * WEIR_SECOND)

enum { BOOKMARK_STEP = 64 }; /* bounds what a crash repeats */

/* Only a named query in a database keeps its notifications across a restart. */
static bool can_resume(const Connector *connector) {
  return connector->server->options->database.folder && !strchr(connector->options->name, ':');
}

static void save_bookmark(Connector *connector) {
  if (!connector->has_moved_bookmark)
    return;
  connector->has_moved_bookmark = false;
  char *path = connector_path(connector, "bookmark");
  WeirError error;
  if (record_write(path, &connector->bookmark, sizeof(Bookmark), &error) != WEIR_OK)
    log_notice(LOG_LEVEL_ERROR, "output_lost", &error);
  mem_free(path);
}

static void move_bookmark(Connector *connector, const char *spuid, uint64_t sequence) {
  Bookmark *bookmark = &connector->bookmark;
  if (bookmark->spuid[0] && strcmp(bookmark->spuid, spuid) != 0)
    log_text(LOG_LEVEL_WARNING, "output_not_resumed", "name", connector->options->name);
  bookmark->sequence = sequence;
  (void)snprintf(bookmark->spuid, sizeof bookmark->spuid, "%s", spuid);
  connector->has_moved_bookmark = true;
  if (sequence % BOOKMARK_STEP == 0)
    save_bookmark(connector);
}

/* The first notification is the result as it stands, which is no news after a restart. Nor is the
 * answer to resuming, which repeats the bookmark. */
static void on_send(Outlet *outlet, const Buffer *json, const char *spuid, uint64_t sequence) {
  Connector *connector = CONTAINER_OF(outlet, Connector, outlet);
  WeirError error;
  connector->was_refused = false;
  if (!spuid ||
      (sequence == connector->bookmark.sequence && strcmp(spuid, connector->bookmark.spuid) == 0))
    return;
  if (sequence && spool_add(connector->spool, json, &error) != WEIR_OK)
    log_notice(LOG_LEVEL_ERROR, "output_lost", &error);
  if (can_resume(connector))
    move_bookmark(connector, spuid, sequence);
  connector_wake(connector);
}

static void on_refuse(Outlet *outlet, const Buffer *json, const Problem *problem) {
  (void)json;
  Connector *connector = CONTAINER_OF(outlet, Connector, outlet);
  if (!connector->was_refused)
    log_notice(LOG_LEVEL_WARNING, "output_waiting", &problem->error);
  connector->was_refused = true;
  connector->subscribe_at = steady_time() + RESUBSCRIBE_TIME;
}

static void on_wake(Outlet *outlet) {
  (void)outlet; /* connector_settle_output looks each time */
}

void connector_open_output(Connector *connector) {
  static const OutletKind kind = {on_send, on_refuse, on_wake};
  outlet_open(&connector->outlet, &kind, connector->server);
  if (!can_resume(connector))
    return;
  char *path = connector_path(connector, "bookmark");
  record_read(path, &connector->bookmark, sizeof(Bookmark));
  connector->bookmark.spuid[SPUID_SIZE - 1] = '\0';
  mem_free(path);
}

static void subscribe(Connector *connector) {
  const char *name = connector->options->name;
  const char *slash = strchr(name, '/');
  char *query = mem_text(name, strcspn(name, "/"));
  Wish wish = {.agent = &server_agent, .dataset = &(Form){0}};
  if (strchr(name, ':')) {
    wish.stream = name;
  } else {
    wish.query = query;
    wish.statement = slash ? slash + 1 : NULL;
    wish.spuid = connector->bookmark.spuid[0] ? connector->bookmark.spuid : NULL;
    wish.sequence = connector->bookmark.sequence;
  }
  connector->subscribe_at = WEIR_NEVER;
  outlet_subscribe(&connector->outlet, &wish);
  mem_free(query);
}

void connector_settle_output(Connector *connector) {
  if (connector->subscribe_at <= steady_time() && !connector->server->is_stopping)
    subscribe(connector);
  while (outlet_pull(&connector->outlet))
    continue;
  save_bookmark(connector);
}

/* It is opened for each line, so that the file may be rotated. */
static WeirStatus append(const char *path, const Buffer *line, WeirError *error) {
  int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0666);
  WeirStatus status = descriptor >= 0 && file_add_line(descriptor, line)
                          ? WEIR_OK
                          : error_set(error, WEIR_IO, "cannot write: %s", strerror(errno));
  if (descriptor >= 0)
    (void)close(descriptor);
  return status;
}

typedef struct {
  Connector *connector;
  Webhook *webhook;
  Mqtt *mqtt;
} Sender;

static void hang_up(Sender *sender) {
  mqtt_close(sender->mqtt);
  sender->mqtt = NULL;
}

static WeirStatus deliver(Sender *sender, const Buffer *line, WeirError *error) {
  const char *place = sender->connector->options->place;
  const _Atomic bool *is_cancelled = &sender->connector->server->is_cancelled;
  if (!strstr(place, "://"))
    return append(place, line, error);
  if (!starts_with(place, "mqtt:")) {
    sender->webhook = sender->webhook ? sender->webhook : webhook_new(place, is_cancelled);
    return webhook_post(sender->webhook, line, error);
  }
  sender->mqtt = sender->mqtt ? sender->mqtt : mqtt_open(place, NULL, NULL, NULL, error);
  if (sender->mqtt && mqtt_publish(sender->mqtt, line, is_cancelled, error) == WEIR_OK)
    return WEIR_OK;
  hang_up(sender);
  return WEIR_IO;
}

void run_output(Connector *connector) {
  Sender sender = {.connector = connector};
  Buffer line = {0};
  WeirDuration delay = 0;
  WeirError error;
  while (!connector->server->is_cancelled) {
    if (!spool_first(connector->spool, &line)) {
      if (connector_sleep(connector, IDLE_TIME) && sender.mqtt &&
          !spool_first(connector->spool, &line) && mqtt_turn(sender.mqtt, NULL) != WEIR_OK)
        hang_up(&sender);
      continue;
    }
    WeirStatus status = deliver(&sender, &line, &error);
    if (status == WEIR_BAD_INPUT)
      log_notice(LOG_LEVEL_ERROR, "output_lost", &error);
    if (status != WEIR_IO)
      status = spool_drop(connector->spool, &line, &error);
    connector_trouble(connector, status == WEIR_OK ? NULL : &error);
    if (status == WEIR_OK)
      delay = 0;
    else
      connector_back_off(connector, &delay);
  }
  hang_up(&sender);
  webhook_free(sender.webhook);
  buffer_free(&line);
}
