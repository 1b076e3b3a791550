#include "engine/provenance/scribe.h"

#include "base/hash.h"
#include "rdf/calendar.h"
#include "rdf/percent.h"
#include "rdf/real.h"

static const char *const spellings[WORD_COUNT][SPELLING_COUNT] = {
#define WORD(name, prov, opm, common) {prov, opm, common},
#include "engine/provenance/words.def"
#undef WORD
};

const char *word_spelling(Word word, int spelling) {
  return spellings[word][spelling];
}

void scribe_free(Scribe *scribe) {
  buffer_free(&scribe->text);
}

static bool is_wanted(const Scribe *scribe, int spelling) {
  return scribe->vocabulary != (spelling == SPELLING_PROV ? WEIR_OPM : WEIR_PROV) ||
         spelling == SPELLING_COMMON;
}

/* 0 if the word has no such spelling, or that is not to be written. */
static Term spell(Scribe *scribe, Word word, int spelling) {
  Term *known = &scribe->words[word][spelling];
  if (!*known && spellings[word][spelling] && is_wanted(scribe, spelling))
    *known = dict_iri_string(scribe->dict, spellings[word][spelling]);
  return *known;
}

Term scribe_word(Scribe *scribe, Word word) {
  return spell(scribe, word, SPELLING_COMMON);
}

Term scribe_account(Scribe *scribe) {
  if (!scribe->account)
    scribe->account = dict_iri_string(scribe->dict, ENGINE_ACCOUNT);
  return scribe->account;
}

static Buffer *start_text(Scribe *scribe, const char *start) {
  scribe->text.length = 0;
  buffer_add_string(&scribe->text, start);
  return &scribe->text;
}

static void add_number(Buffer *text, uint64_t number) {
  buffer_add_char(text, '-');
  char *digits = buffer_reserve(text, sizeof "18446744073709551615");
  text->length += digits_write(number, digits);
}

Term scribe_mint(Scribe *scribe, const char *kind, uint64_t number, size_t part) {
  Buffer *text = start_text(scribe, scribe->prefix);
  buffer_add_string(text, kind);
  add_number(text, number);
  if (part)
    add_number(text, part);
  return dict_iri(scribe->dict, text->bytes, text->length);
}

Term scribe_named(Scribe *scribe, const char *start, const char *name) {
  Buffer *text = start_text(scribe, start);
  percent_encode_bytes(text, name, strlen(name));
  return dict_iri(scribe->dict, text->bytes, text->length);
}

static void put(Scribe *scribe, Term subject, Term predicate, Term object) {
  if (predicate && object)
    scribe->write(scribe->data, &(Quad){subject, predicate, object, scribe_account(scribe)});
}

void say(Scribe *scribe, Term subject, Word predicate, Term object) {
  for (int spelling = 0; spelling < SPELLING_COUNT; spelling++)
    put(scribe, subject, spell(scribe, predicate, spelling), object);
}

void say_type(Scribe *scribe, Term subject, Word type) {
  for (int spelling = 0; spelling < SPELLING_COUNT; spelling++)
    put(scribe, subject, scribe_word(scribe, W_TYPE), spell(scribe, type, spelling));
}

void say_text(Scribe *scribe, Term subject, Word predicate, const char *text) {
  say(scribe, subject, predicate, dict_literal(scribe->dict, text, strlen(text), TYPE_STRING));
}

/* Readers of PROV, Python's among them, refuse a node that has a type and none of PROV's. */
static void make_known_to_prov(Scribe *scribe, Term node) {
  if (scribe->vocabulary == WEIR_PROV_AND_OPM)
    say_type(scribe, node, W_ENTITY);
}

void say_time(Scribe *scribe, Term subject, Word predicate, WeirTime time) {
  if (time == WEIR_NO_TIME)
    return;
  Term literal = dict_date_time(scribe->dict, time);
  put(scribe, subject, spell(scribe, predicate, SPELLING_PROV), literal);
  put(scribe, subject, scribe_word(scribe, predicate), literal);
  Term narrower = spell(scribe, predicate, SPELLING_OPM);
  if (!narrower)
    return;
  Term instant = scribe_mint(scribe, "instant", (uint64_t)(time - TIME_MIN), 0);
  put(scribe, subject, narrower, instant);
  if (instant == scribe->last_instant)
    return;
  scribe->last_instant = instant;
  make_known_to_prov(scribe, instant);
  say_type(scribe, instant, W_INSTANT);
  say(scribe, instant, W_IN_DATE_TIME, literal);
}

/* The two vocabularies have a node each: a reader of PROV takes one with OPM's properties for
 * something else. */
void say_with_role(Scribe *scribe, Term effect, Word relation, Term cause, Word role) {
  bool is_use = relation == W_USED;
  uint64_t edge = hash_combine(term_content_hash(effect), term_content_hash(cause));
  say(scribe, effect, relation, cause);
  for (int spelling = SPELLING_PROV; spelling <= SPELLING_OPM; spelling++) {
    if (!is_wanted(scribe, spelling))
      continue;
    Term node = scribe_mint(scribe, spelling == SPELLING_OPM ? "edge" : "influence", edge, 0);
    put(scribe, effect,
        spell(scribe, is_use ? W_QUALIFIED_USAGE : W_QUALIFIED_GENERATION, spelling), node);
    put(scribe, node, scribe_word(scribe, W_TYPE),
        spell(scribe, is_use ? W_USAGE : W_GENERATION, spelling));
    if (spelling == SPELLING_OPM)
      make_known_to_prov(scribe, node);
    put(scribe, node, spell(scribe, W_EFFECT, spelling), effect);
    put(scribe, node, spell(scribe, is_use ? W_HAS_ENTITY : W_HAS_ACTIVITY, spelling), cause);
    put(scribe, node, spell(scribe, W_HAD_ROLE, spelling), scribe_word(scribe, role));
    put(scribe, node, spell(scribe, W_IN_ACCOUNT, spelling), scribe_account(scribe));
  }
}
