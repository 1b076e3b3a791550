/* Standard SPARQL: the algebra that it becomes, and the errors. */
#include "base/buffer.h"
#include "tests/unit/scripts.h"

TEST(parser, filters_apply_to_the_whole_group_and_triples_merge) {
  ASSERT_TEXT(parsed("ASK { ?a :p ?b FILTER(?c) { ?b :q ?c } FILTER(?a) ?c a [] }"),
              "q {filter ?c && ?a {bgp ?a :p ?b . ?b :q ?c . ?c a ?_b3}}");
}

TEST(parser, optional_takes_the_filters_of_its_own_group_only) {
  ASSERT_TEXT(parsed("ASK { ?a :p ?b OPTIONAL { ?a :q ?c FILTER(?b) } }"),
              "q {optional ?b {bgp ?a :p ?b} {bgp ?a :q ?c}}");
  ASSERT_TEXT(parsed("ASK { OPTIONAL { { ?a :q ?c FILTER(?b) } } }"),
              "q {optional {bgp} {filter ?b {bgp ?a :q ?c}}}");
}

TEST(parser, bind_and_minus_close_the_join_before_them) {
  ASSERT_TEXT(parsed("ASK { ?a :p ?b BIND(1 AS ?c) ?a :q ?c MINUS { ?a :r 1 } }"),
              "q {minus {join {bind ?c := 1 {bgp ?a :p ?b}} {bgp ?a :q ?c}} {bgp ?a :r 1}}");
  ASSERT_HOLDS(parsed("ASK { ?a :p ?b BIND(1 AS ?b) }"), "1:26: BIND cannot set ?b");
  ASSERT_HOLDS(parsed("ASK { MINUS { ?a :p ?b } BIND(1 AS ?b) }"), "{bind ?b := 1 {minus");
}

TEST(parser, chains_are_flat) {
  ASSERT_TEXT(parsed("ASK { {} UNION {} UNION {} FILTER(?a || ?b && ?c && ?d || !?e) }"),
              "q {filter ?a || (?b && ?c && ?d) || !?e {union {bgp} {bgp} {bgp}}}");
}

TEST(parser, signs_next_to_numbers) {
  ASSERT_HOLDS(parsed("ASK { FILTER(?a -1*2+ -3 - - 4 NOT IN (+5)) }"),
               "(((?a - (1 * 2)) + -3) - (-(4))) NOT IN (+5)");
  ASSERT_TEXT(parsed("ASK { ?s :p +1. ?s :p+ 1.5 }"), "q {join {bgp ?s :p +1} {path ?s :p+ 1.5}}");
}

TEST(parser, paths_become_triples_where_they_can) {
  ASSERT_TEXT(parsed("ASK { ?s ^(:a/:b)/:c* ?o }"),
              "q {join {bgp ?_p2 :a ?_p3 . ?_p3 :b ?s} {path ?_p2 :c* ?o}}");
  ASSERT_TEXT(parsed("ASK { ?s !(:a|^:b) ?o }"), "q {path ?s !(:a)|(^!(:b)) ?o}");
}

TEST(parser, escapes) {
  ASSERT_TEXT(parsed("ASK { :a\\.b <urn:x:\\u0070> '''\\u00e9\\t\"''' , ''@EN-gb, '1'^^xsd:int }"),
              "q {bgp <urn:x:a.b> :p \"\xc3\xa9\\t\\\"\" . <urn:x:a.b> :p \"\"@en-GB . "
              "<urn:x:a.b> :p \"1\"^^xsd:int}");
}

TEST(parser, star_lists_variables_in_order_of_appearance) {
  ASSERT_HOLDS(parsed("SELECT * { ?z :p [ :q ?y ] OPTIONAL { ?y :r ?a } MINUS { ?z :p ?m } }"),
               "{select ?z ?y ?a {");
}

