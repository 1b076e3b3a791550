#include "rdf/dict.h"
#include "rdf/graph_writer.h"
#include "rdf/vocab.h"
#include "rdf/write.h"
#include "tests/unit/harness.h"

static void check(void (*write)(Buffer *, Term), Term term, const char *expected) {
  Buffer out = {0};
  write(&out, term);
  ASSERT_TEXT(buffer_string(&out), expected);
  buffer_free(&out);
}

TEST(write, terms) {
  Dict *dict = dict_new_private();
  Term awkward = dict_language_literal(dict, "sixteen and more: \"\\\n\0\x1b", 23, "en", 2);
  check(write_term, awkward, "\"sixteen and more: \\\"\\\\\\n\\u0000\\u001B\"@en");
  check(write_term_json, awkward,
        "{\"type\":\"literal\",\"value\":\"sixteen and more: "
        "\\\"\\\\\\n\\u0000\\u001B\",\"xml:lang\":\"en\"}");
  check(write_term, dict_iri_string(dict, "x:a> <b"), "<x:a\\u003E\\u0020\\u003Cb>");
  check(write_term_json, dict_integer(dict, -5),
        "{\"type\":\"literal\",\"value\":\"-5\",\"datatype\":\"" NS_XSD "integer\"}");
  check(write_term_short, dict_literal(dict, "+01", 3, TYPE_INTEGER), "+01");
  check(write_term_short, dict_literal(dict, "1e0", 3, TYPE_DOUBLE), "1e0");
  check(write_term_short, dict_literal(dict, "1", 1, TYPE_DECIMAL), "\"1\"^^<" NS_XSD "decimal>");
  check(write_term_short, dict_literal(dict, "1.5", 3, TYPE_DOUBLE), "\"1.5\"^^<" NS_XSD "double>");
  dict_free(dict);
}

static void check_document(GraphFormat format, const char *expected) {
  Dict *dict = dict_new_private();
  Term a = dict_iri_string(dict, "x:a"), p = dict_iri_string(dict, "x:p");
  Term type = dict_iri_string(dict, NS_RDF "type"), odd = dict_iri_string(dict, "x:g.");
  const Quad quads[] = {
      {a, p, TERM_TRUE, 0}, {a, p, a, 0}, {a, type, a, 0}, {a, p, p, 0}, {a, p, a, odd}};
  Buffer out = {0};
  GraphWriter *writer = graph_writer_new(format, &out);
  graph_writer_prefix(writer, "", "x:");
  for (size_t i = 0; i < COUNT_OF(quads); i++)
    CU_ASSERT(graph_writer_add(writer, &quads[i], NULL) == WEIR_OK);
  graph_writer_break(writer);
  graph_writer_add(writer, &quads[COUNT_OF(quads) - 1], NULL);
  graph_writer_finish(writer);
  ASSERT_TEXT(buffer_string(&out), expected);
  graph_writer_free(writer);
  buffer_free(&out);
  dict_free(dict);
}

TEST(write, trig_shares_terms_until_a_break) {
  check_document(GRAPH_TRIG, "@prefix : <x:> .\n\n"
                             ":a :p true, :a ;\n  a :a ;\n  :p :p .\n"
                             "<x:g.> {\n  :a :p :a .\n}\n"
                             "<x:g.> {\n  :a :p :a .\n}\n");
}

TEST(write, jsonld_repeats_no_key) {
#define GRAPH "{\"@id\":\"x:g.\",\"@graph\":[\n{\"@id\":\"x:a\",\"x:p\":[{\"@id\":\"x:a\"}]}]}"
  check_document(GRAPH_JSONLD,
                 "[\n{\"@id\":\"x:a\",\"x:p\":[{\"@value\":\"true\",\"@type\":\"" NS_XSD
                 "boolean\"},"
                 "{\"@id\":\"x:a\"}],\"" NS_RDF "type\":[{\"@id\":\"x:a\"}]},\n"
                 "{\"@id\":\"x:a\",\"x:p\":[{\"@id\":\"x:p\"}]},\n" GRAPH ",\n" GRAPH "\n]\n");
}
