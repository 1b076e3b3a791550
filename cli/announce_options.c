#include "cli/announce_options.h"

#include "cli/messages.h"
#include "cli/setup.h"
#include "rdf/input.h"

static const char *take_url(void *url, const char *value) {
  const char *refusal = source_endpoint_refusal(value);
  return refusal ? refusal : option_text(url, value);
}

static const char *take_title(void *title, const char *value) {
  const char *refusal = source_title_refusal(value);
  return refusal ? refusal : option_text(title, value);
}

static const char *take_lease(void *field, const char *value) {
  const WeirDuration *lease = field;
  const char *refusal = option_duration(field, value);
  return refusal || (*lease >= LEASE_MIN && *lease <= LEASE_MAX) ? refusal
                                                                 : "expected from 1s to 1d";
}

/* A prefix that could match nothing would hide nothing, and nobody would notice. */
static const char *take_prefix(void *prefixes, const char *value) {
  if (shape_iri_refusal(value) ||
      (!strstr(value, "://") && strncmp(value, "urn:", 4) != 0 && strncmp(value, "tag:", 4) != 0))
    return "expected the start of an IRI, written out, such as http://example.org/health#";
  return option_list(prefixes, value);
}

#define AT(member) offsetof(AnnounceSettings, member)

const Option announce_options[] = {
    {"--no-announce", NULL, "with --registry: find sources there, but do not register", option_flag,
     AT(is_off), 0},
    {"--announce-url", "URL", "the endpoint to register (this server's /sparql)", take_url, AT(url),
     0},
    {"--announce-title", "TEXT", "the entry's name, for people", take_title, AT(title), 0},
    {"--announce-lease", "DURATION", "that the entry outlives this server (60s)", take_lease,
     AT(options.lease), 0},
    {"--announce-to", "FILE", "make the entry private to the tokens in the file", option_text,
     AT(options.readers_file), 0},
    {"--announce-only", "IRI", "tell only of terms that start so", take_prefix, AT(only), 0},
    {"--announce-hide", "IRI", "do not tell of terms that start so", take_prefix, AT(hidden), 0},
    {"--announce-shape", "FILE", "tell of these terms too, whatever the data", option_text,
     AT(shape_file), 0},
    {0}};

static bool read_shape(const char *path, SourceEntry *entry) {
  Buffer text = {0};
  WeirError error;
  bool is_read = input_read_file(path, ENTRY_BYTES_MAX, &text, &error) == WEIR_OK &&
                 source_entry_read(entry, &text, syntax_of_path(path), path, &error) == WEIR_OK;
  if (!is_read)
    print_error(&error);
  buffer_free(&text);
  return is_read;
}

static void override(char **field, const char *value) {
  if (!value)
    return;
  mem_free(*field);
  *field = mem_string(value);
}

bool announce_settings_apply(AnnounceSettings *settings, const char *registry,
                             ServerOptions *server) {
  AnnounceOptions *options = &settings->options;
  if (!registry || settings->is_off) {
    bool is_set = settings->url || settings->title || settings->shape_file || options->lease ||
                  options->readers_file || settings->only.count || settings->hidden.count;
    if (is_set)
      complain("the --announce options need --registry, and do not go with --no-announce");
    return !is_set;
  }
  if (settings->shape_file && !read_shape(settings->shape_file, &options->declared))
    return false;
  override(&options->declared.endpoint, settings->url);
  override(&options->declared.title, settings->title);
  options->registry = registry;
  options->only = (NameList){settings->only.items, settings->only.count};
  options->hidden = (NameList){settings->hidden.items, settings->hidden.count};
  options->lease = options->lease ? options->lease : LEASE_DEFAULT;
  server->announce = options;
  return true;
}

void announce_settings_free(AnnounceSettings *settings) {
  VEC_FREE(settings->only);
  VEC_FREE(settings->hidden);
  source_entry_free(&settings->options.declared);
}
