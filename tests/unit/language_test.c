/* What weir adds to SPARQL: scripts, streams, windows, events, dialects and parameters. */
#include "base/buffer.h"
#include "sparql/parameters.h"
#include "tests/unit/scripts.h"

TEST(language, names) {
  ASSERT_TEXT(parsed("ASK {} ; # @name second of four\nPREFIX a: <urn:a:> ASK {} ;\n"
                     "# @name unused\nREGISTER CHANGES my-query.v2 AS ASK {} ; ASK {} ;"),
              "q.1 {bgp}\nsecond {bgp}\nmy-query.v2 CHANGES {bgp}\nq.4 {bgp}");
  ASSERT_TEXT(parsed("ASK { # @name inner\n}"), "q {bgp}");
  ASSERT_TEXT(parsed("# @name a\nASK {} ;\n# @name a\nASK {}"),
              "4:1: two statements are named 'a'");
  ASSERT_HOLDS(parsed("# nothing"), "warning: there are no statements");
}

TEST(language, rules_and_views) {
  ASSERT_TEXT(parsed("DELETE { :a :p 1 } INSERT { STREAM :s { :a :p 2 GRAPH ?g { :a :p 3 } } } "
                     "CONSTRUCT { GRAPH :h { :a :p 4 } } WHERE {}"),
              "q delete(:a :p 1) insert(:a :p 2 on :s) insert(:a :p 3 in ?g on :s) "
              "construct(:a :p 4 in :h) {bgp}");
  ASSERT_TEXT(parsed("WITH :g INSERT { STREAM :s { :a :p 1 } :a :p 2 } WHERE {}"),
              "q insert(:a :p 1 on :s) insert(:a :p 2 in :g) from(:g) {bgp}");
  ASSERT_TEXT(parsed("REGISTER VIEW :v AS CONSTRUCT WHERE { ?s :p 1 }"),
              "q view(?s :p 1 in :v) {bgp ?s :p 1}");
  ASSERT_HOLDS(parsed("INSERT {} DELETE {} WHERE {}"), "in the order DELETE, INSERT, CONSTRUCT");
  ASSERT_HOLDS(parsed("DELETE { STREAM :s {} } WHERE {}"), "an event is emitted by INSERT");
}

TEST(language, windows) {
  static const char *const cases[][2] = {
      {"[RANGE 1m 30s SLIDE 5s]", "[RANGE 90s STEP 5s]"},
      {"[range 3000ms ]", "[RANGE 3s]"},
      {"[RANGE 10 STEP 2]", "[RANGE 10ms STEP 2ms]"},
      {"[RANGE 5 min TUMBLING]", "[RANGE 5m STEP 5m]"},
      {"[RANGE PT1h STEP PT0.5S]", "[RANGE 1h STEP 500ms]"},
      {"[RANGE 'PT01M'^^xsd:duration]", "[RANGE 1m]"},
      {"[SLIDE 30s STEP 10s] EMIT ON_CLOSE", "[RANGE 30s STEP 10s]"},
      {"[FROM NOW-PT2H TO NOW-PT1H STEP PT1H]", "[RANGE 1h STEP 1h DELAY 1h]"},
      {"[FROM NOW - 5s TO NOW]", "[RANGE 5s]"},
      {"[ELEMENTS 10 STEP 2]", "[EVENTS 10 STEP 2]"},
      {"[RANGE TRIPLES 10]", "[TRIPLES 10]"},
      {"[RANGE 3 TRIPLES]", "[TRIPLES 3]"},
      {"[now]", "[NOW]"},
      {"[ALL]", "[ALL]"},
      {"[FROM 2026-01-01T02:00:00+02:00]", "[FROM \"2026-01-01T00:00:00Z\"]"},
      {"[PARTITION BY ?s ?o EVENTS 2]", "[PARTITION BY ?s ?o EVENTS 2]"},
      {"[RANGE 0s]", "1:24: bad range '0s': it must be longer than zero"},
      {"[RANGE 1s STEP -5s]", "bad step '-5s': a duration cannot be negative"},
      {"[RANGE 99999999999999999999d]", "bad range '99999999999999999999d'"},
      {"[RANGE 5parsecs]", "bad range '5parsecs'"},
      {"[RANGE 5s STPE 1s]", "did you mean STEP?"},
      {"[RANGE]", "expected a duration"},
      {"[EVENTS 0]", "bad count '0'"},
      {"[EVENTS 99999999999999999999]", "at most 1000000000"},
      {"[FROM '2026-02-30T00:00:00Z']", "bad time '2026-02-30T00:00:00Z'"},
      {"[FROM '2026-02-02' TO '2026-02-01']", "TO must be later than FROM"},
      {"[PARTITION BY ?k EVENTS 1]", "?k, which the block does not bind"},
      {"[PAST 1s FUTURE 1s]", "[PAST d FUTURE d] is not supported"},
      {"[RANGE 1s STEP 1s EMIT EARLY_AND_FINAL]", "EMIT EARLY_AND_FINAL is not supported"},
      {"[RANGE 1s LATENESS 1s]", "use --lateness"},
  };
  Buffer text = {0};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    text.length = 0;
    buffer_printf(&text, "ASK { STREAM :s %s { ?s :p ?o } }", cases[i][0]);
    ASSERT_HOLDS(parsed(buffer_string(&text)), cases[i][1]);
  }
  buffer_free(&text);
}

