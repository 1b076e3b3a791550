/* weir serve: reads the options, sets the engine up, and runs the server. */

#include "base/limit.h"
#include "cli/announce_options.h"
#include "cli/cluster_options.h"
#include "cli/commands.h"
#include "cli/config_file.h"
#include "cli/connector_options.h"
#include "cli/database_options.h"
#include "cli/limit_options.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/planning.h"
#include "cli/remotes.h"
#include "cli/statement_file.h"
#include "cli/stored.h"
#include "server/guard.h"
#include "server/log.h"
#include "server/policy.h"
#include "server/server.h"
#include "server/startup.h"

/* A server's queries share it with others, so each has less than a command would. */
enum { SERVED_QUERY_BYTES = 1 << 30 };

typedef struct {
  ServerOptions server;
  Setup setup;
  Timing timing;
  ConnectorSettings connectors;
  Strings origins, hosts;
  Remotes remotes;
  AnnounceSettings announce;
  const char *config, *policy;
  bool has_anonymous;
  Catalogue *catalogue; /* may be NULL */
} Settings;

static const char *take_port(void *port, const char *value) {
  return option_uint64(port, value) || *(uint64_t *)port > UINT16_MAX
             ? "expected a number from 0 to 65535"
             : NULL;
}

/* The options that stand for --limit with one name. */
#define LIMIT_TAKER(function, name)                                                                \
  static const char *function(void *unused, const char *value) {                                   \
    (void)unused;                                                                                  \
    return limit_take(name, value);                                                                \
  }

LIMIT_TAKER(take_message_size, "message-size")
LIMIT_TAKER(take_connections, "connections")
LIMIT_TAKER(take_subscriptions, "subscriptions")
LIMIT_TAKER(take_backlog_size, "backlog-size")
LIMIT_TAKER(take_query_memory, "query-memory")
LIMIT_TAKER(take_query_work, "query-work")

static const char *take_anonymous(void *field, const char *value) {
  Settings *settings = field;
  settings->has_anonymous = true;
  return rights_parse(value, &settings->server.anonymous_rights);
}

static const char *take_origin(void *origins, const char *value) {
  const char *path = value + origin_length(value);
  if (strcmp(value, "*") != 0 && (path == value || (*path && strcmp(path, "/") != 0)))
    return "expected an origin, such as https://wiki.example.org, or *";
  return option_list(origins, value);
}

static const char *take_log_level(void *field, const char *value) {
  (void)field;
  int level = option_choice(value, log_level_names);
  if (level < 0)
    return "expected error, warning, info or debug";
  log_set_level((LogLevel)level);
  return NULL;
}

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {"--port", "N", "listen on this port; 0 picks a free one (8000)", take_port, AT(server.port),
     'p'},
    {"--bind", "ADDRESS", "listen on this address (127.0.0.1)", option_text, AT(server.bind), 0},
    {"--config", "FILE", "read options from a JSON object", option_text, AT(config), 0},
    {"--base", "IRI", "resolve relative IRIs against it, and serve those under it", option_iri,
     AT(setup.base), 0},
    {"--catalogue", "FILE", "the attributes of sources, for AQL and PASN-QL", option_text,
     AT(setup.catalogue_path), 0},
    {"--live", NULL, "put streams on the live clock, however old their events", option_flag,
     AT(timing.clock.live), 0},
    {"--tokens", "FILE", "require the tokens that 'weir token' put in the file", option_text,
     AT(server.tokens_file), 0},
    {"--anonymous", "RIGHTS", "with --tokens: what needs no token, as read", take_anonymous, 0, 0},
    {"--policy", "FILE", "with --tokens: allow agents only what this policy grants", option_text,
     AT(policy), 0},
    {"--insecure", NULL, "bind beyond loopback with no tokens", option_flag, AT(server.allow_open),
     0},
    {"--tls-cert", "FILE", "speak TLS, with this certificate chain (PEM)", option_text,
     AT(server.certificate_file), 0},
    {"--tls-key", "FILE", "and this key (PEM)", option_text, AT(server.key_file), 0},
    {"--allow-origin", "ORIGIN", "let that site's pages use the server", take_origin, AT(origins),
     0},
    {"--allow-host", "NAME", "answer to this name, beside localhost and addresses", option_list,
     AT(hosts), 0},
    {"--max-message", "SIZE", "of a body or a WebSocket message (64M)", take_message_size, 0, 0},
    {"--max-connections", "N", "open at once (10000)", take_connections, 0, 0},
    {"--max-subscriptions", "N", "open at once (50000)", take_subscriptions, 0, 0},
    {"--max-backlog", "SIZE", "that a subscriber may leave unread (64M)", take_backlog_size, 0, 0},
    {"--query-memory", "SIZE", "that one query may hold (1G)", take_query_memory, 0, 0},
    {"--query-work", "N", "rows that one change may cost an operator (20000000)", take_query_work,
     0, 0},
    {"--query-timeout", "DURATION", "of a one-shot query or an update (60s)", option_time_limit,
     AT(server.limits.query_time), 0},
    {"--linger", "DURATION", "that a subscription waits for its client to return (30s)",
     option_duration, AT(server.limits.linger), 0},
    {"--log", "LEVEL", "error, warning, info, or debug for every request (info)", take_log_level, 0,
     0},
    {0}};

static NameList list_of(const Strings *strings) {
  return (NameList){strings->items, strings->count};
}

