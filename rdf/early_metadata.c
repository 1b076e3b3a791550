#include "rdf/early_metadata.h"

/* 1 + an index into `triples`, or 0. */
typedef struct {
  uint32_t first, last;
} Chain;

void early_metadata_free(EarlyMetadata *early) {
  if (!early->terms)
    return;
  dict_free(early->terms);
  table_free(&early->subjects);
  VEC_FREE(early->triples);
  *early = (EarlyMetadata){0};
}

void early_metadata_expect(EarlyMetadata *early, Term name, unsigned line) {
  if (!early->terms) {
    early->terms = dict_new_private();
    early->line = line;
    table_init(&early->subjects, 1, sizeof(Chain));
  }
  Term key = dict_import(early->terms, name);
  bool is_new = false;
  table_insert(&early->subjects, &key, &is_new);
}

static uint32_t find_subject(const EarlyMetadata *early, Term subject) {
  Term key = early->terms ? dict_find(early->terms, subject) : 0;
  return key ? table_find(&early->subjects, &key) : 0;
}

bool early_metadata_add(EarlyMetadata *early, Triple triple) {
  uint32_t id = find_subject(early, triple.s);
  if (!id)
    return false;
  dict_import_triples(early->terms, &triple, 1);
  VEC_PUSH(early->triples, (EarlyTriple){triple, 0});
  Chain *chain = table_payload(&early->subjects, id);
  uint32_t *link = chain->last ? &early->triples.items[chain->last - 1].next : &chain->first;
  *link = chain->last = (uint32_t)early->triples.count;
  return true;
}

static void move_out(Triple *triple, Dict *dict, Triples *out) {
  dict_import_triples(dict, triple, 1);
  VEC_PUSH(*out, *triple);
  *triple = (Triple){0};
}

void early_metadata_claim(EarlyMetadata *early, Term name, Dict *dict, Triples *out) {
  uint32_t id = find_subject(early, name);
  if (!id)
    return;
  const Chain *chain = table_payload(&early->subjects, id);
  for (uint32_t at = chain->first; at; at = early->triples.items[at - 1].next)
    move_out(&early->triples.items[at - 1].triple, dict, out);
  table_remove(&early->subjects, id);
  if (!early->subjects.count)
    early_metadata_free(early);
}

void early_metadata_drain(EarlyMetadata *early, Dict *dict, Triples *out) {
  VEC_EACH (held, early->triples)
    if (held->triple.s)
      move_out(&held->triple, dict, out);
  early_metadata_free(early);
}
