/* Framing, event time and recovery. Each text is read whole and a byte at a time. */
#include "tests/unit/harness.h"
#include "tests/unit/reader_support.h"

#define CHECK_WITH(text, expected, ...)                                                            \
  check(text, (WeirReaderOptions){__VA_ARGS__}, false, expected, __LINE__)
#define CHECK(text, expected) CHECK_WITH(PREFIXES text, expected, 0)
#define CHECK_MESSAGE(text, expected)                                                              \
  check(text, (WeirReaderOptions){.name = "in"}, true, expected, __LINE__)

/* Lines of N-Quads are read both as that syntax and as a guess. */
#define CHECK_QUADS(text, expected)                                                                \
  (CHECK_WITH(text, expected, 0), CHECK_WITH(text, expected, .syntax = WEIR_NQUADS))
#define QUAD(subject, value, graph) "<x:" subject "> <x:v> " value " <x:" graph "> .\n"
#define QUAD_AT(name, second)                                                                      \
  "<x:" name "> <http://www.w3.org/ns/prov#generatedAtTime> \"1970-01-01T00:00:0" #second          \
  "Z\"^^<http://www.w3.org/2001/XMLSchema#dateTime> .\n"
#define META(name) " " name " generatedAtTime T\n"

static void check(const char *text, WeirReaderOptions options, bool is_verbose,
                  const char *expected, unsigned line) {
  Buffer out = {0};
  for (size_t longest = 0; longest < 2; longest++) {
    Reading reading = {.options = options, .longest_chunk = longest, .is_verbose = is_verbose};
    harness_assert_text(read_events(text, strlen(text), reading, &out), expected, __FILE__, line);
  }
  buffer_free(&out);
}

TEST(reader, time_before_inside_or_after) {
  CHECK(AT(":e1", 1) ":e1 { :a :v 1 }\n"
                     ":e2 { :a :v 2 . " AT(
                         ":e2", 2) "}\n"
                                   ":e3 { :a :v 3 }\n" AT(":e3", 3) "GRAPH :e4 { :a :v 4 }\n" AT(
                                       ":e4", 4) ":e4 :from :lab .\n"
                                                 ":e5 {}",
        "e1@1 {a v 1}" META("e1") "e2@2 {a v 2, e2 generatedAtTime T}\n"
                                  "e3@3 {a v 3}" META(
                                      "e3") "e4@4 {a v 4} e4 generatedAtTime T, e4 from lab\n"
                                            "e5 {}\n");
}

TEST(reader, a_time_that_came_too_late_makes_the_next_event_wait) {
#define OBSERVED(name, second) name " { :a sosa:resultTime " TIME(1) " }" AT(name, second)
  CHECK(AT(":e1", 1) ":e1 {}" OBSERVED(":e2", 2) OBSERVED(":e3", 3),
        "e1@1 {}" META("e1") "e2@1 {a resultTime T}\ne3@3 {a resultTime T}" META("e3"));
}

TEST(reader, one_name_for_every_event) {
  const char *expected = "g@1 {a v 1}" META("g") "g@2 {a v 2}" META("g");
  CHECK(AT(":g", 1) ":g { :a :v 1 }" AT(":g", 2) ":g { :a :v 2 }", expected);
  CHECK(":g { :a :v 1 }" AT(":g", 1) ":g { :a :v 2 }" AT(":g", 2), expected);
}

TEST(reader, all_times_ahead_of_all_graphs) {
  CHECK("{" AT(":e2", 2) AT(":e1", 1) AT(":other", 3) ":e2 :from :lab }\n:e1 {} :e2 {}",
        "e1@1 {}" META("e1") "e2@2 {} e2 generatedAtTime T, e2 from lab\n"
                             "_:b0n1 {other generatedAtTime T}\n");
}

