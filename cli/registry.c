/* weir registry: lists and finds a registry's entries, and makes tokens for private ones. */
#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/remotes.h"
#include "cli/stop.h"
#include "connect/registry/call.h"
#include "server/tokens.h"

typedef struct {
  Remotes remotes;
  Shape terms;
  const char *readers_file;
  bool is_json, follows;
  Strings operands;
} Settings;

static const char *take_term(Shape *terms, ShapeKind kind, const char *value) {
  char *iri = iri_argument(value, strlen(value));
  bool is_iri = !shape_iri_refusal(iri);
  shape_add(terms, kind, iri);
  mem_free(iri);
  return is_iri ? NULL : "expected an absolute IRI";
}

static const char *take_class(void *terms, const char *value) {
  return take_term(terms, SHAPE_CLASS, value);
}

static const char *take_property(void *terms, const char *value) {
  return take_term(terms, SHAPE_PROPERTY, value);
}

static const char *take_stream(void *terms, const char *value) {
  return take_term(terms, SHAPE_STREAM, value);
}

static const char *take_format(void *is_json, const char *value) {
  int format = option_choice(value, (const char *const[]){"text", "jsonl", NULL});
  *(bool *)is_json = format == 1;
  return format < 0 ? "expected text or jsonl" : NULL;
}

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {"--class", "IRI", "find: sources with this class", take_class, AT(terms), 0},
    {"--property", "IRI", "find: sources with this property", take_property, AT(terms), 0},
    {"--stream", "IRI", "find: sources with this stream", take_stream, AT(terms), 0},
    {"--follow", NULL, "find: go on, and tell of sources as they come and go", option_flag,
     AT(follows), 0},
    {"--format", "FORMAT", "text or jsonl", take_format, AT(is_json), 'f'},
    {"--announce-to", "FILE", "token: the provider's file to add it to; made if it is absent",
     option_text, AT(readers_file), 0},
    {0}};

static WeirStatus add_token(const char *path, const char *name, Buffer *out, WeirError *error) {
  if (!is_plain_name(name))
    return error_set(error, WEIR_BAD_INPUT, "a token's name is " PLAIN_NAME_RULE);
  ReaderTokens present = {0};
  WeirStatus status = access(path, F_OK) == 0 ? reader_tokens_read(&present, path, error) : WEIR_OK;
  VEC_EACH (token, present)
    if (strcmp(token->name, name) == 0)
      status =
          error_set(error, WEIR_BAD_INPUT,
                    "%s has a token of this name already; delete its line to replace it", path);
  if (present.count == READER_TOKENS_MAX)
    status = error_set(error, WEIR_LIMIT, "%s is at its limit of %d tokens (fixed limit registry)",
                       path, READER_TOKENS_MAX);
  reader_tokens_free(&present);
  if (status != WEIR_OK)
    return status;
  char secret[HEX_SIZE];
  random_secret(secret);
  Buffer line = {0};
  buffer_printf(&line, "%s " READER_TOKEN_PREFIX "%s", name, secret);
  status = tokens_append_line(path, &line, error);
  if (status == WEIR_OK)
    buffer_printf(out, READER_TOKEN_PREFIX "%s\n", secret);
  buffer_free(&line);
  return status;
}

static int make_token(const Settings *settings) {
  if (settings->operands.count != 2 || !settings->readers_file) {
    complain("give the reader's name, and --announce-to FILE");
    return STATUS_REFUSED;
  }
  Output out = output_standard();
  WeirError error;
  if (add_token(settings->readers_file, settings->operands.items[1], &out.text, &error) == WEIR_OK)
    return output_close(&out, STATUS_OK);
  print_error(&error);
  return output_close(&out, STATUS_REFUSED);
}

/* `change` is "+", "-" or NULL. */
static void print_source(Buffer *out, const Settings *settings, const FoundSource *source,
                         const char *change, bool shows_shape) {
  const SourceEntry *entry = &source->entry;
  if (settings->is_json) {
    json_t *object = source_entry_to_json(entry);
    json_object_set_new(object, "private", json_boolean(source->is_private));
    if (change)
      json_object_set_new(object, "change", json_string(*change == '+' ? "added" : "removed"));
    registry_write_json(out, object);
    buffer_add_char(out, '\n');
    return;
  }
  if (change)
    buffer_printf(out, "%s ", change);
  add_printable(out, entry->endpoint);
  if (shows_shape && entry->title) {
    buffer_add_string(out, "  ");
    add_printable(out, entry->title);
  }
  buffer_add_string(out, shows_shape && source->is_private ? "  (private)\n" : "\n");
  for (size_t i = 0; shows_shape && i < entry->shape.count; i++) {
    buffer_printf(out, "  %-9s", shape_kind_names[entry->shape.items[i].kind]);
    add_printable(out, entry->shape.items[i].iri);
    buffer_add_char(out, '\n');
  }
}

