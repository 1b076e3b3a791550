#include "connect/wiki.h"

#include <curl/curl.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/sort.h"
#include "connect/remote.h"
#include "connect/wiki_ask.h"
#include "rdf/iri.h"
#include "rdf/load.h"
#include "rdf/vocab.h"
#include "rdf/write.h"

enum { ANSWER_BYTES_MAX = 64 << 20, IMPORT_BYTES_MAX = 1 << 30, ROWS_PER_ANSWER = 500 };
#define ANSWER_TIME_MAX (60 * WEIR_SECOND)

/* Fetches `script`, which ends in a parameter's name, with `value` after it. */
static WeirStatus fetch(const WikiSource *source, const char *script, const char *value,
                        RemoteDocument *document, WeirError *error) {
  Buffer folder = {0};
  buffer_add(&folder, source->url, strcspn(source->url, "?#"));
  const char *last = strrchr(buffer_string(&folder), '/');
  if (last && (strcmp(last, "/api.php") == 0 || strcmp(last, "/index.php") == 0 || !last[1]))
    folder.length = (size_t)(last - folder.bytes);
  buffer_add_char(&folder, '/');
  const char *allowed = buffer_string(&folder);
  char *escaped = curl_easy_escape(NULL, value, 0);
  Buffer url = {0};
  buffer_printf(&url, "%s%s%s", allowed, script, escaped ? escaped : "");
  static const _Atomic bool is_cancelled = false;
  RemoteOptions options = {.is_cancelled = &is_cancelled,
                           .allowed = &allowed,
                           .allowed_count = 1,
                           .accept = "*/*",
                           .bytes_max = ANSWER_BYTES_MAX,
                           .timeout = ANSWER_TIME_MAX};
  WeirStatus status = remote_fetch(buffer_string(&url), &options, document, error);
  if (status == WEIR_FORBIDDEN)
    error_set(error, status, "<%s> leads outside the wiki, to <%s>; give the wiki's own address",
              allowed, document->url);
  curl_free(escaped);
  buffer_free(&url);
  buffer_free(&folder);
  return status;
}

/* On success the answer has a `query`. The caller frees it either way. */
static WeirStatus call_api(const WikiSource *source, const char *script, const char *value,
                           json_t **answer, WeirError *error) {
  RemoteDocument document = {0};
  WeirStatus status = fetch(source, script, value, &document, error);
  /* A PHP file saved with a byte order mark puts one before every answer. */
  const char *text = buffer_string(&document.body);
  *answer = json_loads(text + strspn(text, "\xef\xbb\xbf"), JSON_DECODE_INT_AS_REAL, NULL);
  const json_t *refusal = json_object_get(*answer, "error");
  if (status == WEIR_OK && refusal) {
    const json_t *info = json_object_get(refusal, "info");
    char *words = json_dumps(info ? info : refusal, JSON_ENCODE_ANY);
    status = error_set(error, WEIR_IO, "the wiki refuses '%s': %s", value, words ? words : "");
    free(words);
  } else if (status == WEIR_OK && !json_is_object(json_object_get(*answer, "query"))) {
    status = error_set(error, WEIR_IO, "<%s> does not answer as a wiki's API does", document.url);
  }
  remote_document_free(&document);
  return status;
}

static json_t *query_member(const json_t *answer, const char *name) {
  return json_object_get(json_object_get(answer, "query"), name);
}

WeirStatus wiki_latest_change(const WikiSource *source, int64_t *change, WeirError *error) {
  json_t *answer = NULL;
  WeirStatus status = call_api(
      source, "api.php?format=json&action=query&rclimit=1&list=", "recentchanges", &answer, error);
  const json_t *latest = json_array_get(query_member(answer, "recentchanges"), 0);
  *change = (int64_t)json_number_value(json_object_get(latest, "rcid"));
  json_decref(answer);
  return status;
}

static WeirStatus find_resolver(const WikiSource *source, Buffer *resolver, WeirError *error) {
  json_t *answer = NULL;
  WeirStatus status =
      call_api(source, "api.php?format=json&action=query&meta=", "siteinfo", &answer, error);
  const json_t *site = query_member(answer, "general");
  const char *server = json_string_value(json_object_get(site, "server"));
  const char *path = json_string_value(json_object_get(site, "articlepath"));
  if (server && path) {
    iri_resolve(resolver, source->url, server, strlen(server));
    buffer_printf(resolver, "%.*sSpecial:URIResolver/", (int)strcspn(path, "$"), path);
  }
  if (status == WEIR_OK &&
      (!resolver->length || !iri_has_valid_characters(resolver->bytes, resolver->length)))
    status = error_set(error, WEIR_IO, "the wiki does not give its address; use --namespace");
  json_decref(answer);
  return status;
}