TEST(reader, sources_of_time_have_an_order) {
  CHECK(":e { :a sosa:resultTime " TIME(3) ", " TIME(5) ", " TIME(4) " }",
        "e@5 {a resultTime T, a resultTime T, a resultTime T}\n");
  CHECK(":e { :a sosa:resultTime " TIME(5) " }" AT(":e", 2), "e@2 {a resultTime T}" META("e"));
  CHECK(":e {" AT(":a", 2) "}", "e {a generatedAtTime T}\n");
  CHECK_WITH(PREFIXES AT(":e", 5) ":e { :a :at " TIME(2) " }", "e@2 {a at T}" META("e"),
             .time_property = "x:at");
  CHECK_WITH(PREFIXES ":e { :a sosa:resultTime '1970-01-01T01:00:07'^^xsd:dateTime }"
                      ":f { :a sosa:resultTime '1970-01-01T01:00:07.000001' }",
             "e@7 {a resultTime T}\nf@7.000001 {a resultTime \"1970-01-01T01:00:07.000001\"}\n",
             .zone_minutes = 60);
}

TEST(reader, a_malformed_time_skips_its_event) {
  CHECK(":e1 prov:generatedAtTime 'noon' .\n:e1 { :a :v 1 }\n"
        ":e2 {\n :a sosa:resultTime '1970-02-30T00:00:00Z'^^xsd:dateTime }\n" AT(
            ":e3", 3) ":e3 { :a sosa:resultTime 'unused' }",
        "!2:26\n!5:21\ne3@3 {a resultTime \"unused\"}" META("e3"));
}

TEST(reader, other_default_triples_are_an_event) {
  CHECK(":a :v 1 . :a :v 2, 1 .", "_:b0n1 {a v 1, a v 2}\n");
  CHECK(":a :v 0 ." AT(":e", 1) ":e { :a :v 1 } :e :late 1 . :a :v 2 .",
        "_:b0n1 {a v 0}\ne@1 {a v 1}" META("e") "_:b0n2 {a v 2}\n");
}

TEST(reader, duplicates_are_removed) {
  CHECK(":e { :a :v 1, 01, 1, '1'^^xsd:integer }", "e {a v 1, a v 01}\n");
  CHECK(":e { :a :v 1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,1,2,3,1 }", "e {a v 1, a v 2, a v 3}\n");
}

TEST(reader, messages) {
  const char *expected = "_:b0n1 {_:b0_a v 1}\n_:b0m2n1 {_:b0m2_a v 2}\n";
  CHECK("VERSION '1.2-messages'\n_:a :v 1 .\nMESSAGE\nMESSAGE\n_:a :v 2 .\nMESSAGE", expected);
  CHECK("@version '1.2-messages' . _:a :v 1 . @message . @message . _:a :v 2 .", expected);
  CHECK("_:a :v 1 .\n# @message\n#@message\n_:a :v 2 . # @messages\n", expected);
  CHECK_QUADS("VERSION \"1.2-messages\"\n" QUAD("a", "_:x", "g") "MESSAGE\n" QUAD("a", "_:x", "g"),
              "g {a v _:b0_x}\ng {a v _:b0m1_x}\n");
  CHECK(":a :v 1 . :a :v ? . :a :v 2 .\nMESSAGE\n:a :v 3 .", "!2:17\n_:b0m1n1 {a v 3}\n");
}

TEST(reader, blank_nodes_have_a_scope) {
  CHECK_WITH("_:g { _:B1 <x:v> _:b1, [] }", "_:b7_g {_:b7_B1 v _:b7_b1, _:b7_B1 v _:b7n1}\n",
             .scope = 7);
}

TEST(reader, a_dot_may_follow_a_graph) {
  CHECK(":e1 {} .\n" AT(":e1", 1) ":e2 {}. .", "e1@1 {}" META("e1") "e2 {}\n!4:9\n");
}

TEST(reader, a_prefix_may_change) {
  CHECK(":e { :a :v :b } PREFIX : <x:new> :e { :a :v :b }", "e {a v b}\nnewe {newa newv newb}\n");
}

TEST(reader, runs_of_quads) {
  CHECK_QUADS(QUAD_AT("e", 1) QUAD("a", "\"1\"", "e") QUAD("b", "\"1\"", "e")
                  QUAD("a", "\"2\"", "f") QUAD_AT("f", 2) QUAD("a", "\"3\"", "e"),
              "e@1 {a v \"1\", b v \"1\"}" META("e") "f@2 {a v \"2\"}" META("f") "e {a v \"3\"}\n");
}

