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
