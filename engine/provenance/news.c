/* The stream weir:provenance. Each entry of the journal and each record of lineage is one event.
 *
 * Its events come after the transaction that they describe, each as a transaction of its own. They
 * never describe what they cause: neither their own ticks, nor any statement that they feed. */
#include "base/hash.h"
#include "engine/provenance/hooks.h"
#include "engine/provenance/journal.h"
#include "engine/provenance/lineage.h"
#include "engine/stream.h"
#include "engine/tick.h"
#include "engine/transaction.h"

void provenance_meet_stream(WeirStream *stream) {
  stream->channel->is_apart =
      strcmp(term_entry(stream->channel->stream)->text, PROVENANCE_STREAM) == 0;
  if (stream->channel->is_apart)
    stream->engine->provenance->stream = stream;
}

bool news_is_wanted(const WeirEngine *engine) {
  const WeirStream *stream = engine->provenance->is_announcing ? NULL : engine->provenance->stream;
  return stream && (stream->readers || stream->watch);
}

void news_add(WeirEngine *engine, const Quad *quad) {
  Term terms[] = {quad->s, quad->p, quad->o, quad->g};
  for (size_t i = 0; i < COUNT_OF(terms); i++)
    term_retain(terms[i] = dict_import(engine->dict, terms[i]));
  VEC_PUSH(engine->provenance->news, (Quad){terms[0], terms[1], terms[2], terms[3]});
  engine->has_provenance_news = true;
}

void news_end_event(WeirEngine *engine) {
  VEC_PUSH(engine->provenance->news, (Quad){0});
}

/* The event is named after its account, and holds no triple twice. */
static void run_event(WeirEngine *engine, const Quad *quads, size_t count) {
  WeirStream *stream = engine->provenance->stream;
  if (!stream->clock)
    stream_set_clock(stream, engine->last_moved);
  WeirClock *clock = stream->clock;
  Table triples;
  table_init(&triples, 3, 0);
  for (size_t i = 0; i < count; i++)
    table_insert(&triples, (const Term[]){quads[i].s, quads[i].p, quads[i].o}, &(bool){false});
  Event event = {quads[0].g, stream->channel->stream, clock->timeline.now,
                 (const Triple *)table_key(&triples, 1), .count = triples.count};
  transaction_begin(engine, clock, event.time, false);
  tick_event(engine, stream, &event);
  if (transaction_end(engine, NULL) != WEIR_OK)
    engine_tell(engine, WEIR_NOTICE_FAILURE, &engine->transaction.error);
  table_free(&triples);
}

void provenance_announce(WeirEngine *engine) {
  Provenance *provenance = engine->provenance;
  if (!engine->has_provenance_news || provenance->is_announcing)
    return;
  provenance->is_announcing = true;
  engine->has_provenance_news = false;
  /* Other statements draw the same random values, whether or not these ticks run. */
  uint64_t ticks = engine->ticks_since_event;
  engine->ticks_since_event = hash_mix(provenance->stream->channel->events);
  const Quad *news = provenance->news.items;
  for (size_t first = 0, end = 0; first < provenance->news.count; first = ++end) {
    while (news[end].s && news[end].g == news[first].g)
      end++;
    if (end > first)
      run_event(engine, news + first, end - first);
    end -= news[end].s != 0;
  }
  VEC_EACH (quad, provenance->news)
    terms_release(engine->dict, (const Term[]){quad->s, quad->p, quad->o, quad->g}, 4);
  provenance->news.count = 0;
  engine->ticks_since_event = ticks;
  provenance->is_announcing = false;
}

typedef struct {
  WeirEngine *engine;
  bool feeds_any; /* a reader emits on a stream that a variable names */
  bool reads;
} Reach;

static void note_source(void *data, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  Reach *reach = data;
  if (source->stream.term) {
    const WeirStream *stream = network_channel(reach->engine->network, source->stream.term)->owner;
    reach->reads |= stream->is_fed_by_provenance || reach->feeds_any;
    return;
  }
  VEC_EACH (stream, reach->engine->streams)
    reach->reads |= (*stream)->is_fed_by_provenance && !(*stream)->channel->is_apart;
}

/* Returns whether it has found a reader that was not known. */
static bool spread(Reach *reach, WeirStatement *statement) {
  const Template *inserts = &statement->algebra->inserts;
  reach->reads = false;
  if (!statement->is_fed_by_provenance)
    statement_each_source(statement->algebra, note_source, reach);
  if (!reach->reads)
    return false;
  statement->is_fed_by_provenance = true;
  for (size_t i = 0; i < inserts->count; i++) {
    Atom target = inserts->quads[i].stream;
    reach->feeds_any |= atom_is_variable(target);
    if (target.term)
      stream_of(reach->engine, target.term)->is_fed_by_provenance = true;
  }
  return true;
}

void news_find_readers(WeirEngine *engine) {
  WeirStream *source = engine->provenance->stream;
  if (!source)
    return;
  VEC_EACH (stream, engine->streams)
    (*stream)->is_fed_by_provenance = *stream == source;
  STATEMENTS_EACH (statement, engine)
    (*statement)->is_fed_by_provenance = false;
  Reach reach = {.engine = engine};
  for (bool has_spread = source->readers; has_spread;) {
    has_spread = false;
    STATEMENTS_EACH (statement, engine)
      has_spread |= spread(&reach, *statement);
  }
}