TEST(reader, a_bad_quad_costs_its_run) {
#define FIRST QUAD("a", "<x:1>", "e")
#define LAST QUAD("c", "<x:3>", "g")
#define MIDDLE QUAD("b", "<x:2>", "f")
#define AROUND(error) "e {a v 1}\n" error "\ng {c v 3}\n"
  CHECK_QUADS(FIRST QUAD("b", "bad", "f") MIDDLE LAST, AROUND("!2:13"));
  CHECK_QUADS(FIRST MIDDLE QUAD("z", "\"open", "f") LAST, AROUND("!3:13"));
  CHECK_QUADS(FIRST MIDDLE "garbage\n" MIDDLE LAST, AROUND("!3:1"));
  CHECK_QUADS(FIRST MIDDLE "<x:b> <x:v>\n" LAST, AROUND("!3:12"));
  CHECK_QUADS(FIRST "garbage\n" LAST, AROUND("!2:1"));
  CHECK_QUADS(FIRST QUAD_AT("f", 2) "<x:z> <x:v>\n" MIDDLE LAST, AROUND("!3:12"));
  CHECK_QUADS(FIRST "<x:b> <x:v> \"cut", "e {a v 1}\n!2:13\n");
  CHECK_QUADS(QUAD("b", "bad", "f") MIDDLE LAST, "!1:13\ng {c v 3}\n");
}

TEST(reader, a_bad_graph_is_skipped_with_its_metadata) {
#define BEFORE(bad)                                                                                \
  AT(":e1", 1) ":e1 { :a :v 1 }\n" AT(":e2", 2) bad "\n" AT(":e3", 3) ":e3 { :a :v 3 }"
#define AFTER(bad)                                                                                 \
  ":e1 { :a :v 1 }\n" AT(":e1", 1) "\n" bad "\n" AT(":e2", 2) ":e3 { :a :v 3 }\n" AT(":e3", 3)
#define REST(error) "e1@1 {a v 1}" META("e1") error "\ne3@3 {a v 3}" META("e3")
#define CHECK_BAD(bad, error) (CHECK(BEFORE(bad), REST(error)), CHECK(AFTER(bad), REST(error)))
  CHECK_BAD(":e2 { :a :v no:x ; :w \"}\", <x:#'>, '''\n}''' # }\n }", "!5:13");
  CHECK_BAD(":e2 { :a :v \"open }", "!5:13");
  CHECK_BAD(":e2 { :a :v \"\"\"open }", "!5:13");
  CHECK_BAD(":e2 { :a :v <x:a b> }", "!5:17");
  CHECK_BAD(":e2 { :a :v \"\xe9\" }", "!5:14");
  CHECK_BAD(":e2 { :a :v :x { :b :v 2 } }", "!5:16");
  CHECK_BAD(":e2 { :a :v 2", "!6:1");
  CHECK_BAD(":e2 { :a :v 2 .", "!7:5");
  CHECK_BAD(":e2 bad { :a :v 2 }", "!5:5");
}

TEST(reader, a_bad_statement_between_graphs) {
  CHECK("garbage\n" AT(":e", 1) ":e {}", "!2:1\ne@1 {}" META("e"));
  CHECK(":e1 prov:generatedAtTime 'x\n:e1 {}\n:e2 {}", "!2:26\ne2 {}\n");
  CHECK(":e1 {}\n:e1 prov:generatedAtTime no:x .\n:e2 {}", "!3:26\ne2 {}\n");
  CHECK("no:e\n{ :a :v 1 }\n:e2 {}", "!2:1\ne2 {}\n");
  CHECK("@prefix y: <x:>\ny:e {}", "!3:1\ne {}\n");
  CHECK(":e1 {} }\n:e2 {}", "e1 {}\n!2:8\ne2 {}\n");
}

TEST(reader, errors_name_the_place_and_the_cause) {
  CHECK_MESSAGE("\r\n\r<x:\xc3\xa9> { <a> <b> no:c }\r\n",
                "in:3:17: the prefix 'no:' is not declared; add PREFIX no: <...>\n"
                "  <x:\xc3\xa9> { <a> <b> no:c }\n"
                "                  ^\n");
  CHECK_MESSAGE("<e> { <a> <b>\n\n",
                "in:1:14: the input ends inside a graph, where an object should follow\n"
                "  <e> { <a> <b>\n"
                "               ^\n");
}

/* Pushes the text, and checks what is finished and whether the reader waits. */
#define PUSH(text, expected, is_waiting) push(reader, text, expected, is_waiting, __LINE__)

