/* Windows that close at the same time do so in the order in which their streams feed each other.
 *
 * A stream's rank is the number of other streams from which rules lead to it.
 * That grows along every link, and is the same all around a cycle. */
#include "engine/stream.h"

static void add_feeds(void *data, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  const WeirStatement *rule = data;
  const Template *inserts = &rule->algebra->inserts;
  WeirEngine *engine = rule->program->engine;
  VEC_EACH (from, engine->streams) {
    if (source->stream.term && source->stream.term != (*from)->channel->stream)
      continue;
    for (size_t i = 0; i < inserts->count; i++) {
      Term to = inserts->quads[i].stream.term;
      if (to && (!i || to != inserts->quads[i - 1].stream.term))
        VEC_PUSH((*from)->fed, stream_of(engine, to));
    }
  }
}

/* A router is a rule that names the stream of its events by a variable. */
static bool is_router(const WeirStatement *rule) {
  const Template *inserts = &rule->algebra->inserts;
  for (size_t i = 0; i < inserts->count && !rule->is_muted; i++)
    if (atom_is_variable(inserts->quads[i].stream))
      return true;
  return false;
}

static void mark_routed(void *data, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  WeirEngine *engine = data;
  VEC_EACH (stream, engine->streams)
    if (!source->stream.term || source->stream.term == (*stream)->channel->stream)
      (*stream)->visit = engine->network->walk;
}

/* Routers are taken to feed each stream that does not lead to one of them, which makes no cycle. */
static void add_routed_feeds(WeirEngine *engine) {
  uint64_t walk = ++engine->network->walk;
  STATEMENTS_EACH (statement, engine)
    if (is_router(*statement))
      statement_each_source((*statement)->algebra, mark_routed, engine);
  VEC(WeirStream *) routed = {0};
  VEC_EACH (stream, engine->streams)
    if ((*stream)->visit == walk)
      VEC_PUSH(routed, *stream);
  for (bool has_grown = routed.count != 0; has_grown;) {
    has_grown = false;
    VEC_EACH (from, engine->streams) {
      VEC_EACH (to, (*from)->fed) {
        has_grown |= (*to)->visit == walk && (*from)->visit != walk;
        (*from)->visit = (*to)->visit == walk ? walk : (*from)->visit;
      }
    }
  }
  VEC_EACH (from, routed)
    VEC_EACH (to, engine->streams)
      if ((*to)->visit != walk)
        VEC_PUSH((*from)->fed, *to);
  VEC_FREE(routed);
}

static void raise_ranks_after(WeirStream *start) {
  VEC(WeirStream *) stack = {0};
  uint64_t walk = start->visit = ++start->engine->network->walk;
  VEC_PUSH(stack, start);
  while (stack.count) {
    const WeirStream *stream = VEC_POP(stack);
    VEC_EACH (next, stream->fed) {
      if ((*next)->visit == walk)
        continue;
      (*next)->visit = walk;
      (*next)->channel->rank++;
      VEC_PUSH(stack, *next);
    }
  }
  VEC_FREE(stack);
}

static void raise_outlet(void *data, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  const WeirStatement *statement = data;
  Outlet *outlet = statement->compiled.outlet;
  VEC_EACH (stream, statement->program->engine->streams) {
    const Channel *channel = (*stream)->channel;
    if ((!source->stream.term || source->stream.term == channel->stream) &&
        channel->rank > outlet->rank)
      outlet->rank = channel->rank;
  }
}

void streams_rank(WeirEngine *engine) {
  VEC_EACH (stream, engine->streams) {
    (*stream)->fed.count = 0;
    (*stream)->channel->rank = 0;
  }
  STATEMENTS_EACH (statement, engine)
    if ((*statement)->emits && !(*statement)->is_muted)
      statement_each_source((*statement)->algebra, add_feeds, *statement);
  add_routed_feeds(engine);
  VEC_EACH (stream, engine->streams)
    if ((*stream)->fed.count)
      raise_ranks_after(*stream);
  STATEMENTS_EACH (statement, engine) {
    if (!(*statement)->compiled.streaming.is_stepped)
      continue;
    (*statement)->compiled.outlet->rank = 0;
    statement_each_source((*statement)->algebra, raise_outlet, *statement);
  }
  VEC_EACH (clock, engine->clocks)
    timeline_reorder(&(*clock)->timeline);
}
