#include "connect/registry/entry.h"

#include "base/error.h"
#include "connect/json_text.h"
#include "connect/remote.h"
#include "rdf/vocab.h"
#include "sparql/parse/lexer.h"

#define VOID "http://rdfs.org/ns/void#"
#define SD "http://www.w3.org/ns/sparql-service-description#"
#define TITLE "http://purl.org/dc/terms/title"

SourceEntry source_entry_copy(const SourceEntry *entry) {
  SourceEntry copy = {mem_string(entry->endpoint), mem_string(entry->title), {0}};
  shape_add_all(&copy.shape, &entry->shape);
  return copy;
}

void source_entry_free(SourceEntry *entry) {
  mem_free(entry->endpoint);
  mem_free(entry->title);
  shape_free(&entry->shape);
  *entry = (SourceEntry){0};
}

const char *source_endpoint_refusal(const char *url) {
  bool is_http = strncmp(url, "http://", 7) == 0 || strncmp(url, "https://", 8) == 0;
  return is_http && !shape_iri_refusal(url) && !remote_prefix_refusal(url)
             ? NULL
             : "expected an http: or https: URL, with no user name";
}

const char *source_title_refusal(const char *title) {
  json_t *text = json_string(title);
  bool is_line = text && strlen(title) <= TITLE_BYTES_MAX;
  json_decref(text);
  for (const char *at = title; is_line && *at; at++)
    is_line = (unsigned char)*at >= ' ';
  return is_line ? NULL : "expected one line of UTF-8, of at most 200 bytes";
}

void registry_write_json(Buffer *out, json_t *value) {
  json_write_value(out, value);
  json_decref(value);
  buffer_string(out);
}

json_t *source_entry_to_json(const SourceEntry *entry) {
  json_t *object = json_pack("{s:s*,s:s*}", "endpoint", entry->endpoint, "title", entry->title);
  shape_to_json(&entry->shape, object);
  return object;
}

static WeirStatus set_endpoint(SourceEntry *entry, const char *url, WeirError *error) {
  const char *refusal = source_endpoint_refusal(url ? url : "");
  if (refusal)
    return error_set(error, WEIR_BAD_INPUT, "the endpoint: %s", refusal);
  if (entry->endpoint && strcmp(entry->endpoint, url) != 0)
    return error_set(error, WEIR_BAD_INPUT, "an entry has one endpoint, and <%s> is a second", url);
  if (!entry->endpoint)
    entry->endpoint = mem_string(url);
  return WEIR_OK;
}

static WeirStatus set_title(SourceEntry *entry, const char *title, WeirError *error) {
  const char *refusal = source_title_refusal(title ? title : "\n");
  if (refusal)
    return error_set(error, WEIR_BAD_INPUT, "the title: %s", refusal);
  if (!entry->title)
    entry->title = mem_string(title);
  return WEIR_OK;
}

WeirStatus source_entry_from_json(SourceEntry *entry, const json_t *object, WeirError *error) {
  const json_t *endpoint = json_object_get(object, "endpoint");
  const json_t *title = json_object_get(object, "title");
  WeirStatus status = endpoint ? set_endpoint(entry, json_string_value(endpoint), error) : WEIR_OK;
  if (status == WEIR_OK && title && !json_is_null(title))
    status = set_title(entry, json_string_value(title), error);
  return status == WEIR_OK ? shape_from_json(&entry->shape, object, error) : status;
}

static bool is_among(const char *text, const char *const *list) {
  while (*list && strcmp(*list, text) != 0)
    list++;
  return *list;
}

static WeirStatus read_json(SourceEntry *entry, Slice text, const char *name, WeirError *error) {
  static const char *const members[] = {"endpoint",   "title",   "classes",
                                        "properties", "streams", NULL};
  json_error_t cause;
  json_t *object = json_loadb(text.text, text.length, JSON_REJECT_DUPLICATES, &cause);
  if (!object) {
    error_set(error, WEIR_BAD_SYNTAX, "%s", cause.text);
    error_place(error, name, (unsigned)cause.line, (unsigned)cause.column);
    return WEIR_BAD_SYNTAX;
  }
  WeirStatus status = WEIR_OK;
  for (void *at = json_object_iter(object); at && status == WEIR_OK;
       at = json_object_iter_next(object, at))
    if (!is_among(json_object_iter_key(at), members))
      status = error_set(error, WEIR_BAD_INPUT,
                         "a registry holds shapes, not data: \"%.100s\" is none of endpoint, "
                         "title, classes, properties and streams",
                         json_object_iter_key(at));
  if (status == WEIR_OK)
    status = source_entry_from_json(entry, object, error);
  json_decref(object);
  return status;
}

typedef struct {
  SourceEntry *entry;
  WeirError error;
} Description;

static const char *const kind_properties[SHAPE_KINDS] = {VOID "class", VOID "property",
                                                         NS_WEIR "offersStream"};

