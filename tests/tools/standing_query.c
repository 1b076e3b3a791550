/* standing-query QUERY SEED [GRAPH FILE]...
 *
 * Registers the query on an empty store, inserts the files' quads one at a time in a random order,
 * and then deletes them in another. A GRAPH of "" is the default graph. Prints each report as a
 * line of JSON, and after each of the two phases the current result and an empty line. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "engine/embed.h"
#include "engine/report_format.h"
#include "rdf/iri.h"

typedef struct {
  VEC(Quad) quads; /* their terms are retained */
  Term graph;
} Data;

static void check(WeirStatus status, const WeirError *error) {
  if (status != WEIR_OK) {
    (void)fprintf(stderr, "%s\n", error->message);
    _Exit(1);
  }
}

static void print_report(void *data, const WeirReport *report) {
  (void)data;
  Buffer line = {0};
  report_write_json(&(ReportOut){.text = &line, .full_at = SIZE_MAX}, report);
  puts(buffer_string(&line));
  buffer_free(&line);
}

static WeirStatus keep_quad(void *sink_data, const Quad *quad) {
  Data *data = sink_data;
  VEC_PUSH(data->quads, (Quad){quad->s, quad->p, quad->o, data->graph});
  terms_retain((Term[]){quad->s, quad->p, quad->o, data->graph}, 4);
  return WEIR_OK;
}

static WeirStatus insert_quad(void *quad, const UpdateTarget *target, WeirError *error) {
  (void)error;
  target->insert(target->data, quad);
  return WEIR_OK;
}

static WeirStatus remove_quad(void *quad, const UpdateTarget *target, WeirError *error) {
  (void)error;
  target->remove(target->data, quad);
  return WEIR_OK;
}

static WeirStatement *register_file(WeirEngine *engine, const char *path) {
  static char text[1 << 16];
  FILE *file = fopen(path, "rb");
  if (!file)
    check(WEIR_IO, &(WeirError){.message = "cannot read the query"});
  Buffer base = {0};
  iri_from_path(&base, path);
  WeirSource source = {.name = "query",
                       .base = buffer_string(&base),
                       .text = text,
                       .length = fread(text, 1, sizeof text, file)};
  (void)fclose(file);
  WeirProgram *program;
  WeirError error;
  check(weir_engine_register(engine, &source, 1, NULL, &program, &error), &error);
  buffer_free(&base);
  return weir_program_statement(program, 0);
}

static void change_all(WeirEngine *engine, Data *data, StoreChange change, uint64_t seed) {
  Quad *quads = data->quads.items;
  for (size_t left = data->quads.count; left; left--) {
    size_t chosen = hash_combine(seed, left) % left;
    Quad quad = quads[chosen];
    quads[chosen] = quads[left - 1];
    quads[left - 1] = quad;
    WeirError error;
    check(engine_change(engine, change, &quad, &error), &error);
  }
}

int main(int argc, char **argv) {
  if (argc < 3)
    return 2;
  WeirEngine *engine = weir_engine_new(&(WeirEngineOptions){.on_report = print_report});
  Dict *dict = engine_dict(engine);
  /* So that NOW() has a value. */
  weir_clock_advance(weir_clock_new(engine, &(WeirClockOptions){.live = true}), WEIR_SECOND);
  Data data = {0};
  for (int i = 3; i + 1 < argc; i += 2) {
    data.graph = *argv[i] ? dict_iri_string(dict, argv[i]) : TERM_DEFAULT_GRAPH;
    LoadOptions options = {.scope = (uint64_t)i, .dict = dict, .sink = keep_quad, .data = &data};
    WeirError error;
    check(load_file(argv[i + 1], &options, &error), &error);
  }
  WeirStatement *query = register_file(engine, argv[1]);
  const StoreChange phases[] = {insert_quad, remove_quad};
  for (size_t phase = 0; phase < COUNT_OF(phases); phase++) {
    change_all(engine, &data, phases[phase], strtoull(argv[2], NULL, 10) + phase);
    weir_statement_result(query, print_report, NULL);
    puts("");
  }
  VEC_FREE(data.quads);
  weir_engine_free(engine);
  return 0;
}
