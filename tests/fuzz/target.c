#include "tests/fuzz/target.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/limit.h"
#include "rdf/batch.h"
#include "rdf/write.h"
#include "server/log.h"

static const struct {
  const char *name;
  FuzzTarget run;
} targets[] = {{"rdf", fuzz_rdf},       {"sparql", fuzz_sparql},     {"languages", fuzz_languages},
               {"tables", fuzz_tables}, {"messages", fuzz_messages}, {"server", fuzz_server},
               {"stored", fuzz_stored}};

/* What would run long is then refused soon, and the refusals are fuzzed too. */
static void lower_limits(void) {
  limit_set(LIMIT_ROUNDS, 30);
  limit_set(LIMIT_VIEW_PASSES, 30);
  limit_set(LIMIT_GENERATIONS, 10);
  limit_set(LIMIT_EMITTED_EVENTS, 200);
  limit_set(LIMIT_STORE_CHANGES, 500);
  limit_set(LIMIT_REGEX_WORK, 10000);
  limit_set(LIMIT_TERM_SIZE, 0);
  limit_set(LIMIT_EVENT_TRIPLES, 300);
  limit_set(LIMIT_QUERY_MEMORY, 1 << 20);
}

FuzzTarget target_start(const char *name) {
  lower_limits();
  log_set_level(LOG_LEVEL_ERROR);
  (void)signal(SIGPIPE, SIG_IGN);
  for (size_t i = 0; name && i < COUNT_OF(targets); i++)
    if (strcmp(name, targets[i].name) == 0)
      return targets[i].run;
  (void)fprintf(stderr, "there is no fuzz target '%s'\n", name ? name : "");
  exit(2);
}

void promise_broken(const char *test, const char *file, int line) {
  (void)fprintf(stderr, "%s:%d: broken promise: %s\n", file, line, test);
  abort();
}

void require_same(Buffer *one, Buffer *other) {
  bool are_same = one->length == other->length &&
                  memcmp(buffer_string(one), buffer_string(other), one->length) == 0;
  if (!are_same)
    (void)fprintf(stderr, "--- one\n%s\n--- other\n%s\n", buffer_string(one), buffer_string(other));
  REQUIRE(are_same);
}

unsigned take_choice(Slice *input) {
  if (!input->length)
    return 0;
  unsigned choice = (unsigned char)input->text[0];
  *input = slice_after(*input, 1);
  return choice;
}

Slice take_part(Slice *input) {
  const char *end = memchr(input->text, 0x1e, input->length);
  Slice part = {input->text, end ? (size_t)(end - input->text) : input->length};
  *input = slice_after(*input, part.length + (end != NULL));
  return part;
}

Buffer take_chunk(Slice *input, uint64_t *random, size_t longest) {
  size_t length = 1 + hash_mix(++*random) % longest;
  length = length < input->length ? length : input->length;
  Buffer chunk = {memcpy(mem_alloc(length), input->text, length), length, length};
  *input = slice_after(*input, length);
  return chunk;
}

static void describe_triples(const WeirBatch *batch, size_t first, size_t count, Buffer *out) {
  for (size_t i = first; i < first + count; i++) {
    Triple triple = batch->triples.items[i];
    write_quad(out, &(Quad){triple.s, triple.p, triple.o, 0});
  }
}

void describe_batch(WeirBatch *batch, Buffer *out) {
  for (size_t i = 0; batch && i < weir_batch_count(batch); i++) {
    const WeirError *error = weir_batch_error(batch, i);
    const BatchItem *item = &batch->items.items[i];
    if (error) {
      REQUIRE(error->status != WEIR_OK && error->message[0]);
      Buffer shown = {0};
      error_format(&shown, error, NULL);
      buffer_free(&shown);
      buffer_printf(out, "error at %u\n", error->line);
      continue;
    }
    write_term(out, item->name);
    buffer_printf(out, " at %lld\n", (long long)item->time);
    describe_triples(batch, item->first, item->count, out);
    describe_triples(batch, item->meta_first, item->meta_count, out);
  }
  weir_batch_free(batch);
}

ServerOptions small_server_options(void) {
  return (ServerOptions){.bind = "127.0.0.1",
                         .base = "http://e/",
                         .limits = {.message_bytes = 1 << 16,
                                    .connections = 100,
                                    .subscriptions = 100,
                                    .backlog_bytes = 1 << 20,
                                    .query_bytes = 1 << 20,
                                    .query_work = 5000,
                                    .query_time = WEIR_SECOND}};
}
