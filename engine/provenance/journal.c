#include "engine/provenance/journal.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/limit.h"
#include "engine/provenance/hooks.h"
#include "engine/provenance/lineage.h"

enum { PREFIX_BITS = 48 };

void provenance_start(WeirEngine *engine) {
  Provenance *provenance = engine->provenance = MEM_NEW(Provenance);
  /* A hash, as the seed itself would give away RAND and UUID. */
  (void)snprintf(provenance->prefix, sizeof provenance->prefix, NS_WEIR "%012" PRIx64 ":",
                 hash_combine(engine->options.seed, 1) >> (64 - PREFIX_BITS));
  (void)snprintf(provenance->entity_prefix, sizeof provenance->entity_prefix, "%sentity-",
                 provenance->prefix);
  provenance->wall = WEIR_NO_TIME;
  provenance->dict = dict_new();
  table_init(&provenance->described, 1, 0);
  table_init(&provenance->fed, 1, 0);
  table_init(&provenance->posted, 4, 0);
  table_init(&provenance->owners, 1, sizeof(Term));
}

void provenance_stop(WeirEngine *engine) {
  engine->provenance->is_stopped = true;
}

void provenance_free(WeirEngine *engine) {
  Provenance *provenance = engine->provenance;
  lineage_free(provenance->lineage);
  VEC_EACH (entry, provenance->entries)
    entry_release(provenance->dict, *entry);
  VEC_FREE(provenance->entries);
  VEC_FREE(provenance->draft);
  VEC_FREE(provenance->sources);
  table_free(&provenance->fed);
  VEC_FREE(provenance->ended);
  VEC_FREE(provenance->ended_named);
  VEC_FREE(provenance->news);
  table_free(&provenance->described);
  table_free(&provenance->posted);
  table_free(&provenance->owners);
  dict_free(provenance->dict);
  mem_free(provenance);
}

void provenance_set_caller(WeirEngine *engine, const char *agent, WeirTime wall) {
  Provenance *provenance = engine->provenance;
  provenance->agent = agent && *agent ? agent : NULL;
  /* Nothing may end before it has started, even if the wall clock is set back. */
  provenance->wall = wall > provenance->wall ? wall : provenance->wall;
}

const char *provenance_prefix(const WeirEngine *engine) {
  return engine->provenance->prefix;
}

void provenance_follow(WeirEngine *engine, void (*sink)(void *data, const Quad *quad), void *data) {
  engine->provenance->follower = sink;
  engine->provenance->follower_data = data;
  if (engine->provenance->lineage)
    engine->provenance->lineage->archive.limit = lineage_limit(engine);
}

void provenance_keep_all(WeirEngine *engine) {
  lineage_of(engine)->archive.limit = SIZE_MAX;
}

void provenance_offer_prefixes(GraphWriter *writer, const char *minted) {
  static const char *const prefixes[][2] = {{"prov", NS_PROV},
                                            {"opmv", NS_OPMV},
                                            {"opmo", NS_OPMO},
                                            {"time", NS_TIME},
                                            {"rdfs", NS_RDFS},
                                            {"xsd", NS_XSD},
                                            {"weir", NS_WEIR},
                                            /* Readers of PROV need a prefix for every IRI. */
                                            {"anyHttp", "http://"},
                                            {"anyHttps", "https://"},
                                            {"anyFile", "file://"},
                                            {"anyUrn", "urn:"}};
  if (minted)
    graph_writer_prefix(writer, "run", minted);
  for (size_t i = 0; i < COUNT_OF(prefixes); i++)
    graph_writer_prefix(writer, prefixes[i][0], prefixes[i][1]);
}

WeirTime journal_now(const WeirEngine *engine) {
  return engine->provenance->wall != WEIR_NO_TIME ? engine->provenance->wall : engine_now(engine);
}

bool journal_is_first(Provenance *provenance, uint64_t hash) {
  bool is_first = false;
  table_insert(&provenance->described, &hash, &is_first);
  return is_first;
}

static void add_to_draft(void *data, const Quad *quad) {
  WeirEngine *engine = data;
  VEC_PUSH(engine->provenance->draft, (DatedQuad){*quad, journal_now(engine)});
}