static void print_missing(Buffer *out, const Settings *settings, const FoundSources *sources,
                          const FoundSources *others, const char *change) {
  size_t at = 0;
  VEC_EACH (source, *sources) {
    int order = 1;
    while (at < others->count &&
           (order = strcmp(others->items[at].entry.endpoint, source->entry.endpoint)) < 0)
      at++;
    if (order)
      print_source(out, settings, source, change, false);
  }
}

static bool is_stopped(void *data) {
  (void)data;
  return stop_signal();
}

static int follow(const Settings *settings, const Needs *needs, Output *out) {
  FoundSources sources = {0};
  bool has_failed = false;
  stop_on_signals();
  while (!stop_signal() && !out->failure) {
    FoundSources before = found_sources_copy(&sources);
    WeirError error;
    WeirStatus status = registry_follow(settings->remotes.registry, needs,
                                        &(RegistryStop){is_stopped, NULL}, &sources, &error);
    if (status != WEIR_OK && status != WEIR_STOPPED && !has_failed)
      print_warning(&error);
    has_failed = status != WEIR_OK;
    print_missing(&out->text, settings, &before, &sources, "-");
    print_missing(&out->text, settings, &sources, &before, "+");
    (void)output_flush(out);
    found_sources_free(&before);
  }
  found_sources_free(&sources);
  return stop_signal() ? STATUS_SIGNAL + stop_signal() : STATUS_OK;
}

static int find_once(const Settings *settings, const Needs *needs, bool shows_shapes, Output *out) {
  FoundSources sources = {0};
  WeirError error;
  if (registry_find(settings->remotes.registry, needs, NULL, &sources, &error) != WEIR_OK) {
    print_error(&error);
    return STATUS_FAILED;
  }
  VEC_EACH (source, sources)
    print_source(&out->text, settings, source, NULL, shows_shapes);
  found_sources_free(&sources);
  return STATUS_OK;
}

static int find(Settings *settings, bool is_list) {
  if (!settings->remotes.registry_url) {
    complain("give --registry URL");
    return STATUS_REFUSED;
  }
  if (!remotes_complete(&settings->remotes))
    return STATUS_REFUSED;
  Needs needs = {0};
  WeirError error;
  needs_add_shape(&needs, &settings->terms);
  for (size_t i = 1; i < settings->operands.count; i++) {
    if (needs_add_text(&needs, settings->operands.items[i], "pattern", &error) != WEIR_OK) {
      print_error(&error);
      needs_free(&needs);
      return STATUS_REFUSED;
    }
  }
  Output out = output_standard();
  remote_start();
  int status = settings->follows ? follow(settings, &needs, &out)
                                 : find_once(settings, &needs, is_list, &out);
  remote_stop();
  needs_free(&needs);
  return output_close(&out, status);
}

static int dispatch(Settings *settings) {
  const char *action = settings->operands.count ? settings->operands.items[0] : "";
  if (strcmp(action, "token") == 0)
    return make_token(settings);
  if (strcmp(action, "list") == 0 || strcmp(action, "find") == 0)
    return find(settings, *action == 'l');
  complain("say list, find or token; see 'weir registry --help'");
  return STATUS_REFUSED;
}

int command_registry(int argc, char **argv) {
  Settings settings = {.remotes = remotes_defaults()};
  CommandLine line = {
      .usage = "list | find [PATTERN] | token NAME  [OPTION]...",
      .about = "'list' shows a registry's entries with their shapes. 'find' prints the endpoints\n"
               "that can answer a SPARQL pattern or query, or that have all the given terms.\n"
               "'token' prints a new token, with which a reader finds a private entry.\n",
      .examples = "  weir registry list --registry http://hub.example.org:8000\n"
                  "  weir registry find --registry http://hub.example.org:8000 \\\n"
                  "      'PREFIX : <http://example.org/> ?bus a :Bus ; :delay ?seconds'\n"
                  "  weir registry token --announce-to readers family >family.token\n",
      .groups = OPTION_GROUPS({options, &settings}, {remote_options, &settings.remotes}),
      .take_operand = option_list,
      .operands = &settings.operands};
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status))
    status = dispatch(&settings);
  shape_free(&settings.terms);
  VEC_FREE(settings.operands);
  remotes_free(&settings.remotes);
  return status;
}