TEST(parser, subqueries_hide_what_they_do_not_project) {
  ASSERT_TEXT(parsed("ASK { ?a :p ?b { SELECT (?a + ?b AS ?c) ?a { ?a :q ?b } } FILTER(?c) }"),
              "q {filter ?c {join {bgp ?a :p ?b} "
              "{select ?c ?a {bind ?c := ?a + ?b' {bgp ?a :q ?b'}}}}}");
  ASSERT_TEXT(parsed("ASK { ?a :p ?b { SELECT * { ?a :q 1 MINUS { ?a :r ?b } } } }"),
              "q {join {bgp ?a :p ?b} {select ?a {minus {bgp ?a :q 1} {bgp ?a :r ?b'}}}}");
}

TEST(parser, grouping) {
  ASSERT_TEXT(parsed("SELECT ?k (SUM(?v) AS ?t) { ?s :v ?v } GROUP BY (STR(?s) AS ?k) "
                     "HAVING(SUM(?v) > 1) ORDER BY DESC(?t) ?v LIMIT 2 OFFSET 1"),
              "q {select ?k ?t ORDER BY -?t ?_agg5 OFFSET 1 LIMIT 2 {bind ?t := ?_agg2 "
              "{filter ?_agg2 > 1 {group ?k ?_agg2 := SUM(?v) ?_agg5 := SAMPLE(?v) "
              "{bind ?k := STR(?s) {bgp ?s :v ?v}}}}}}");
  ASSERT_TEXT(parsed("SELECT (MAX(?v) AS ?v) { ?s :v ?v }"),
              "q {select ?v {bind ?v := ?_agg1 {group ?_agg1 := MAX(?v') {bgp ?s :v ?v'}}}}");
  ASSERT_HOLDS(parsed("SELECT (weir:percentile(DISTINCT ?v, 99.5) AS ?p) {}"),
               "weir:percentile(DISTINCT ?v, 99.5)");
  ASSERT_HOLDS(parsed("SELECT (weir:percentile(?v, 101) AS ?p) {}"), "from 0 to 100");
  ASSERT_HOLDS(parsed("SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o }"), "1:8: ?s is neither grouped");
  ASSERT_HOLDS(parsed("SELECT (SUM(MAX(?v)) AS ?n) {}"), "1:13: the aggregate MAX");
  ASSERT_HOLDS(parsed("SELECT (COUNT(*) AS ?n) {} HAVING(?n > 1)"), "warning: HAVING runs before");
}

TEST(parser, updates) {
  ASSERT_TEXT(parsed("WITH :g DELETE { ?s :p ?o } INSERT { GRAPH :h { ?s :p [] } } WHERE {}"),
              "q delete(?s :p ?o in :g) insert(?s :p ?_b2 in :h) from(:g) {bgp}");
  ASSERT_TEXT(parsed("WITH :g DELETE { ?s :p 1 } USING NAMED :h WHERE {}"),
              "q delete(?s :p 1 in :g) from() named(:h) {bgp}");
  ASSERT_TEXT(parsed("DELETE WHERE { GRAPH ?g { ?s :p 1 } }"),
              "q delete(?s :p 1 in ?g) {graph ?g {bgp ?s :p 1}}");
}

TEST(parser, iri_calls_carry_the_base) {
  const char *text = "BASE <http://h/a/> ASK { FILTER(IRI('b') = <../c>) }";
  ASSERT_HOLDS(parsed(text), "IRI(\"b\"; BASE <http://h/a/>) = <http://h/c>");
  ASSERT_HOLDS(script_summary(text, (WeirSource){0}, (ParseOptions){.instans = true}),
               "IRI(\"b\") = <http://h/c>");
}

