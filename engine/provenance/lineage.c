/* The life of a lineage: who wrote each stored quad, and the end of each transaction. */
#include "engine/provenance/lineage.h"

#include "engine/provenance/hooks.h"

enum { QUAD_WORDS = 4 };

/* The terms of the follower's quads are dropped after this many records. */
enum { FOLLOWED_PER_DICT = 1024 };

static void set_writer(Table *writers, const Term *quad, const Origin *origin) {
  uint32_t id = table_insert(writers, quad, &(bool){false});
  if (origin->number)
    *(Origin *)table_payload(writers, id) = *origin;
  else
    table_remove(writers, id);
}

static void restore_writer(void *writers, const uint64_t *words) {
  Origin origin;
  memcpy(&origin, words + QUAD_WORDS, sizeof origin);
  set_writer(writers, words, &origin);
}

/* The table retains no term: each of its quads is in the store, and an origin's name is a number
 * or that quad's graph. */
void lineage_set_writer(Lineage *lineage, const Quad *quad, Origin origin) {
  const Term key[] = {quad->s, quad->p, quad->o, quad->g};
  uint32_t id = table_find(&lineage->writers, key);
  if (!id && !origin.number)
    return;
  Undo *undo = &lineage->engine->network->undo;
  if (undo->is_on) {
    uint64_t *words = undo_add(undo, restore_writer, &lineage->writers, QUAD_WORDS + ORIGIN_WORDS);
    words_copy(words, key, QUAD_WORDS);
    memcpy(words + QUAD_WORDS, id ? table_payload(&lineage->writers, id) : &(Origin){0},
           sizeof(Origin));
  }
  set_writer(&lineage->writers, key, &origin);
}

static void store_changed(QuadWatch *watch, const Quad *quad, int64_t weight) {
  Lineage *lineage = ((StoreWatch *)watch)->lineage;
  if (lineage->engine->network->is_undoing)
    return;
  uint32_t id =
      weight > 0 ? table_find(&lineage->authors, (const Term[]){quad->s, quad->p, quad->o, quad->g})
                 : 0;
  lineage_set_writer(lineage, quad,
                     id ? *(Origin *)table_payload(&lineage->authors, id) : (Origin){0});
}

size_t lineage_limit(const WeirEngine *engine) {
  return engine->options.lineage_kept ? engine->options.lineage_kept : LINEAGE_KEPT;
}

Lineage *lineage_of(WeirEngine *engine) {
  if (engine->provenance->lineage)
    return engine->provenance->lineage;
  Lineage *lineage = engine->provenance->lineage = MEM_NEW(Lineage);
  lineage->engine = lineage->search.engine = engine;
  lineage->first_number = lineage->next_number = 1;
  lineage->present = MEM_NEW(Member);
  term_retain(lineage->sensor_property = dict_iri_string(engine->dict, NS_SOSA "madeBySensor"));
  term_retain(lineage->source_property = dict_iri_string(engine->dict, NS_PROV "wasAttributedTo"));
  archive_init(&lineage->archive, engine->dict, lineage_limit(engine));
  table_init(&lineage->shadow_of, 1, sizeof(Shadow *));
  table_init(&lineage->writers, QUAD_WORDS, sizeof(Origin));
  table_init(&lineage->authors, QUAD_WORDS, sizeof(Origin));
  table_init(&lineage->unused, 1, sizeof(Unused));
  table_init(&lineage->constructed, QUAD_WORDS, sizeof(size_t));
  table_init(&lineage->emitting, 3, sizeof(size_t));
  table_init(&lineage->queued, 1, sizeof(size_t));
  lineage->watches[0] = (StoreWatch){{{.g = TERM_DEFAULT_GRAPH}, store_changed}, lineage};
  lineage->watches[1] = (StoreWatch){{{0}, store_changed}, lineage};
  return lineage;
}

void lineage_count_traced(Lineage *lineage, int change) {
  WeirEngine *engine = lineage->engine;
  lineage->traced += (size_t)change;
  if (!lineage->traced == !engine->lineage)
    return;
  engine->lineage = lineage->traced ? lineage : NULL;
  for (size_t i = 0; i < COUNT_OF(lineage->watches); i++)
    (engine->lineage ? network_watch : network_unwatch)(engine->network,
                                                        &lineage->watches[i].watch);
  table_clear(&lineage->writers);
}

static void stop_following(Lineage *lineage) {
  scribe_free(&lineage->follower);
  if (lineage->follower.dict)
    dict_free(lineage->follower.dict);
  lineage->follower = (Scribe){0};
}