TEST(language, event_calls_become_variables_of_the_graph_block) {
  ASSERT_TEXT(parsed("ASK { GRAPH ?e {} GRAPH ?e {} FILTER(weir:time(?e) = weir:time(?e)) }"),
              "q {filter ?_time1 = ?_time1 "
              "{join {graph ?e ?_time1 := time {bgp}} {graph ?e {bgp}}}}");
  ASSERT_TEXT(parsed("ASK { { GRAPH ?e {} } UNION { GRAPH ?e {} } BIND(weir:meta(?e, :p) AS ?m) }"),
              "q {bind ?m := ?_meta2 {union {graph ?e ?_meta2 := meta :p {bgp}} "
              "{graph ?e ?_meta2 := meta :p {bgp}}}}");
  ASSERT_TEXT(parsed("SELECT (weir:time(?e) AS ?t) { SELECT ?e { GRAPH ?e {} } GROUP BY ?e }"),
              "q {select ?t {bind ?t := ?_time2 {select ?e ?_time2 {group ?e ?_time2 "
              "{graph ?e ?_time2 := time {bgp}}}}}}");
  ASSERT_TEXT(parsed("ASK { GRAPH ?e { ?s :p 1 FILTER(weir:time(?e)) } }"),
              "q {filter ?_time2 {graph ?e ?_time2 := time {bgp ?s :p 1}}}");
  ASSERT_TEXT(parsed("ASK { GRAPH ?a {} FILTER EXISTS { GRAPH ?b {} "
                     "FILTER(weir:time(?a) < weir:time(?b)) } }"),
              "q {filter EXISTS {filter ?_time2 < ?_time3 {graph ?b ?_time3 := time {bgp}}} "
              "{graph ?a ?_time2 := time {bgp}}}");
  ASSERT_HOLDS(parsed("ASK { ?e :p 1 FILTER(weir:time(?e)) }"), "1:22: weir:time(?e) needs");
  ASSERT_HOLDS(parsed("ASK { GRAPH ?e {} FILTER(weir:meta(?e, ?p)) }"), "as a constant");
}

static const char *parsed_as_instans(const char *text) {
  return script_summary(text, (WeirSource){0}, (ParseOptions){.instans = true});
}

TEST(language, instans_sees_the_graph_variable_inside_its_block) {
  const char *text = "ASK { GRAPH ?g { FILTER(STR(?g)) ?s :p ?o } }";
  ASSERT_TEXT(parsed_as_instans(text), "q {filter STR(?g) {graph ?g {bgp ?s :p ?o}}}");
  ASSERT_HOLDS(parsed(text),
               "{graph ?g {filter STR(?g) {bgp ?s :p ?o}}}\nwarning: ?g is not bound");
  ASSERT_TEXT(parsed_as_instans("ASK { GRAPH ?g { ?s :p 1 BIND(?g AS ?x) ?s :q 2 } }"),
              "q {join {bind ?x := ?g {graph ?g {bgp ?s :p 1}}} {graph ?g {bgp ?s :q 2}}}");
  ASSERT_TEXT(parsed_as_instans("ASK { GRAPH ?g { FILTER(?g) FILTER EXISTS { ?s :p 1 } } }"),
              "q {filter ?g && EXISTS {graph ?g {bgp ?s :p 1}} {graph ?g {bgp}}}");
  ASSERT_TEXT(parsed("ASK { GRAPH ?g { ?g :p ?o FILTER(?g) } }"),
              "q {graph ?g {filter ?g {bgp ?g :p ?o}}}");
}

