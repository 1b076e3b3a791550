#include "server/registry/census.h"

#include "base/hash.h"
#include "rdf/batch.h"
#include "rdf/vocab.h"
#include "server/programs.h"
#include "store/distinct.h"

enum { RECENT_TERMS = 64 };

static void add(Shape *shape, ShapeKind kind, Term term) {
  if (term_kind(term) == WEIR_IRI)
    shape_add(shape, kind, term_entry(term)->text);
}

/* False if the term was met lately. */
static bool is_news(Term recent[RECENT_TERMS], Term term) {
  Term *slot = &recent[hash_mix(term) % RECENT_TERMS];
  bool is_other = *slot != term;
  *slot = term;
  return is_other;
}

void census_note_events(struct SeenTerms *seen, const char *stream, const WeirBatch *batch) {
  Term properties[RECENT_TERMS] = {0};
  Term classes[RECENT_TERMS] = {0};
  Term type = dict_find_iri(batch->terms, NS_RDF "type", strlen(NS_RDF "type"));
  shape_add(&seen->shape, SHAPE_STREAM, stream);
  VEC_EACH (item, batch->items) {
    for (uint32_t i = 0; !item->error && i < item->count; i++) {
      const Triple *triple = &batch->triples.items[item->first + i];
      if (is_news(properties, triple->p))
        add(&seen->shape, SHAPE_PROPERTY, triple->p);
      if (triple->p == type && is_news(classes, triple->o))
        add(&seen->shape, SHAPE_CLASS, triple->o);
    }
  }
}

static void add_template(Shape *shape, const Template *template, Term type, bool is_all_emitted) {
  for (size_t i = 0; i < template->count; i++) {
    const QuadPattern *quad = &template->quads[i];
    if (!is_all_emitted && !atom_is_present(quad->stream))
      continue;
    add(shape, SHAPE_PROPERTY, quad->p.term);
    if (quad->p.term == type)
      add(shape, SHAPE_CLASS, quad->o.term);
  }
}

static void add_emitted(State *state, Shape *shape, Term type) {
  for (size_t i = 0; i < weir_engine_stream_count(state->engine); i++) {
    WeirStreamInfo stream;
    weir_stream_info(weir_engine_stream_at(state->engine, i), &stream);
    if ((stream.is_emitted || stream.events) && strcmp(stream.iri, NS_WEIR "provenance") != 0 &&
        strcmp(stream.iri, NS_WEIR "late") != 0)
      shape_add(shape, SHAPE_STREAM, stream.iri);
  }
  LINK_EACH (link, &state->sets) {
    const WeirProgram *program = CONTAINER_OF(link, Program, link)->running;
    for (size_t i = 0; program && i < weir_program_count(program); i++) {
      const Statement *statement = statement_algebra(weir_program_statement(program, i));
      add_template(shape, &statement->construct, type, true);
      add_template(shape, &statement->inserts, type, false);
    }
  }
}

void census_take(State *state, Shape *shape) {
  const Store *store = engine_store(state->engine);
  Term type = dict_find_iri(engine_dict(state->engine), NS_RDF "type", strlen(NS_RDF "type"));
  add_emitted(state, shape, type);
  /* The counts bound the time that ticks wait, whatever the data. */
  Term term = 0;
  for (int i = 0; i < SHAPE_TERMS_MAX && (term = store_next_predicate(store, term)); i++)
    add(shape, SHAPE_PROPERTY, term);
  term = 0;
  for (int i = 0; type && i < 2 * SHAPE_TERMS_MAX && (term = store_next_object(store, type, term));
       i++)
    add(shape, SHAPE_CLASS, term);
}