TEST(parser, errors_name_the_place_and_the_fix) {
  static const char *const cases[][2] = {
      {"ASK { ?s rdfs:label ?o }",
       "1:10: unknown prefix 'rdfs:'; add PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>"},
      {"PREFIX city: <urn:c:> ASK { ?s ctiy:a ?o }", "did you mean 'city:'?"},
      {"ASK { ?s http://h/p ?o }", "a full IRI is written in <>"},
      {"SELCT * {}", "1:1: expected a statement, such as SELECT, INSERT or REGISTER, found "
                     "'SELCT'; did you mean SELECT?"},
      {"ASK { ?s ?p ?o\r\n  OPTINAL {} }", "2:3: expected a pattern or '}', found 'OPTINAL'; did"},
      {"ASK { FILTER(STRLNE(?s)) }", "1:14: unknown function STRLNE; did you mean STRLEN?"},
      {"SELECT (MEDIAN(?v) AS ?m) {}", "did you mean weir:median?"},
      {"SELECT (weir:stdev(?v) AS ?m) {}", "did you mean weir:stddev?"},
      {"ASK { FILTER(STRLEN(?a, ?b)) }", "STRLEN takes 1 argument, not 2"},
      {"ASK { ?a :p ?b ?b :p ?c }", "1:16: expected '.', ';' or '}', found '?b'"},
      {"ASK { ?a :p 'x\n}", "1:13: the string is not closed"},
      {"ASK { ?a :p ?b ", "1:15: expected a pattern or '}', but the text ends"},
      {"ASK {} ASK {}", "1:8: expected ';'"},
      {"ASK { FILTER(?a<?b&&?c>1) }", "put a space after '<'"},
      {"ASK { FILTER(?a == 1) }", "equality is one '='"},
      {"SELECT COUNT(*) {}", "is written (expression AS ?name)"},
      {"@prefix a: <b> .", "with no '@'"},
      {"ASK { ?a :p '\xff' }", "1:14: byte 0xFF is not UTF-8"},
      {"ASK { _:a :p 1 OPTIONAL { _:a :p 2 } }", "1:27: the blank node _:a is used in two"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    ASSERT_HOLDS(parsed(cases[i][0]), cases[i][1]);
}

/* head, then `count` times the part, then as often the closer, then the tail. */
static const char *parsed_repeated(const char *head, const char *part, const char *closer,
                                   const char *tail, size_t count) {
  Buffer text = {0};
  buffer_add_string(&text, head);
  for (size_t i = 0; i < 2 * count; i++)
    buffer_add_string(&text, i < count ? part : closer);
  buffer_add_string(&text, tail);
  const char *summary = parsed(buffer_string(&text));
  buffer_free(&text);
  return summary;
}

TEST(parser, limits) {
  enum { MANY = 100000 };
  ASSERT_HOLDS(parsed_repeated("ASK ", "{", "}", "", MANY), "limit query-nesting=200");
  ASSERT_HOLDS(parsed_repeated("ASK { FILTER", "(", ")", "}", MANY), "brackets nest");
  ASSERT_HOLDS(parsed_repeated("INSERT DATA { :a :p ", "[ :p ", "]", "}", MANY), "brackets nest");
  ASSERT_HOLDS(parsed_repeated("ASK { ?s ", "(", ")", "?o }", MANY), "brackets nest");
  ASSERT_HOLDS(parsed_repeated("ASK { FILTER(1", "+1", "", ") }", MANY), "limit expression-length");
  ASSERT_HOLDS(parsed_repeated("ASK {", "OPTIONAL {}", "", "}", MANY), "limit expression-length");
  ASSERT_HOLDS(parsed_repeated("ASK { ?s :p", "|:p", "", " ?o }", MANY), "more than 250 steps");
  ASSERT_HOLDS(parsed_repeated("ASK {", "[] :p 1 .", "", "}", MANY), "more than 700 variables");
  ASSERT_HOLDS(parsed_repeated("ASK {", "?s :p 1 .", "", "}", MANY), "limit query-patterns=10000");
  ASSERT_HOLDS(parsed_repeated("ASK FROM NAMED WINDOW :a ON :s [NOW] FROM NAMED WINDOW :b ON :s "
                               "[NOW] ",
                               "{ WINDOW ?w ", "{}}", "", 50),
               "limit query-patterns=10000");
  ASSERT_HOLDS(parsed_repeated("ASK { GRAPH ?e {}", "FILTER(weir:time(?e))", "", "}", MANY),
               "in more than 200 places");
  ASSERT_HOLDS(parsed_repeated("ASK { FILTER(?a", "||?a", "", ") }", MANY), "q {filter ?a || ?a");
  ASSERT_HOLDS(parsed_repeated("ASK { {}", "UNION {}", "", "}", 2000), "q {union {bgp} {bgp}");
}