void lineage_free(Lineage *lineage) {
  if (!lineage)
    return;
  Table *tables[] = {&lineage->shadow_of,   &lineage->writers,  &lineage->authors, &lineage->unused,
                     &lineage->constructed, &lineage->emitting, &lineage->queued};
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    table_free(tables[i]);
  stop_following(lineage);
  archive_free(&lineage->archive);
  search_free(&lineage->search);
  term_release(lineage->engine->dict, lineage->sensor_property);
  term_release(lineage->engine->dict, lineage->source_property);
  VEC_FREE(lineage->shadows);
  VEC_FREE(lineage->records);
  VEC_FREE(lineage->causes);
  VEC_FREE(lineage->sources);
  VEC_FREE(lineage->graphs);
  VEC_FREE(lineage->spans);
  VEC_FREE(lineage->entities);
  VEC_FREE(lineage->recalled);
  VEC_FREE(lineage->changes);
  VEC_FREE(lineage->contributions);
  VEC_FREE(lineage->dropped);
  VEC_FREE(lineage->open_clues);
  VEC_FREE(lineage->choices);
  mem_free(lineage->present);
  mem_free(lineage);
}

static void tell(void *data, const Quad *quad) {
  const Lineage *lineage = data;
  const Provenance *provenance = lineage->engine->provenance;
  if (provenance->follower)
    provenance->follower(provenance->follower_data, quad);
  if (lineage->is_news)
    news_add(lineage->engine, quad);
}

static void publish(Lineage *lineage, const Record *record) {
  WeirEngine *engine = lineage->engine;
  if (lineage->followed++ % FOLLOWED_PER_DICT == 0) {
    stop_following(lineage);
    lineage->follower = (Scribe){dict_new_private(), engine->provenance->prefix,
                                 engine->options.vocabulary, tell, .data = lineage};
  }
  /* An event of weir:provenance stands on its own. */
  if (lineage->is_news)
    lineage->follower.last_instant = 0;
  record_describe(record, &lineage->follower);
  if (lineage->is_news)
    news_end_event(engine);
}

static void end_transaction(Lineage *lineage) {
  VEC_EACH (member, lineage->dropped)
    member_free(lineage->engine->dict, *member);
  lineage->dropped.count = lineage->records.count = lineage->causes.count = 0;
  lineage->sources.count = lineage->graphs.count = lineage->spans.count = 0;
  lineage->entities.count = lineage->changes.count = lineage->contributions.count = 0;
  lineage->first_number = lineage->next_number;
  lineage->read = NULL;
  if (!lineage->has_fired)
    return;
  lineage->has_fired = false;
  Table *tables[] = {&lineage->authors, &lineage->constructed, &lineage->emitting,
                     &lineage->queued};
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    if (tables[i]->count)
      table_clear(tables[i]);
}

/* A row that is lost is the entity that it was when it was gained. */
static void change_standing(Lineage *lineage, const StandingChange *change) {
  Table *standing = &change->statement->trace->standing;
  uint64_t key[] = {change->row_hash, 0}, *entity = &lineage->entities.items[change->place];
  uint32_t id = table_insert(standing, key, &(bool){false});
  uint64_t *copies = table_payload(standing, id);
  key[1] = change->is_gain ? ++*copies : *copies ? (*copies)-- : 0;
  if (!*copies)
    table_remove(standing, id);
  if (!key[1])
    return;
  id = table_insert(standing, key, &(bool){false});
  if (change->is_gain) {
    *(uint64_t *)table_payload(standing, id) = *entity;
  } else {
    *entity = *(uint64_t *)table_payload(standing, id);
    table_remove(standing, id);
  }
}

/* The list of entities is emptied here, but not written to until the outbox has been published. */
void lineage_commit(WeirEngine *engine) {
  Lineage *lineage = engine->lineage;
  bool has_listener = lineage->records.count && news_is_wanted(engine);
  RECORDS_EACH (record, lineage->records.items, lineage->records.count) {
    archive_add(&lineage->archive, record);
    lineage->is_news = has_listener && !record->is_quiet;
    if (engine->provenance->follower || lineage->is_news)
      publish(lineage, record);
  }
  VEC_EACH (change, lineage->changes)
    change_standing(lineage, change);
  end_transaction(lineage);
}

void lineage_roll_back(WeirEngine *engine) {
  Lineage *lineage = engine->lineage;
  RECORDS_EACH (record, lineage->records.items, lineage->records.count)
    archive_drop_name(&lineage->archive, record);
  lineage->next_number = lineage->first_number;
  end_transaction(lineage);
}

void lineage_clock_ends(WeirEngine *engine) {
  VEC_EACH (shadow, engine->lineage->shadows)
    shadow_sync(*shadow);
  end_transaction(engine->lineage);
}

void lineage_clock_resets(WeirEngine *engine, const Timeline *timeline) {
  VEC_EACH (shadow, engine->lineage->shadows)
    shadow_reset(*shadow, timeline);
}