/* What a VoID or service description may say besides. None of it is kept. */
static bool is_description(const char *property, const char *object) {
  if (strcmp(property, NS_RDF "type") == 0)
    property = object ? object : "";
  else if (strcmp(property, VOID "exampleResource") == 0 ||
           strcmp(property, VOID "rootResource") == 0)
    return false;
  return strncmp(property, VOID, strlen(VOID)) == 0 || strncmp(property, SD, strlen(SD)) == 0;
}

static WeirStatus take_quad(void *data, const Quad *quad) {
  Description *description = data;
  SourceEntry *entry = description->entry;
  WeirError *error = &description->error;
  const char *property = term_entry(quad->p)->text;
  const char *text = term_has_entry(quad->o) ? term_entry(quad->o)->text : NULL;
  const char *iri = term_kind(quad->o) == WEIR_IRI ? text : NULL;
  for (ShapeKind kind = 0; kind < SHAPE_KINDS; kind++)
    if (strcmp(property, kind_properties[kind]) == 0)
      return iri ? shape_add_checked(&entry->shape, kind, iri, error)
                 : error_set(error, WEIR_BAD_INPUT, "the value of <%s> must be an IRI", property);
  if (strcmp(property, VOID "sparqlEndpoint") == 0 || strcmp(property, SD "endpoint") == 0)
    return set_endpoint(entry, iri, error);
  if (strcmp(property, TITLE) == 0)
    return set_title(entry, term_kind(quad->o) == WEIR_LITERAL ? text : NULL, error);
  if (is_description(property, iri))
    return WEIR_OK;
  bool is_instance = iri && strcmp(property, NS_RDF "type") == 0;
  return error_set(error, WEIR_BAD_INPUT,
                   "a registry holds shapes, not data, and this has %s <%.200s>; write %s",
                   is_instance ? "an instance of" : "a value of", is_instance ? iri : property,
                   is_instance ? "void:classPartition [ void:class … ]"
                               : "void:propertyPartition [ void:property … ]");
}

static WeirStatus read_rdf(SourceEntry *entry, Slice text, WeirSyntax syntax, const char *name,
                           WeirError *error) {
  Description description = {.entry = entry};
  LoadOptions options = {.syntax = syntax,
                         .name = name,
                         .dict = dict_new_private(),
                         .sink = take_quad,
                         .data = &description};
  WeirStatus status = load_text(text.text, text.length, &options, error);
  if (description.error.status != WEIR_OK)
    *error = description.error;
  dict_free(options.dict);
  return status;
}

WeirStatus source_entry_read(SourceEntry *entry, const Buffer *text, WeirSyntax syntax,
                             const char *name, WeirError *error) {
  Slice whole = lexer_without_mark((Slice){text->bytes ? text->bytes : "", text->length});
  const char *first = whole.text;
  const char *end = whole.text + whole.length;
  while (first < end && strchr(" \t\r\n", *first))
    first++;
  bool is_json = syntax == WEIR_SYNTAX_GUESS && first < end && *first == '{';
  WeirStatus status =
      is_json ? read_json(entry, whole, name, error) : read_rdf(entry, whole, syntax, name, error);
  if (status != WEIR_OK && !error->file[0])
    error_place(error, name, 0, 0);
  return status;
}

typedef struct {
  Dict *dict;
  QuadSink sink;
  void *data;
} Stating;

static void state(const Stating *to, Term graph, Term subject, const char *property, Term object) {
  to->sink(to->data, &(Quad){subject, dict_iri_string(to->dict, property), object, graph});
}

void source_entry_state(const SourceEntry *entry, Term subject, uint64_t serial, Dict *dict,
                        QuadSink sink, void *data) {
  const Stating to = {dict, sink, data};
  const Term plain = TERM_DEFAULT_GRAPH;
  Term endpoint = dict_iri_string(dict, entry->endpoint);
  uint64_t nodes = 0;
  Term specimen = dict_fresh_blank(dict, serial, nodes++);
  state(&to, plain, subject, NS_RDF "type", dict_iri_string(dict, VOID "Dataset"));
  state(&to, plain, subject, VOID "sparqlEndpoint", endpoint);
  if (entry->title)
    state(&to, plain, subject, TITLE,
          dict_literal(dict, entry->title, strlen(entry->title), TYPE_STRING));
  VEC_EACH (term, entry->shape) {
    Term iri = dict_iri_string(dict, term->iri);
    if (term->kind == SHAPE_STREAM) {
      state(&to, plain, subject, kind_properties[SHAPE_STREAM], iri);
      continue;
    }
    bool is_class = term->kind == SHAPE_CLASS;
    Term partition = dict_fresh_blank(dict, serial, nodes++);
    state(&to, plain, subject, is_class ? VOID "classPartition" : VOID "propertyPartition",
          partition);
    state(&to, plain, partition, kind_properties[term->kind], iri);
    state(&to, endpoint, specimen, is_class ? NS_RDF "type" : term->iri, is_class ? iri : specimen);
  }
}
