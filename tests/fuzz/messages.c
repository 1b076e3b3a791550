/* The parts of protocols that are read without a socket: endpoints' replies, forms, media types,
 * packed bodies and parameters. The first byte picks one. */
#include "connect/reply.h"
#include "rdf/write.h"
#include "server/command.h"
#include "server/media.h"
#include "server/tokens.h"
#include "server/unpack.h"
#include "tests/fuzz/target.h"

static const char *const columns[] = {"s", "x", "o"};

static WeirStatus take_row(void *out, const Term *row) {
  for (size_t i = 0; i < COUNT_OF(columns); i++)
    if (row[i])
      write_term_json(out, row[i]);
  return WEIR_OK;
}

static bool never_stops(void *unused) {
  (void)unused;
  return false;
}

static void read_reply(Buffer *text, const char *type) {
  Buffer out = {0};
  ServiceCall call = {.endpoint = "http://e/",
                      .columns = columns,
                      .width = COUNT_OF(columns),
                      .dict = dict_new(),
                      .sink = take_row,
                      .should_stop = never_stops,
                      .data = &out};
  WeirError error = {0};
  if (reply_read(reply_slice(text), type, &call, 1, &error) != WEIR_OK)
    REQUIRE(error.message[0]);
  dict_free(call.dict);
  buffer_free(&out);
}

static void read_form(Buffer *text) {
  Form form = {0};
  Problem problem;
  form_parse(&form, buffer_string(text), text->length, &problem);
  VEC_EACH (field, form) {
    Buffer encoded = {0}, decoded = {0};
    percent_encode(&encoded, field->value);
    percent_decode(&decoded, buffer_string(&encoded), encoded.length, true);
    REQUIRE(strcmp(buffer_string(&decoded), field->value) == 0);
    buffer_free(&encoded);
    buffer_free(&decoded);
    mem_free(iri_parameter("stream", field->value, "http://e/a/b", &problem));
  }
  form_free(&form);
}

static void read_header(const char *text) {
  static const Offer offers[] = {{"text/csv", "csv", 0}, {"text/turtle", "ttl turtle", 1}, {0}};
  char *header = mem_string(text);
  Problem problem;
  media_is(header, FORM_TYPE);
  media_choose(offers, NULL, header);
  media_choose(offers, header, NULL);
  media_read_syntax(header, &(WeirSyntax){0}, &problem);
  tokens_identify(&(Tokens){.is_enforced = true}, header, &(Agent){0}, &problem);
  mem_free(header);
}

void fuzz_messages(Slice input) {
  static const char *const types[] = {NULL, "application/sparql-results+json",
                                      "application/sparql-results+xml", "text/csv",
                                      "text/tab-separated-values"};
  unsigned choice = take_choice(&input) % (COUNT_OF(types) + 3);
  Buffer text = {0};
  buffer_add(&text, input.text, input.length);
  if (choice < COUNT_OF(types))
    read_reply(&text, types[choice]);
  else if (choice == COUNT_OF(types))
    read_form(&text);
  else if (choice == COUNT_OF(types) + 1)
    read_header(buffer_string(&text));
  else
    unpack(&text, 1 << 16, &(Problem){0});
  buffer_free(&text);
}