static bool complete(Settings *settings) {
  ServerOptions *server = &settings->server;
  settings->setup.is_served = true;
  server->base = settings->setup.base;
  server->limits.message_bytes = limit_of(LIMIT_MESSAGE_SIZE);
  server->limits.connections = limit_of(LIMIT_CONNECTIONS);
  server->limits.subscriptions = limit_of(LIMIT_SUBSCRIPTIONS);
  server->limits.backlog_bytes = limit_of(LIMIT_BACKLOG_SIZE);
  server->limits.query_bytes = limit_of(LIMIT_QUERY_MEMORY);
  server->limits.query_work = limit_of(LIMIT_QUERY_WORK);
  server->allowed_origins = list_of(&settings->origins);
  server->allowed_hosts = list_of(&settings->hosts);
  const char *catalogue = settings->setup.catalogue_path;
  if (!remotes_complete(&settings->remotes) ||
      (catalogue && !catalogue_open(catalogue, &settings->catalogue)))
    return false;
  server->catalogue = settings->setup.declared = catalogue_lookup(settings->catalogue);
  server->remotes = settings->remotes.options;
  server->registry = settings->remotes.registry;
  server->engine = settings->setup.engine;
  server->clock = settings->timing.clock;
  server->reader = settings->timing.reader;
  server->tables = settings->timing.tables;
  if (!server->certificate_file != !server->key_file)
    complain("--tls-cert and --tls-key go together");
  else if (settings->policy && !server->tokens_file)
    complain("--policy needs --tokens; without them, everyone may do everything");
  else if (settings->has_anonymous && !server->tokens_file)
    complain("--anonymous needs --tokens; without them, everyone may do everything");
  else
    return database_options_check(&server->database) &&
           cluster_options_complete(&server->cluster) &&
           announce_settings_apply(&settings->announce, settings->remotes.registry_url, server) &&
           connector_settings_apply(&settings->connectors, server);
  return false;
}

static void announce(const char *url) {
  Output out = output_standard();
  buffer_printf(&out.text, "listening on %s\n", url);
  (void)output_flush(&out);
  buffer_free(&out.text);
}

static bool take_policy(Server *server, const WeirSource *policy, WeirError *error) {
  if (!server->options->tokens_file && engine_policy(server->state->engine))
    caution("the database's policy restricts no client, as there is no --tokens");
  return !policy || state_load_policy(server->state, policy, error) == WEIR_OK;
}

static int serve(const Settings *settings) {
  Sources sources = {0};
  Sources written = {0};
  WeirError error = {0};
  WeirSource policy = {0};
  Server *server = NULL;
  bool is_ready = setup_read_written(&settings->setup, &sources, &written) &&
                  (!settings->policy || statement_file_read(settings->policy, &policy)) &&
                  (server = server_new(&settings->server, &error)) &&
                  take_policy(server, settings->policy ? &policy : NULL, &error) &&
                  stored_load_data(server->state, &settings->setup, &sources) &&
                  stored_register(server->state, &settings->setup, &sources, &written,
                                  &server->is_cancelled, &error) == WEIR_OK;
  bool has_served = is_ready && server_run(server, announce, &error) == WEIR_OK;
  if (error.status != WEIR_OK)
    print_error(&error);
  server_free(server);
  sources_free(&sources);
  sources_free(&written);
  statement_file_free(&policy);
  return has_served ? STATUS_OK : is_ready ? STATUS_FAILED : STATUS_REFUSED;
}

int command_serve(int argc, char **argv) {
  Settings settings = {
      .server = {.bind = "127.0.0.1",
                 .port = 8000,
                 .limits = {.query_time = 60 * WEIR_SECOND, .linger = 30 * WEIR_SECOND}},
      .remotes = remotes_defaults(),
      .setup = setup_defaults(),
      .timing = timing_defaults()};
  CommandLine line = {
      .usage = "[OPTION]...",
      .about = "Serves streams, standing queries and the store over HTTP and WebSocket,\n"
               "on one port, until SIGTERM or SIGINT.\n",
      .examples = "  weir serve --data sensors.ttl --rules alerts.ru\n"
                  "  weir serve --bind 0.0.0.0 --tokens tokens --allow-host weir.example.org\n",
      .groups = OPTION_GROUPS(
          {options, &settings}, {remote_options, &settings.remotes},
          {announce_options, &settings.announce}, {database_options, &settings.server.database},
          {cluster_options, &settings.server.cluster}, {setup_options, &settings.setup},
          {connector_options, &settings.connectors}, {event_time_options, &settings.timing},
          {table_options, &settings.timing.tables}, {clock_options, &settings.timing})};
  if (limit_of(LIMIT_QUERY_MEMORY) > SERVED_QUERY_BYTES)
    limit_set(LIMIT_QUERY_MEMORY, SERVED_QUERY_BYTES);
  int status = STATUS_REFUSED;
  Arguments arguments = {0};
  if (config_expand(argc, argv, &arguments) &&
      options_parse(&line, (int)arguments.count, arguments.items, &status) && complete(&settings))
    status = serve(&settings);
  arguments_free(&arguments);
  setup_free(&settings.setup);
  catalogue_free(settings.catalogue);
  database_options_free(&settings.server.database);
  timing_free(&settings.timing);
  connector_settings_free(&settings.connectors);
  VEC_FREE(settings.origins);
  VEC_FREE(settings.hosts);
  announce_settings_free(&settings.announce);
  remotes_free(&settings.remotes);
  return status;
}
