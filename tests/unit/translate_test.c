/* Translation, and seeded damage to texts that use every part of the grammar. */
#include "dialects/translate.h"

#include "sparql/parse/lexer.h"
#include "tests/unit/scripts.h"

/* NULL if it is refused. The caller frees it. */
static char *translated(const char *text, size_t length) {
  Buffer out = {0};
  WeirSource source = {.file = "q.rq", .text = text, .length = length};
  WeirError error = {0};
  if (translate_script(&source, false, &out, NULL, NULL, &error) == WEIR_OK)
    return (char *)buffer_string(&out);
  CU_ASSERT(error.message[0] && !out.length);
  return NULL;
}

static void assert_translation(const char *text, const char *expected) {
  char *actual = translated(text, strlen(text));
  ASSERT_TEXT(actual, expected);
  mem_free(actual);
}

TEST(translate, keeps_comments_and_layout) {
  assert_translation("# Hot\nREGISTER QUERY Hot AS\nSELECT ?x, ?v\n"
                     "  FROM STREAM Air [RANGE 10s]\nWHERE { STREAM Air { ?x <v> ?v } } # end",
                     "# Hot\n# @name Hot\nSELECT ?x ?v\n"
                     "WHERE { STREAM <Air> [RANGE 10s STEP 10s] { ?x <v> ?v } } # end\n");
}

TEST(translate, unfolds_a_merged_window) {
  assert_translation("SELECT * FROM STREAM <s> [RANGE 1s TUMBLING] {\n  [] <p> ?o .\n}",
                     "SELECT ?o {\n  { SELECT DISTINCT * { { ?_b0 <p> ?o }\n"
                     "    UNION { STREAM <s> [RANGE 1s STEP 1s] { ?_b0 <p> ?o } }\n  } }\n}\n");
}

TEST(translate, uses_no_prefix_before_its_declaration) {
  assert_translation("ASK FROM NAMED WINDOW <w> ON <urn:x:s> [NOW] { WINDOW <w> {} } ;\n"
                     "PREFIX : <urn:x:> ASK {}\n",
                     "ASK { STREAM <urn:x:s> [NOW] {} } ;\nPREFIX : <urn:x:> ASK {}\n");
}

static const char *const seeds[] = {
    "PREFIX : <urn:x:> BASE <http://h/> SELECT DISTINCT ?s (GROUP_CONCAT(DISTINCT ?o; "
    "SEPARATOR='\\u00e9') AS ?c) FROM <g> { ?s :p/^:q*|!(a|^:r) ?o , [ :p ( 1 -2.5e0 'x'@en ) ] . "
    "OPTIONAL { ?s :q _:b FILTER(?o -1 IN (1, IRI(?s)) || NOT EXISTS { ?s a ?t }) } "
    "{ SELECT * { VALUES (?s ?u) { (:a UNDEF) } MINUS { ?s :p ?o } } } UNION { BIND(1 AS ?z) } } "
    "GROUP BY ?s HAVING (COUNT(*) > 1) ORDER BY DESC(?c) LIMIT 1 OFFSET 2",

    "# @param n integer = 2\n# @input $in = <urn:in>\n# @name rule\nPREFIX : <urn:x:> "
    "WITH :g DELETE { ?s :p ?o } INSERT { STREAM $instance { GRAPH ?e { [] :p $n } } } "
    "CONSTRUCT { ?s :p ?t } WHERE { STREAM $in [PARTITION BY ?s EVENTS $n] { GRAPH ?e { ?s :p ?o "
    "FILTER(weir:meta(?e, :m)) } } BIND(weir:time(?e) AS ?t) } ; INSERT DATA { _:a :p (1) } ; "
    "DELETE WHERE { GRAPH ?g { ?s ?p ?o } } ; COPY SILENT DEFAULT TO :g ; DESCRIBE * {} ; "
    "REGISTER VIEW DEFAULT AS CONSTRUCT WHERE { ?s :p [] }",

    "REGISTER STREAM out COMPUTED EVERY 1s AS PREFIX f: <" CSPARQL_FUNCTIONS "> "
    "CONSTRUCT { ?a <p> ?t } FROM STREAM <s> [RANGE 1m 30s] FROM NAMED STREAM <t> [RANGE 2s] "
    "FROM NAMED <g> WHERE { ?a <p> [] . GRAPH ?g { ?a <q> ?b FILTER(f:timestamp(?a, <q>, ?b)) } "
    "BIND(f:timestamp(?a, <p>, 1) AS ?t) }",

    "REGISTER RSTREAM <o> AS SELECT ?w, ?v FROM NAMED WINDOW <a> ON Air [ELEMENTS 9 STEP 2] "
    "FROM NAMED WINDOW <b> ON STREAM <s> [FROM NOW-PT2H TO NOW-PT1H STEP PT1H] FROM STATIC <g> "
    "{ WINDOW ?w { { SELECT * { _:x <v> ?v } } WINDOW <a> {} } "
    "STREAM ?s [FROM '2026-01-01' TO '2026-01-02'] {} } ; SELECT ISTREAM * { STREAM Air {} }",
};

static Slice random_tokens(uint64_t *state, Slice text) {
  Token first = lexer_read_token(text, harness_random(state, text.length + 1));
  Token last = first;
  for (uint64_t more = harness_random(state, 4); more--;)
    last = lexer_read_token(text, last.end);
  return (Slice){text.text + first.start, last.end - first.start};
}

/* Cuts the text short, or replaces some tokens with nothing, a byte, or tokens from elsewhere. */
static void damage(uint64_t *state, Buffer *text) {
  Slice old = {buffer_string(text), text->length};
  Slice place = random_tokens(state, old);
  uint64_t choice = harness_random(state, 12);
  Buffer next = {0};
  buffer_add(&next, old.text, (size_t)(place.text - old.text));
  if (choice == 1) {
    buffer_add_char(&next, (char)(1 + harness_random(state, 255)));
  } else if (choice > 4) {
    Slice other = random_tokens(state, slice_of(seeds[harness_random(state, COUNT_OF(seeds))]));
    buffer_add(&next, other.text, other.length);
  }
  size_t rest = (size_t)(place.text - old.text) + (choice > 8 ? 0 : place.length);
  if (choice)
    buffer_add(&next, old.text + rest, old.length - rest);
  buffer_free(text);
  *text = next;
}

TEST(translate, damaged_texts_are_refused_or_reach_a_fixed_point) {
  enum { ROUNDS = 20000 };
  uint64_t state = 1;
  size_t accepted = 0;
  for (size_t round = 0; round < ROUNDS; round++) {
    Buffer text = {0};
    buffer_add_string(&text, seeds[round % COUNT_OF(seeds)]);
    for (size_t times = round < COUNT_OF(seeds) ? 0 : 1 + round % 3 / 2; times--;)
      damage(&state, &text);
    /* An exact copy, so that a sanitizer sees any read past its end. */
    char *exact = memcpy(mem_alloc(text.length + !text.length), buffer_string(&text), text.length);
    char *native = translated(exact, text.length);
    CU_ASSERT(native || round >= COUNT_OF(seeds));
    if (native) {
      accepted++;
      assert_translation(native, native);
    }
    mem_free(native);
    mem_free(exact);
    buffer_free(&text);
  }
  CU_ASSERT(accepted > ROUNDS / 50 && accepted < ROUNDS / 2);
}
