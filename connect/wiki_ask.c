#include "connect/wiki_ask.h"

#include <stdlib.h>

#include "rdf/calendar.h"
#include "rdf/iri.h"
#include "rdf/number.h"
#include "rdf/vocab.h"
#include "rdf/write.h"

#define NS_SWIVT "http://semantic-mediawiki.org/swivt/1.0#"

enum { PRINTS_CATEGORIES = 0, PRINTS_PROPERTY = 1 };

static const char *text_in(const json_t *object, const char *name) {
  const char *text = json_string_value(json_object_get(object, name));
  return text && *text ? text : NULL;
}

/* `start` and then the name, escaped as the wiki does. */
static Term wiki_iri(AskReader *reader, const char *start, const char *infix, const char *name) {
  Buffer iri = {0};
  buffer_printf(&iri, "%s%s", start, infix);
  for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
    if (*at < ' ' || strchr("-*,;<>()[]{}\\$^:\"#&'+!%?=|`", *at))
      buffer_printf(&iri, "-%02X", *at);
    else
      buffer_add_char(&iri, (char)(*at == ' ' ? '_' : *at));
  }
  Term term = dict_iri(reader->dict, iri.bytes, iri.length);
  buffer_free(&iri);
  return term;
}

static void add(AskReader *reader, Term subject, Term property, Term value) {
  if (value)
    write_quad(reader->out, &(Quad){subject, property, value, TERM_DEFAULT_GRAPH});
}

static void add_known(AskReader *reader, Term subject, const char *property, Term value) {
  add(reader, subject, dict_iri_string(reader->dict, property), value);
}

static Term string_of(AskReader *reader, const char *text) {
  return text ? dict_literal(reader->dict, text, strlen(text), TYPE_STRING) : 0;
}

static Term link_of(AskReader *reader, const char *url) {
  bool is_iri =
      url && iri_is_absolute(url, strlen(url)) && iri_has_valid_characters(url, strlen(url));
  return is_iri ? dict_iri_string(reader->dict, url) : string_of(reader, url);
}

static Term time_of(AskReader *reader, const json_t *stamp) {
  double seconds =
      json_is_string(stamp) ? strtod(json_string_value(stamp), NULL) : json_number_value(stamp);
  bool is_known = (json_is_number(stamp) || json_string_length(stamp)) &&
                  seconds * WEIR_SECOND >= (double)TIME_MIN &&
                  seconds * WEIR_SECOND < (double)TIME_MAX;
  return is_known ? dict_date_time(reader->dict, (WeirTime)seconds * WEIR_SECOND) : 0;
}

/* 0 for a record. */
static Term value_of(AskReader *reader, const char *type, const json_t *value) {
  const json_t *amount = json_is_object(value) ? json_object_get(value, "value") : value;
  const char *text = json_string_value(value);
  if (json_is_number(amount)) {
    Number number = number_real(json_number_value(amount), NUMBER_DOUBLE);
    return dict_number(reader->dict, &number);
  }
  if (text_in(value, "fulltext"))
    return wiki_iri(reader, reader->resolver, "", text_in(value, "fulltext"));
  if (strcmp(type, "_dat") == 0) {
    Term time = time_of(reader, text ? value : json_object_get(value, "timestamp"));
    return time ? time : string_of(reader, text_in(value, "raw"));
  }
  if (strcmp(type, "_boo") == 0)
    return term_boolean(json_is_true(value) || (text && text[0] == 't'));
  bool is_link = strstr("_uri _anu _ema _tel", type) && strlen(type) == strlen("_uri");
  return is_link ? link_of(reader, text) : string_of(reader, text);
}

/* Of a printout or a record's field. A key that starts with '_' is the wiki's own code. */
static Term property_of(AskReader *reader, const json_t *request, const char *label) {
  const char *key = text_in(request, "redi") ? text_in(request, "redi") : text_in(request, "key");
  if (key ? strcmp(key, "_MDAT") == 0 : strcmp(label, "Modification date") == 0)
    return dict_iri_string(reader->dict, NS_SWIVT "wikiPageModificationDate");
  return wiki_iri(reader, reader->resolver, "Property-3A", key && key[0] != '_' ? key : label);
}

static const char *type_of(const json_t *request) {
  return text_in(request, "typeid") ? text_in(request, "typeid") : "";
}

/* Coordinates are read as a record too, with the fields `lat` and `lon`. */
static void add_record(AskReader *reader, Term node, json_t *record) {
  const char *label = NULL;
  json_t *field = NULL;
  json_object_foreach(record, label, field) {
    const json_t *items = json_object_get(field, "item");
    Term property = property_of(reader, field, label);
    for (size_t i = 0; i < json_array_size(items); i++)
      add(reader, node, property, value_of(reader, type_of(field), json_array_get(items, i)));
    if (json_is_number(field))
      add(reader, node, property, value_of(reader, "", field));
  }
}

static void add_printout(AskReader *reader, Term page, const json_t *request, const json_t *row) {
  const char *label = text_in(request, "label");
  double mode = json_number_value(json_object_get(request, "mode"));
  if (!label || (mode != PRINTS_CATEGORIES && mode != PRINTS_PROPERTY))
    return;
  Term property = mode == PRINTS_CATEGORIES ? dict_iri_string(reader->dict, NS_RDF "type")
                                            : property_of(reader, request, label);
  const json_t *values = json_object_get(json_object_get(row, "printouts"), label);
  for (size_t i = 0; i < json_array_size(values); i++) {
    json_t *value = json_array_get(values, i);
    Term term = value_of(reader, type_of(request), value);
    if (!term && json_is_object(value)) {
      Buffer name = {0};
      buffer_printf(&name, "#%s %zu", label, i + 1);
      term = wiki_iri(reader, term_entry(page)->text, "", buffer_string(&name));
      buffer_free(&name);
      add_record(reader, term, value);
    }
    add(reader, page, property, term);
    add_known(reader, property, "http://qudt.org/schema/qudt/hasUnit",
              string_of(reader, text_in(value, "unit")));
  }
}

static void add_rows(AskReader *reader, const json_t *requests, json_t *rows) {
  const char *key = NULL;
  json_t *row = NULL;
  json_object_foreach(rows, key, row) {
    const char *title = text_in(row, "fulltext") ? text_in(row, "fulltext") : key;
    Term page = wiki_iri(reader, reader->resolver, "", title);
    VEC_PUSH(reader->titles, mem_text(title, strcspn(title, "#")));
    add_known(reader, page, NS_RDFS "label", string_of(reader, title));
    add_known(reader, page, NS_SWIVT "page", link_of(reader, text_in(row, "fullurl")));
    if (strchr(title, '#'))
      add_known(reader, page, NS_SWIVT "masterPage",
                wiki_iri(reader, reader->resolver, "", VEC_LAST(reader->titles)));
    for (size_t i = 0; i < json_array_size(requests); i++)
      add_printout(reader, page, json_array_get(requests, i), row);
  }
}

void ask_read(AskReader *reader, json_t *query) {
  const json_t *requests = json_object_get(query, "printrequests");
  json_t *results = json_object_get(query, "results");
  /* An object of rows, or, from version 3 of the format, an array of such objects. */
  add_rows(reader, requests, results);
  for (size_t i = 0; i < json_array_size(results); i++)
    add_rows(reader, requests, json_array_get(results, i));
}