static void push(WeirReader *reader, const char *text, const char *expected, bool is_waiting,
                 unsigned line) {
  Buffer out = {0};
  if (text)
    weir_reader_push(reader, text, strlen(text));
  else
    weir_reader_pause(reader);
  describe_items(reader, false, &out);
  harness_assert_text(buffer_string(&out), expected, __FILE__, line);
  harness_assert_text(weir_reader_is_waiting(reader) ? "waits" : "", is_waiting ? "waits" : "",
                      __FILE__, line);
  buffer_free(&out);
}

TEST(reader, an_event_goes_ahead_at_its_brace_when_it_can) {
  WeirReader *reader = weir_reader_new(&(WeirReaderOptions){0});
  PUSH(PREFIXES ":e1 { :a :v 1 }", "", true);
  PUSH(NULL, "e1 {a v 1}\n", false);
  PUSH(":e2 { :a :v 2}", "e2 {a v 2}\n", false);
  PUSH(AT(":e2", 2) ":e3 {}", "", true);
  PUSH(" :e3 prov:gen", "", false);
  PUSH("eratedAtTime " TIME(3) " .", "", true);
  PUSH(AT(":e4", 4) ":e4 { :a :v :b}", "e3@3 {}" META("e3") "e4@4 {a v b}" META("e4"), false);
  PUSH(":e5 { bad } :e6 {}", "", true);
  PUSH(NULL, "!4:22\ne6 {}\n", false);
  weir_reader_free(reader);
}

TEST(reader, a_long_token_does_not_hold_back_its_event) {
  static const char *const around[][2] = {{"\"", "\"}"}, {"'''", "'''}"}, {"<x:", ">}"},
                                          {":", "}"},    {"1 #", "\n}"},  {"1", "}"}};
  for (size_t i = 0; i < COUNT_OF(around); i++) {
    WeirReader *reader = weir_reader_new(&(WeirReaderOptions){0});
    PUSH(PREFIXES AT(":e", 1) ":e { :a :v ", "", false);
    PUSH(around[i][0], "", false);
    /* Scanning it anew for each push would take minutes. */
    for (size_t pushes = 0; pushes < 200000; pushes++)
      weir_reader_push(reader, "1111", 4);
    weir_reader_push(reader, around[i][1], strlen(around[i][1]));
    WeirBatch *batch = weir_reader_take(reader);
    CU_ASSERT(batch && weir_batch_count(batch) == 1 && !weir_batch_error(batch, 0));
    weir_batch_free(batch);
    weir_reader_free(reader);
  }
}

static const char *read_repeated(const char *start, const char *part, size_t count, const char *end,
                                 Buffer *out) {
  Buffer text = {0};
  buffer_add_string(&text, start);
  for (size_t i = 0; i < count; i++)
    buffer_add_string(&text, part);
  buffer_add_string(&text, end);
  read_events(text.bytes, text.length, (Reading){0}, out);
  buffer_free(&text);
  return out->bytes;
}

TEST(reader, limits) {
  Buffer out = {0};
  ASSERT_TEXT(read_repeated("<e> { ", "(", 200000, " }\n<f> {}", &out), "!1:100007\nf {}\n");
  const char *errors = read_repeated("", "?\n", 5000, "<e> {}\n?", &out);
  ASSERT_TEXT(strstr(errors, "!100:"), "!100:1\n!101:1\ne {}\n!5002:1\n");
  buffer_free(&out);
}

TEST(reader, a_message_of_rdfxml_is_an_event) {
#define DOCUMENT(body)                                                                             \
  "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'\n"                             \
  "xmlns='http://www.w3.org/ns/sosa/'>\n" body "</rdf:RDF>"
  CHECK_WITH(DOCUMENT("<Observation rdf:nodeID='o'><resultTime>1970-01-01T00:00:04Z</resultTime>"
                      "</Observation>"),
             "_:b0n1@4 {_:b0_o type Observation, _:b0_o resultTime \"1970-01-01T00:00:04Z\"}\n",
             .syntax = WEIR_RDFXML);
  CHECK_WITH(DOCUMENT("<Observation/><Observation>"), "!3:30\n", .syntax = WEIR_RDFXML);
}
