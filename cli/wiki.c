/* weir wiki: a Semantic MediaWiki's data, printed, or kept in a graph of a server. */
#include "connect/wiki.h"

#include <limits.h>
#include <poll.h>

#include "cli/client.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/setup.h"
#include "cli/stop.h"
#include "server/text.h"

/* A change of a template reaches pages with no trace in the recent changes. */
enum { POLLS_PER_REFRESH = 60 };

typedef struct {
  Client client;
  WikiSource source;
  Strings operands, asks, pages;
  const char *graph;
  WeirDuration interval;
} Settings;

static const char *take_iri(void *field, const char *value) {
  const char *refusal = iri_argument_refusal(value);
  return refusal ? refusal : option_text(field, value);
}

static const Option options[] = {
    {"--ask", "QUERY", "read the pages and printouts of a query; repeatable", option_list,
     offsetof(Settings, asks), 0},
    {"--export", NULL, "read all that the wiki knows of the pages that --ask finds", option_flag,
     offsetof(Settings, source.exports), 0},
    {"--page", "TITLE", "read all that it knows of this page; repeatable", option_list,
     offsetof(Settings, pages), 0},
    {"--namespace", "IRI", "the start of pages' IRIs (the wiki's Special:URIResolver/)", take_iri,
     offsetof(Settings, source.resolver), 0},
    {"--graph", "IRI", "replace this graph of the server, and print nothing", take_iri,
     offsetof(Settings, graph), 0},
    {"--follow", "DURATION", NULL, option_duration, offsetof(Settings, interval), 0},
    {"--every", "DURATION", "with --graph, stay and look for changes this often", option_duration,
     offsetof(Settings, interval), 0},
    {0}};

static bool read_wiki(const Settings *settings, Buffer *out) {
  WeirError error;
  bool is_read = wiki_read(&settings->source, out, &error) == WEIR_OK;
  if (!is_read)
    print_error(&error);
  return is_read;
}

static int print_triples(const Settings *settings) {
  Output out = output_standard();
  bool is_read = read_wiki(settings, &out.text);
  if (!is_read)
    out.text.length = 0;
  return output_close(&out, is_read ? STATUS_OK : STATUS_FAILED);
}

/* One update is one tick, so standing queries see only what differs. */
static bool replace_graph(Settings *settings) {
  Buffer update = {0};
  buffer_printf(&update, "DROP SILENT GRAPH <%s> ;\nINSERT DATA { GRAPH <%s> {\n", settings->graph,
                settings->graph);
  bool is_done = read_wiki(settings, &update);
  buffer_add_string(&update, "} }\n");
  Call call = {.path = "/update",
               .parameters = &(Form){0},
               .type = "application/sparql-update",
               .body = &update};
  while (is_done && !client_call(&settings->client, &call))
    is_done = client_retry(&settings->client);
  buffer_free(&update);
  return is_done;
}

static bool pause_for(WeirDuration duration) {
  WeirDuration milliseconds = duration / WEIR_MILLISECOND;
  (void)poll(&(struct pollfd){.fd = stop_descriptor(), .events = POLLIN}, 1,
             milliseconds < INT_MAX ? (int)milliseconds : INT_MAX);
  return !stop_is_requested();
}

/* A failure at the start is likely a mistake, and a later one an outage. The wiki stores a page's
 * data a moment after it lists the edit, so each change is read twice. */
static int follow(Settings *settings) {
  stop_on_signals();
  int64_t seen = -1;
  unsigned polls_left = 0;
  do {
    int64_t change = 0;
    WeirError error;
    bool is_well = wiki_latest_change(&settings->source, &change, &error) == WEIR_OK;
    if (!is_well) {
      print_error(&error);
    } else if (change == seen && polls_left) {
      polls_left--;
    } else if (replace_graph(settings)) {
      polls_left = change == seen ? POLLS_PER_REFRESH : 0;
      seen = change;
    }
    if (seen < 0)
      return STATUS_FAILED;
  } while (pause_for(settings->interval));
  return STATUS_OK;
}

static const char *refusal_of(const Settings *settings) {
  const char *url = settings->operands.count == 1 ? settings->operands.items[0] : "";
  if (!starts_with(url, "http://") && !starts_with(url, "https://"))
    return "give one wiki, by the URL of its api.php";
  if (!settings->asks.count && !settings->pages.count)
    return "say what to read, with --ask QUERY or --page TITLE";
  if (settings->interval >= 0 && !settings->graph)
    return "--every needs --graph IRI, the graph of the server to keep up to date";
  return settings->interval == 0 ? "--every needs a duration, such as 10s" : NULL;
}

static int import(Settings *settings) {
  if (refusal_of(settings)) {
    complain("%s", refusal_of(settings));
    return STATUS_REFUSED;
  }
  settings->source.url = settings->operands.items[0];
  VEC_EACH (ask, settings->asks)
    VEC_PUSH(settings->source.asks, *ask);
  VEC_EACH (page, settings->pages)
    VEC_PUSH(settings->source.pages, *page);
  if (!client_start(&settings->client))
    return STATUS_REFUSED;
  if (!settings->graph)
    return print_triples(settings);
  if (settings->interval > 0)
    return follow(settings);
  return replace_graph(settings) ? STATUS_OK : STATUS_FAILED;
}

int command_wiki(int argc, char **argv) {
  Settings settings = {.client = client_defaults(), .interval = -1};
  CommandLine line = {
      .usage = "[OPTION]... URL",
      .about = "Prints the data of a Semantic MediaWiki as N-Triples, or keeps it in a graph\n"
               "of a server. URL is that of the wiki's api.php.\n",
      .examples =
          "  weir wiki https://wiki.example.org/w/api.php --ask '[[Category:Pond]]|?Depth'\n"
          "  weir wiki URL --ask '[[Category:Pond]]' --export --graph urn:wiki --every 10s\n",
      .groups = OPTION_GROUPS({options, &settings}, {client_options, &settings.client}),
      .take_operand = option_list,
      .operands = &settings.operands};
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status))
    status = import(&settings);
  client_free(&settings.client);
  VEC_FREE(settings.source.asks);
  VEC_FREE(settings.source.pages);
  VEC_FREE(settings.operands);
  VEC_FREE(settings.asks);
  VEC_FREE(settings.pages);
  return status;
}
