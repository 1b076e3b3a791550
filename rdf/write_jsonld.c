/* JSON-LD in expanded form: an array of node objects, which needs no context.
 *
 * A key may stand only once in an object. `scratch` lists the predicates of the open node, and one
 * that may have been there before starts another node object with the same id. */
#include "rdf/graph_syntax.h"
#include "rdf/write.h"

enum { KEYS_MAX = 256 };

static void start_jsonld(GraphWriter *writer) {
  buffer_add_char(writer->out, '[');
}

static void add_id(Buffer *out, Term term) {
  buffer_add_string(out, "{\"@id\":");
  if (term_kind(term) == WEIR_BLANK) {
    buffer_add_char(out, '"');
    write_term(out, term);
    buffer_add_char(out, '"');
  } else {
    write_lexical_form(out, term);
  }
}

static void add_value(Buffer *out, Term term) {
  if (term_kind(term) != WEIR_LITERAL) {
    add_id(out, term);
  } else {
    WeirTermText text;
    weir_term_text(term, &text);
    buffer_add_string(out, "{\"@value\":");
    write_json_string(out, text.text, text.length);
    if (term_datatype(term) != TYPE_STRING) {
      const char *suffix = text.language ? text.language : text.datatype;
      buffer_add_string(out, text.language ? ",\"@language\":" : ",\"@type\":");
      write_json_string(out, suffix, strlen(suffix));
    }
  }
  buffer_add_char(out, '}');
}

static void close_jsonld(GraphWriter *writer, Sharing kept) {
  if (kept <= SHARES_SUBJECT)
    buffer_add_char(writer->out, ']');
  if (kept <= SHARES_GRAPH)
    buffer_add_char(writer->out, '}');
  if (kept == SHARES_NOTHING && writer->is_in_named_graph)
    buffer_add_string(writer->out, "]}");
}

static bool may_have_key(const Buffer *keys, uint64_t hash) {
  for (size_t at = 0; at < keys->length; at += sizeof hash)
    if (memcmp(keys->bytes + at, &hash, sizeof hash) == 0)
      return true;
  return keys->length >= KEYS_MAX * sizeof hash;
}

static void add_jsonld(GraphWriter *writer, const Quad *quad, Sharing shared) {
  Buffer *out = writer->out;
  uint64_t key = term_content_hash(quad->p);
  if (shared == SHARES_SUBJECT && may_have_key(&writer->scratch, key)) {
    buffer_add_char(out, '}');
    shared = SHARES_GRAPH;
  }
  if (shared <= SHARES_GRAPH) {
    buffer_add_string(out, writer->has_written ? ",\n" : "\n");
    if (shared == SHARES_NOTHING && quad->g) {
      add_id(out, quad->g);
      buffer_add_string(out, ",\"@graph\":[\n");
    }
    add_id(out, quad->s);
    writer->scratch.length = 0;
  }
  buffer_add_char(out, ',');
  if (shared <= SHARES_SUBJECT) {
    buffer_add(&writer->scratch, &key, sizeof key);
    write_lexical_form(out, quad->p);
    buffer_add_string(out, ":[");
  }
  add_value(out, quad->o);
}

const GraphSyntax jsonld_syntax = {start_jsonld, close_jsonld, add_jsonld, NULL, "\n]\n"};