TEST(language, c_sparql) {
  ASSERT_TEXT(parsed("REGISTER QUERY q1 COMPUTED EVERY 2s AS PREFIX a: <urn:a:> "
                     "ASK FROM STREAM a:s [RANGE 5s] FROM :g { ?s :p 1 }"),
              "q1 from(:g) merge a:s[RANGE 5s STEP 2s] {bgp ?s :p 1}");
  ASSERT_TEXT(parsed("REGISTER STREAM out AS CONSTRUCT { ?s :q 1 } FROM STREAM :s [NOW] {}"),
              "out insert(?s :q 1 on <out>) construct(?s :q 1) merge :s[NOW] {bgp}");
  ASSERT_TEXT(parsed("ASK FROM NAMED STREAM :s [NOW] { GRAPH ?g { ?s :p 1 } }"),
              "q {join {stream :s [NOW] {bgp ?s :p 1}} {values ?g (:s)}}");
  ASSERT_TEXT(parsed("ASK FROM STREAM :s [ALL] { ?a :p ?b FILTER(f:timestamp(?a, :p, ?b)) }"),
              "q merge :s[ALL] {filter COALESCE(?_timestamp4, false) {optional {bgp ?a :p ?b} "
              "{group ?a ?b ?_timestamp4 := MAX(?_time3) "
              "{stream :s [ALL] {graph ?_event2 ?_time3 := millis {bgp ?a :p ?b}}}}}}");
}

TEST(language, a_lone_query_emits_nothing) {
  ASSERT_TEXT(script_summary("REGISTER STREAM :out AS CONSTRUCT { :a :p 1 } {}", (WeirSource){0},
                             (ParseOptions){.grammar = GRAMMAR_QUERY}),
              "urn:x:out construct(:a :p 1) {bgp}");
}

TEST(language, having_sees_what_a_stream_query_selects) {
  ASSERT_TEXT(parsed("SELECT (COUNT(*) AS ?n) { STREAM :s [ALL] {} } HAVING(?n > 1)"),
              "q {select ?n {filter ?n > 1 {bind ?n := ?_agg0 "
              "{group ?_agg0 := COUNT(*) {stream :s [ALL] {bgp}}}}}}");
}

TEST(language, rsp_ql_and_cqels) {
  ASSERT_TEXT(parsed("REGISTER RStream <o> AS ASK FROM NAMED WINDOW :w ON STREAM :s [RANGE 9] "
                     "{ WINDOW :w { _:b :p 1 } }"),
              "o RSTREAM {stream :s [RANGE 9ms] {bgp ?_b0 :p 1}}");
  ASSERT_TEXT(parsed("CONSTRUCT ISTREAM {} FROM NAMED WINDOW :a ON :s [NOW] "
                     "FROM NAMED WINDOW :b ON :s [ALL] { WINDOW ?w { _:b :p 1 } }"),
              "q ISTREAM {union {join {stream :s [NOW] {bgp ?_b1 :p 1}} {values ?w (:a)}} "
              "{join {stream :s [ALL] {bgp ?_b1 :p 1}} {values ?w (:b)}}}");
  ASSERT_HOLDS(parsed("ASK { WINDOW :w {} }"), "1:14: no window is declared for :w");
  ASSERT_TEXT(parsed("SELECT ?a, ?b FROM STREAM Air [RANGE 10s] FROM STATIC :g { STREAM Air {} }"),
              "q from(:g) {select ?a ?b {stream <Air> [RANGE 10s STEP 10s] {bgp}}}");
  ASSERT_HOLDS(parsed("ASK { FILTER(SEQ(?a; ?b)) }"), "SEQ is not supported");
  ASSERT_TEXT(parsed("ASK FROM NAMED :g { STREAM<s> {} }"), "q named(:g) {stream <s> {bgp}}");
}

static const char *parsed_with(const char *text, const char *name, const char *value) {
  WeirParameter parameter = {name, value};
  return script_summary(text, (WeirSource){.parameters = &parameter, .parameter_count = 1},
                        (ParseOptions){0});
}

