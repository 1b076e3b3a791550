/* Any split of a text, whole or damaged, gives the same events and the same errors. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/harness.h"
#include "tests/unit/reader_support.h"

static const char *const trig_parts[] = {
    AT(":e1", 1) ":e1 { :a a :B ; :v 1, -2.50, +3e-1, .5, true ; :w \"x\"@en-GB . }\n",
    "GRAPH <x:e2> {\r\n  _:n.1 :v ( 1 [ :w () ] 'a\\tb\\u00e9\\U0001F600' ) .\r\n}\r\n" AT(":e2",
                                                                                           2),
    "[] { :\xc3\xa9.\\-%41 :v \"\"\"two\n\"lines\" \xe2\x82\xac\"\"\" ^^ <x:\\u0074>. }\n",
    "# a comment with } and \"\n:loose :v [ :w 007 ], \"\" .\n",
    "@prefix y: <x:y> .\nBASE <http://x/a/b>\n<../c> { y: sosa:resultTime " TIME(3) "}\n",
    "MESSAGE\n",
    "# @message\n",
    ":e3 prov:generatedAtTime \"never\" . :e3 {}\n",
};

static const char *const quad_parts[] = {
    "<x:a> <x:v> \"1\"^^<http://x/t> <x:e1> .\n",
    "<x:a> <x:v> \"\\n\xc3\xa9\"@da _:e2 . # note\r\n",
    "_:b <http://x/v> <x:c> <x:e1>.\n",
    "<x:e1> <http://www.w3.org/ns/prov#generatedAtTime> \"1970-01-01T00:00:01Z\" .\n",
    "MESSAGE\n",
};

static void add_long_token(Buffer *text, uint64_t *seed) {
  static const char *const shapes[][3] = {{"<x:a> <x:v> \"", "a\\\"", "\" .\n"},
                                          {":e { :a :v '''", "'' \n\\'", "''' }\n"},
                                          {":e { :a :v :", "a.\\#", " }\n"},
                                          {"<x:", "\xc3\xa9", "> {}\n"},
                                          {"#", "\\ ", "\n"},
                                          {"", "   \n", ""}};
  const char *const *shape = shapes[harness_random(seed, COUNT_OF(shapes))];
  buffer_add_string(text, shape[0]);
  for (uint64_t count = harness_random(seed, harness_random(seed, 8) ? 300 : 9000); count; count--)
    buffer_add_string(text, shape[1]);
  buffer_add_string(text, shape[2]);
}

static void damage(Buffer *text, uint64_t *seed) {
  static const char bytes[] = "{}[]()<>\"'\\#.;,:@^_%e1- \n\r\0\xc3\xef";
  size_t at = harness_random(seed, text->length);
  size_t cut = harness_random(seed, text->length - at < 30 ? text->length - at : 30);
  if (harness_random(seed, 3)) {
    text->bytes[at] = bytes[harness_random(seed, sizeof bytes - 1)];
  } else {
    memmove(text->bytes + at, text->bytes + at + cut, text->length - at - cut);
    text->length -= cut;
  }
}

static WeirSyntax make_text(Buffer *text, uint64_t *seed) {
  bool is_quads = harness_random(seed, 3) == 0;
  text->length = 0;
  buffer_add_string(text, is_quads ? quad_parts[0] : PREFIXES);
  for (uint64_t count = 1 + harness_random(seed, 8); count; count--) {
    if (harness_random(seed, 12) == 0)
      add_long_token(text, seed);
    else if (is_quads)
      buffer_add_string(text, quad_parts[harness_random(seed, COUNT_OF(quad_parts))]);
    else
      buffer_add_string(text, trig_parts[harness_random(seed, COUNT_OF(trig_parts))]);
  }
  for (uint64_t count = harness_random(seed, 5); count; count--)
    damage(text, seed);
  text->length -= harness_random(seed, 4) ? 0 : harness_random(seed, text->length);
  return harness_random(seed, 2) ? WEIR_SYNTAX_GUESS : is_quads ? WEIR_NQUADS : WEIR_TRIG;
}

TEST(reader, any_split_gives_the_same) {
  const char *setting = getenv("WEIR_READER_ROUNDS");
  uint64_t rounds = setting ? strtoull(setting, NULL, 10) : 3000;
  Buffer text = {0}, whole = {0}, split = {0};
  for (uint64_t round = 1; round <= rounds; round++) {
    uint64_t seed = round;
    Reading reading = {.options.syntax = make_text(&text, &seed), .is_verbose = true};
    read_events(text.bytes, text.length, reading, &whole);
    reading.seed = seed;
    reading.longest_chunk = round % 2 ? 1 : 1 + harness_random(&seed, 200);
    read_events(text.bytes, text.length, reading, &split);
    if (strcmp(split.bytes, whole.bytes) != 0) {
      printf("round %llu, on:\n%s\n", (unsigned long long)round, buffer_string(&text));
      break;
    }
  }
  ASSERT_TEXT(split.bytes, whole.bytes);
  buffer_free(&text);
  buffer_free(&whole);
  buffer_free(&split);
}