static void describe_engine(WeirEngine *engine, Scribe *scribe) {
  Term self = scribe_named(scribe, scribe->prefix, "engine");
  say_type(scribe, self, W_AGENT);
  say_type(scribe, self, W_SOFTWARE_AGENT);
  say_text(scribe, self, W_LABEL, "weir " PACKAGE_VERSION);
  say_type(scribe, scribe_account(scribe), W_BUNDLE);
  say_type(scribe, scribe_account(scribe), W_ENTITY);
  say(scribe, scribe_account(scribe), W_ATTRIBUTED_TO, self);
  say_type(scribe, scribe_word(scribe, W_DEFAULT_GRAPH), W_ENTITY);
  journal_add_draft(engine, 0);
}

void journal_open(WeirEngine *engine, Scribe *scribe) {
  Provenance *provenance = engine->provenance;
  *scribe = (Scribe){provenance->dict, provenance->prefix, engine->options.vocabulary, add_to_draft,
                     .data = engine};
  if (!provenance->entries.count)
    describe_engine(engine, scribe);
}

void journal_close(WeirEngine *engine, Scribe *scribe, uint64_t transient) {
  journal_add_draft(engine, transient);
  scribe_free(scribe);
  dict_sweep(engine->provenance->dict);
}

void journal_add_draft(WeirEngine *engine, uint64_t transient) {
  Provenance *provenance = engine->provenance;
  size_t count = provenance->draft.count;
  if (!count)
    return;
  Entry *entry = mem_alloc(sizeof *entry + count * sizeof(DatedQuad));
  *entry = (Entry){1, transient, count};
  memcpy(entry->quads, provenance->draft.items, count * sizeof(DatedQuad));
  VEC_PUSH(provenance->entries, entry);
  bool is_news = news_is_wanted(engine);
  VEC_EACH (dated, provenance->draft) {
    const Quad *quad = &dated->quad;
    terms_retain((const Term[]){quad->s, quad->p, quad->o, quad->g}, 4);
    if (provenance->follower)
      provenance->follower(provenance->follower_data, quad);
    if (is_news)
      news_add(engine, quad);
  }
  if (is_news)
    news_end_event(engine);
  provenance->draft.count = 0;
}

void entry_release(Dict *dict, Entry *entry) {
  if (--entry->references)
    return;
  for (size_t i = 0; i < entry->count; i++) {
    const Quad *quad = &entry->quads[i].quad;
    terms_release(dict, (const Term[]){quad->s, quad->p, quad->o, quad->g}, 4);
  }
  mem_free(entry);
}

Term journal_agent(WeirEngine *engine, Scribe *scribe) {
  const char *name = engine->provenance->agent;
  Term agent = name ? scribe_named(scribe, NS_WEIR "agent:", name)
                    : dict_iri_string(scribe->dict, NS_WEIR "anonymous");
  if (journal_is_first(engine->provenance, term_content_hash(agent))) {
    say_type(scribe, agent, W_AGENT);
    say_text(scribe, agent, W_LABEL, name ? name : "anonymous");
    journal_add_draft(engine, 0);
  }
  return agent;
}

/* In batches, as each costs a walk of the whole journal. */
void journal_expire(Provenance *provenance, uint64_t transient, bool is_named) {
  Numbers *ended = is_named ? &provenance->ended_named : &provenance->ended;
  uint64_t most = limit_of(LIMIT_ENDED_STATEMENTS);
  most = is_named || most < TRANSIENTS_KEPT ? most : TRANSIENTS_KEPT;
  VEC_PUSH(*ended, transient);
  if (ended->count <= most || ended->count - most <= most / 8)
    return;
  Table expired;
  table_init(&expired, 1, 0);
  size_t surplus = ended->count - most;
  for (size_t i = 0; i < surplus; i++)
    table_insert(&expired, &ended->items[i], &(bool){false});
  memmove(ended->items, ended->items + surplus, most * sizeof *ended->items);
  ended->count = most;
  size_t kept = 0;
  VEC_EACH (entry, provenance->entries) {
    if (table_find(&expired, &(*entry)->transient))
      entry_release(provenance->dict, *entry);
    else
      provenance->entries.items[kept++] = *entry;
  }
  provenance->entries.count = kept;
  table_free(&expired);
}