static WeirStatus check_size(const Buffer *out, WeirError *error) {
  return out->length > IMPORT_BYTES_MAX
             ? error_set(error, WEIR_LIMIT, "the import passes %d bytes (fixed limit wiki-import)",
                         IMPORT_BYTES_MAX)
             : WEIR_OK;
}

/* A query with a limit of its own gets that many rows, and any other gets all. */
static WeirStatus read_ask(const WikiSource *source, const char *ask, AskReader *reader,
                           WeirError *error) {
  bool is_limited = strstr(ask, "|limit=");
  Buffer query = {0};
  WeirStatus status = WEIR_OK;
  for (double offset = 0; status == WEIR_OK;) {
    query.length = 0;
    buffer_add_string(&query, ask);
    if (!is_limited)
      buffer_printf(&query, "|limit=%d|offset=%.0f", ROWS_PER_ANSWER, offset);
    json_t *answer = NULL;
    status = call_api(source, "api.php?format=json&action=ask&query=", buffer_string(&query),
                      &answer, error);
    ask_read(reader, json_object_get(answer, "query"));
    double next = json_number_value(json_object_get(answer, "query-continue-offset"));
    json_decref(answer);
    if (status != WEIR_OK || is_limited || next == 0)
      break;
    status = next > offset ? check_size(reader->out, error)
                           : error_set(error, WEIR_LIMIT,
                                       "the wiki gives no rows past %.0f of '%s'; narrow the "
                                       "query, or raise its $smwgQUpperbound",
                                       offset, ask);
    offset = next;
  }
  buffer_free(&query);
  return status;
}

typedef struct {
  VEC(Quad) quads;
  Term type, ontology, header;
} Export;

static WeirStatus keep_quad(void *data, const Quad *quad) {
  Export *export = data;
  if (quad->p == export->type && quad->o == export->ontology)
    export->header = quad->s;
  VEC_PUSH(export->quads, (Quad){quad->s, quad->p, quad->o, TERM_DEFAULT_GRAPH});
  return WEIR_OK;
}

/* The header is left out, as it holds the time of the request. */
static WeirStatus read_export(const WikiSource *source, const char *title, Buffer *out,
                              WeirError *error) {
  RemoteDocument document = {0};
  WeirStatus status = fetch(source, "index.php?recursive=0&backlinks=0&title=Special:ExportRDF/",
                            title, &document, error);
  Dict *dict = dict_new_private();
  Export export = {.type = dict_iri_string(dict, NS_RDF "type"),
                   .ontology = dict_iri_string(dict, "http://www.w3.org/2002/07/owl#Ontology")};
  LoadOptions options = {.syntax = WEIR_RDFXML,
                         .name = title,
                         .base = document.url,
                         .scope = hash_bytes(title, strlen(title), 0),
                         .dict = dict,
                         .sink = keep_quad,
                         .data = &export};
  if (status == WEIR_OK && document.type && strstr(document.type, "text/html"))
    status = error_set(error, WEIR_IO, "<%s> gives a web page, not RDF", document.url);
  if (status == WEIR_OK)
    status = load_text(buffer_string(&document.body), document.body.length, &options, error);
  VEC_EACH (quad, export.quads)
    if (quad->s != export.header)
      write_quad(out, quad);
  VEC_FREE(export.quads);
  dict_free(dict);
  remote_document_free(&document);
  return status == WEIR_OK ? check_size(out, error) : status;
}

static int compare_titles(const void *a, const void *b, void *context) {
  (void)context;
  return strcmp(*(char *const *)a, *(char *const *)b);
}

WeirStatus wiki_read(const WikiSource *source, Buffer *out, WeirError *error) {
  Buffer resolver = {0};
  WeirStatus status = WEIR_OK;
  if (source->resolver)
    buffer_add_string(&resolver, source->resolver);
  else if (source->asks.count && !source->exports)
    status = find_resolver(source, &resolver, error);
  size_t start = out->length;
  AskReader reader = {.resolver = buffer_string(&resolver), .dict = dict_new_private(), .out = out};
  for (size_t i = 0; status == WEIR_OK && i < source->asks.count; i++)
    status = read_ask(source, source->asks.items[i], &reader, error);
  if (source->exports)
    out->length = start;
  while (!source->exports && reader.titles.count)
    mem_free(VEC_POP(reader.titles));
  VEC_EACH (page, source->pages)
    VEC_PUSH(reader.titles, mem_string(*page));
  char **titles = reader.titles.items;
  sort_items((void *)titles, reader.titles.count, sizeof *titles, compare_titles, NULL);
  for (size_t i = 0; status == WEIR_OK && i < reader.titles.count; i++)
    if (!i || strcmp(titles[i], titles[i - 1]) != 0)
      status = read_export(source, titles[i], out, error);
  VEC_EACH (title, reader.titles)
    mem_free(*title);
  VEC_FREE(reader.titles);
  dict_free(reader.dict);
  buffer_free(&resolver);
  return status;
}