TEST(language, parameters_stand_wherever_constants_do) {
  ASSERT_TEXT(parsed_with("# @input $in\n# @param d duration = 1.5s\n# @param n integer=3\n"
                          "# @param p iri = :p\n"
                          "SELECT ?s { STREAM $in [RANGE $d] { ?s $p+ ?n } "
                          "STREAM ?in [EVENTS $n] {} FILTER($d && BOUND($n)) } LIMIT $n",
                          "in", "http://h/s?a=1"),
              "q {select ?s LIMIT 3 {filter \"PT1.5S\"^^xsd:dayTimeDuration && true {join "
              "{stream <http://h/s?a=1> [RANGE 1500ms] {path ?s :p+ 3}} "
              "{stream <http://h/s?a=1> [EVENTS 3] {bgp}}}}}");
  ASSERT_HOLDS(parsed("# @param n number = 1\nSELECT $n {}"), "is a parameter and so a constant");
}

TEST(language, parameters_are_single_terms_of_their_type) {
  static const char *const cases[][3] = {
      {"number", "-2.5", ":p -2.5}"},
      {"number", "1 . ?s ?p ?o", "parameter 'x' (number) cannot be '1 . ?s ?p ?o'"},
      {"number", "", "expected a number"},
      {"integer", "1.5", "expected a whole number"},
      {"boolean", "true", ":p true}"},
      {"string", "a\" } #", ":p \"a\\\" } #\"}"},
      {"iri", ":a/b", ":p <urn:x:a/b>}"},
      {"iri", "weir:late", ":p weir:late}"},
      {"iri", "<a>", ":p <a>}"},
      {"iri", "<a> . ?s ?p <b>", "an IRI holds no space"},
      {"stream", "plain", "expected an absolute IRI"},
      {"duration", "soon", "parameter 'x' (duration) cannot be 'soon'"},
      {"time", "2026-01-01", "\"2026-01-01T00:00:00Z\"^^xsd:dateTime"},
      {"term", "'1'^^xsd:int", ":p \"1\"^^xsd:int}"},
      {"term", "?y", "expected an absolute IRI"},
  };
  Buffer text = {0};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    text.length = 0;
    buffer_printf(&text, "# @param x %s\nASK { :s :p $x }", cases[i][0]);
    ASSERT_HOLDS(parsed_with(buffer_string(&text), "x", cases[i][1]), cases[i][2]);
  }
  buffer_free(&text);
  ASSERT_HOLDS(parsed("# @param limit number\nASK {}"), "1:10: parameter 'limit' (number) is miss");
  ASSERT_HOLDS(parsed_with("# @param limit number\nASK {}", "limit", "x"), "cannot be 'x'");
  ASSERT_HOLDS(parsed_with("# @param limit number = 1\nASK {}", "limt", "1"),
               "unknown parameter 'limt'; did you mean 'limit'?");
}

TEST(language, each_instance_has_its_own_iri) {
  const char *text = "# @param n number = 1\n# @param g graph = $instance/state\n"
                     "ASK { GRAPH $g { $instance :p ?instance } }";
  char *first = mem_string(parsed(text));
  ASSERT_HOLDS(first, "{graph <urn:weir:instance:q:");
  ASSERT_HOLDS(first, "/state> {bgp <urn:weir:instance:q:");
  ASSERT_HOLDS(first, ":p ?instance}");
  ASSERT_TEXT(parsed_with(text, "n", "1"), first);
  CU_ASSERT_STRING_NOT_EQUAL(parsed_with(text, "n", "2"), first);
  mem_free(first);
  ASSERT_TEXT(parsed("ASK { $instance :p 1 }"), "q {bgp ?instance :p 1}");
}

TEST(language, declarations_are_read_without_values) {
  const char *text = "\xef\xbb\xbf# @summary One\r\n# @summary two.\r\n"
                     "# @input $in  Readings\r\n"
                     "# @param label string = \"a b\"  What it says\r\n"
                     "# @output <urn:x:state> The state\r\n"
                     "ASK { ?s ?p '''\n# @param hidden number\n''' }";
  Declarations declared;
  CU_ASSERT_EQUAL_FATAL(
      declarations_read(&(WeirSource){.text = text, .length = strlen(text)}, &declared, NULL),
      WEIR_OK);
  ASSERT_TEXT(declared.summary, "One two.");
  CU_ASSERT_FATAL(declared.parameters.count == 2 && declared.outputs.count == 1);
  const ParameterDeclaration *parameters = declared.parameters.items;
  CU_ASSERT(parameters[0].type == PARAMETER_STREAM && !parameters[0].default_value);
  ASSERT_TEXT(parameters[0].description, "Readings");
  ASSERT_TEXT(parameters[1].default_value, "\"a b\"");
  ASSERT_TEXT(parameters[1].description, "What it says");
  ASSERT_TEXT(declared.outputs.items[0].name, "<urn:x:state>");
  declarations_free(&declared);
}
