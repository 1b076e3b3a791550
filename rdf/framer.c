#include "rdf/framer.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/limit.h"

enum { FEW_TRIPLES = 16 };

void framer_init(Framer *framer, WeirBatch *batch, Names *names, const WeirReaderOptions *options) {
  framer->triples_max = limit_of(LIMIT_EVENT_TRIPLES);
  framer->batch = batch;
  framer->names = names;
  framer->expects_trailer = true;
  event_clock_init(&framer->clock, options, batch->terms);
}

void framer_free(Framer *framer) {
  weir_batch_free(framer->batch);
  event_clock_free(&framer->clock);
  early_metadata_free(&framer->early);
  VEC_FREE(framer->graph.body);
  VEC_FREE(framer->graph.meta);
  VEC_FREE(framer->loose.triples);
}

/* An error holds far more bytes than the text that causes it, so a run of them is cut short. */
static void add_error(Framer *framer, const WeirError *error) {
  WeirBatch *batch = framer->batch;
  if (++framer->errors_in_a_row > ERROR_RUN_MAX + 1)
    return;
  VEC_PUSH(batch->errors, *error);
  if (framer->errors_in_a_row > ERROR_RUN_MAX) {
    error_set(&VEC_LAST(batch->errors), WEIR_LIMIT,
              "more than %d errors in a row; the others before the next good event are not shown",
              ERROR_RUN_MAX);
    error_place(&VEC_LAST(batch->errors), error->file, error->line, error->column);
  }
  VEC_PUSH(batch->items, (BatchItem){.time = WEIR_NO_TIME,
                                     .line = error->line,
                                     .error = (uint32_t)batch->errors.count});
}

static size_t copy_many_distinct(Triple *to, const Triple *from, size_t count) {
  Table seen;
  table_init(&seen, 3, 0);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    const uint64_t key[] = {from[i].s, from[i].p, from[i].o};
    bool is_new = false;
    table_insert(&seen, key, &is_new);
    if (is_new)
      to[kept++] = from[i];
  }
  table_free(&seen);
  return kept;
}

static inline size_t copy_distinct(Triple *to, const Triple *from, size_t count) {
  if (count > FEW_TRIPLES)
    return copy_many_distinct(to, from, count);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    size_t other = 0;
    while (other < i &&
           (from[other].o != from[i].o || from[other].p != from[i].p || from[other].s != from[i].s))
      other++;
    if (other == i)
      to[kept++] = from[i];
  }
  return kept;
}

static uint32_t add_triples(WeirBatch *batch, const Triples *triples) {
  if (!triples->count)
    return 0;
  VEC_RESERVE(batch->triples, triples->count);
  size_t kept =
      copy_distinct(batch->triples.items + batch->triples.count, triples->items, triples->count);
  batch->triples.count += kept;
  return (uint32_t)kept;
}

static void add_event(Framer *framer, const OpenGraph *graph, TimeChoice choice) {
  WeirBatch *batch = framer->batch;
  if (UNLIKELY(choice.malformed)) {
    WeirError error;
    event_clock_explain(&framer->clock, choice.malformed, &error);
    if (!error.line)
      error_place(&error, batch->source, graph->line, 1);
    add_error(framer, &error);
    return;
  }
  BatchItem item = {.name = graph->name, .time = choice.time, .line = graph->line};
  item.first = (uint32_t)batch->triples.count;
  item.count = add_triples(batch, &graph->body);
  item.meta_first = (uint32_t)batch->triples.count;
  item.meta_count = add_triples(batch, &graph->meta);
  VEC_PUSH(batch->items, item);
  framer->errors_in_a_row = 0;
}

static TimeChoice choose_in_meta(const Framer *framer, size_t first, size_t end) {
  TimeChoice choice = TIME_CHOICE_NONE;
  const OpenGraph *graph = &framer->graph;
  if (first < end)
    event_clock_choose(&framer->clock, graph->name, graph->meta.items + first, end - first,
                       &choice);
  return choice;
}

/* `choice` is that among its metadata. */
static void send_graph(Framer *framer, TimeChoice choice) {
  OpenGraph *graph = &framer->graph;
  if (!graph->is_dropped) {
    event_clock_choose(&framer->clock, graph->name, graph->body.items, graph->body.count, &choice);
    framer->last_had_time = choice.source != TIME_SOURCES;
    add_event(framer, graph, choice);
  }
  graph->body.count = 0;
  graph->is_dropped = true;
  if (UNLIKELY(framer->has_deferred)) {
    framer->has_deferred = false;
    add_error(framer, &framer->deferred);
  }
}

static void drop_graph(Framer *framer) {
  framer->graph.is_dropped = true;
  send_graph(framer, TIME_CHOICE_NONE);
}

static void forget_graph(Framer *framer) {
  framer->graph.phase = GRAPH_ABSENT;
  framer->graph.meta.count = 0;
}

static void end_waiting(Framer *framer) {
  OpenGraph *graph = &framer->graph;
  size_t before = graph->meta_before, all = graph->meta.count;
  if (!graph->is_dropped || all > before)
    framer->expects_trailer =
        before ? choose_in_meta(framer, before, all).source != TIME_SOURCES : all > 0;
  send_graph(framer, choose_in_meta(framer, 0, all));
  forget_graph(framer);
}

static bool body_has_time(const Framer *framer) {
  TimeChoice choice = TIME_CHOICE_NONE;
  const OpenGraph *graph = &framer->graph;
  event_clock_choose(&framer->clock, graph->name, graph->body.items, graph->body.count, &choice);
  return choice.source != TIME_SOURCES;
}

/* The graph is whole. It goes ahead unless its time may still follow. */
static void end_body(Framer *framer) {
  OpenGraph *graph = &framer->graph;
  TimeChoice choice = choose_in_meta(framer, 0, graph->meta.count);
  if (choice.source == TIME_SOURCES && (framer->expects_trailer || graph->phase == GRAPH_IN_LINES ||
                                        (framer->last_had_time && !body_has_time(framer)))) {
    graph->phase = GRAPH_WAITING;
    return;
  }
  framer->expects_trailer = false;
  send_graph(framer, choice);
  forget_graph(framer);
}

static inline void end_graph(Framer *framer) {
  if (framer->graph.phase == GRAPH_IN_LINES)
    end_body(framer);
  if (framer->graph.phase == GRAPH_WAITING)
    end_waiting(framer);
}

static void send_unnamed(Framer *framer, const Triples *triples, unsigned line) {
  OpenGraph graph = {.name = names_anonymous(framer->names), .line = line, .body = *triples};
  TimeChoice choice = TIME_CHOICE_NONE;
  event_clock_choose(&framer->clock, graph.name, triples->items, triples->count, &choice);
  add_event(framer, &graph, choice);
}

/* Moves the triples about `subject` from one array to the other, or drops them if that is NULL. */
static inline void move_about(Triples *from, Term subject, Triples *to) {
  size_t kept = 0;
  for (size_t i = 0; i < from->count; i++) {
    if (from->items[i].s != subject)
      from->items[kept++] = from->items[i];
    else if (to)
      VEC_PUSH(*to, from->items[i]);
  }
  from->count = kept;
}

static void send_early(Framer *framer) {
  Triples triples = {0};
  unsigned line = framer->early.line;
  early_metadata_drain(&framer->early, framer->batch->terms, &triples);
  if (triples.count)
    send_unnamed(framer, &triples, line);
  VEC_FREE(triples);
}

/* A subject that is given a time in the way that graphs are is taken for a graph yet to come. */
static void hold_early_metadata(Framer *framer) {
  Loose *loose = &framer->loose;
  TimeSource usual = choose_in_meta(framer, 0, framer->graph.meta.count).source;
  if (framer->early.triples.count >= framer->triples_max)
    send_early(framer);
  VEC_EACH (triple, loose->triples) {
    TimeSource source = event_clock_source(&framer->clock, triple->p);
    if (triple->p == framer->clock.predicates[BY_GENERATION] ||
        (source == usual && usual != TIME_SOURCES))
      early_metadata_expect(&framer->early, triple->s, loose->line);
  }
  size_t kept = 0;
  VEC_EACH (triple, loose->triples)
    if (!early_metadata_add(&framer->early, *triple))
      loose->triples.items[kept++] = *triple;
  loose->triples.count = kept;
}

/* What is loose, and is no metadata, makes an event. `next` names the graph that follows, or is 0.
 */
static void send_loose(Framer *framer, Term next) {
  Loose *loose = &framer->loose;
  Term suspect = framer->suspect.subject;
  /* Metadata that comes after its event has gone is still no data. If a time is among it, the next
   * event waits for its own. */
  VEC_EACH (triple, loose->triples)
    if (triple->s == framer->last_name &&
        event_clock_source(&framer->clock, triple->p) != TIME_SOURCES)
      framer->expects_trailer = true;
  move_about(&loose->triples, framer->last_name, NULL);
  move_about(&loose->triples, suspect, NULL);
  if (next)
    hold_early_metadata(framer);
  bool is_whole_message = !next && !framer->last_name;
  bool is_bad =
      loose->is_bad || (loose->has_error && is_whole_message) ||
      (suspect && suspect != next && suspect != framer->last_name && !framer->suspect.graph);
  if (loose->triples.count && !is_bad)
    send_unnamed(framer, &loose->triples, loose->line);
  loose->triples.count = 0;
  loose->has_error = loose->is_bad = false;
}

void framer_open(Framer *framer, Term name, unsigned line) {
  OpenGraph *graph = &framer->graph;
  Loose *loose = &framer->loose;
  end_graph(framer);
  graph->phase = GRAPH_IN_BRACES;
  graph->name = name;
  graph->line = line;
  graph->is_dropped = name == framer->suspect.subject || name == framer->suspect.graph;
  if (UNLIKELY(framer->early.terms))
    early_metadata_claim(&framer->early, name, framer->batch->terms, &graph->meta);
  move_about(&loose->triples, name, &graph->meta);
  graph->meta_before = graph->meta.count;
  if (UNLIKELY(loose->triples.count || loose->has_error))
    send_loose(framer, name);
  framer->suspect = (Suspect){0};
  framer->last_name = name;
}

void framer_close(Framer *framer, Triples *body) {
  Triples spare = framer->graph.body;
  framer->graph.body = *body;
  *body = spare;
  end_body(framer);
}

/* False, with an error, if they would be too many. */
static bool append(Framer *framer, Triples *to, const Triples *from, unsigned line) {
  if (UNLIKELY(to->count + from->count > framer->triples_max)) {
    WeirError error;
    framer_describe_overflow(framer->triples_max, &error);
    error_place(&error, framer->batch->source, line, 1);
    add_error(framer, &error);
    to->count = 0;
    return false;
  }
  VEC_RESERVE(*to, from->count);
  for (size_t i = 0; i < from->count; i++)
    to->items[to->count++] = from->items[i];
  return true;
}

void framer_describe_overflow(size_t triples_max, WeirError *error) {
  error_set(error, WEIR_LIMIT, "the event is too large (%s)",
            LIMIT_LABEL(triples_max ? LIMIT_EVENT_TRIPLES : LIMIT_EVENT_SIZE));
}

static void add_quad(Framer *framer, const Triples *triples, Term name, unsigned line) {
  OpenGraph *graph = &framer->graph;
  if (graph->phase != GRAPH_IN_LINES || graph->name != name) {
    Suspect suspect = framer->suspect;
    framer_open(framer, name, line);
    graph->phase = GRAPH_IN_LINES;
    /* A bad line that names no graph may have been the first of this run. */
    graph->is_dropped |= (!suspect.graph && suspect.subject == triples->items[0].s) ||
                         (suspect.follows_loose && graph->meta_before);
  } else if (UNLIKELY(framer->has_deferred)) {
    framer->suspect = (Suspect){0};
    drop_graph(framer);
  }
  if (!graph->is_dropped)
    graph->is_dropped = !append(framer, &graph->body, triples, line);
}

static void add_default(Framer *framer, Triples *triples, unsigned line) {
  OpenGraph *graph = &framer->graph;
  Loose *loose = &framer->loose;
  if (graph->phase == GRAPH_IN_LINES)
    end_body(framer);
  if (graph->phase == GRAPH_WAITING) {
    size_t before = graph->meta.count;
    move_about(triples, graph->name, &graph->meta);
    if (graph->meta.count == before || graph->meta.count >= framer->triples_max)
      end_waiting(framer);
  } else if (!framer->expects_trailer && !framer->last_had_time) {
    VEC_EACH (triple, *triples)
      framer->expects_trailer |= triple->s == framer->last_name;
  }
  if (!loose->triples.count)
    loose->line = line;
  if (UNLIKELY(loose->is_bad) && loose->triples.count + triples->count > framer->triples_max)
    loose->triples.count = 0;
  if (!append(framer, &loose->triples, triples, line))
    loose->is_bad = loose->has_error = true;
}

void framer_statement(Framer *framer, Triples *triples, Term graph, unsigned line) {
  if (graph)
    add_quad(framer, triples, graph, line);
  else
    add_default(framer, triples, line);
  triples->count = 0;
}

static bool mentions(const Triples *triples, Term term) {
  /* The latest are enough, and keep a long run with many bad lines from costing its square. */
  size_t first = triples->count > FEW_TRIPLES * 4 ? triples->count - FEW_TRIPLES * 4 : 0;
  for (size_t i = first; i < triples->count; i++)
    if (triples->items[i].s == term || triples->items[i].o == term)
      return true;
  return false;
}

static bool belongs_to_graph(const Framer *framer, Term subject, Term name) {
  const OpenGraph *graph = &framer->graph;
  switch (graph->phase) {
  case GRAPH_IN_BRACES:
    return true;
  case GRAPH_IN_LINES:
    if (subject == graph->name)
      return choose_in_meta(framer, 0, graph->meta.count).source == TIME_SOURCES;
    return name ? name == graph->name : mentions(&graph->body, subject);
  case GRAPH_WAITING:
    return subject == graph->name;
  default:
    return false;
  }
}

void framer_error(Framer *framer, const WeirError *error, Term subject, Term graph) {
  if (belongs_to_graph(framer, subject, graph)) {
    drop_graph(framer);
    add_error(framer, error);
    return;
  }
  Loose *loose = &framer->loose;
  if (framer->graph.phase == GRAPH_IN_LINES && !graph && !framer->has_deferred) {
    framer->has_deferred = true;
    framer->deferred = *error;
  } else {
    end_graph(framer);
    add_error(framer, error);
    loose->has_error = true;
  }
  Suspect *last = &framer->suspect;
  if (last->subject && last->subject != subject && last->subject != framer->last_name &&
      !last->graph)
    loose->is_bad = true;
  if (subject || graph)
    *last = (Suspect){.subject = subject, .graph = graph};
  last->follows_loose = !graph && loose->triples.count;
}

void framer_end_message(Framer *framer) {
  end_graph(framer);
  send_early(framer);
  send_loose(framer, 0);
  framer->suspect = (Suspect){0};
  framer->last_name = 0;
}

bool framer_is_waiting(const Framer *framer) {
  const OpenGraph *graph = &framer->graph;
  return graph->phase >= GRAPH_IN_LINES && !graph->is_dropped;
}

void framer_pause(Framer *framer) {
  OpenGraph *graph = &framer->graph;
  if (framer_is_waiting(framer) && graph->phase == GRAPH_IN_LINES)
    end_body(framer);
  if (!framer_is_waiting(framer))
    return;
  TimeChoice choice = choose_in_meta(framer, 0, graph->meta.count);
  if (choice.source != TIME_SOURCES) {
    end_waiting(framer);
    return;
  }
  /* It stays, so that a time that comes too late is not taken for that of the next event. */
  framer->expects_trailer = false;
  send_graph(framer, choice);
}

WeirBatch *framer_take(Framer *framer) {
  WeirBatch *full = framer->batch;
  framer->batch = batch_new(full->source);
  Dict *dict = framer->batch->terms;
  /* The next batch is most likely much like this one. */
  dict_reserve(dict, full->items.count ? dict_count(full->terms) : 0);
  VEC_RESERVE(framer->batch->items, full->items.count);
  VEC_RESERVE(framer->batch->triples, full->triples.count);
  Term *terms[] = {&framer->graph.name, &framer->last_name, &framer->suspect.subject,
                   &framer->suspect.graph};
  for (size_t i = 0; i < COUNT_OF(terms); i++)
    *terms[i] = dict_import(dict, *terms[i]);
  Triples *arrays[] = {&framer->graph.body, &framer->graph.meta, &framer->loose.triples};
  for (size_t i = 0; i < COUNT_OF(arrays); i++)
    dict_import_triples(dict, arrays[i]->items, arrays[i]->count);
  event_clock_move_terms(&framer->clock, dict);
  return full;
}

static uint64_t hash_triples(const Triples *triples, unsigned line) {
  uint64_t hash = triples->count ? line : 0;
  VEC_EACH (triple, *triples) {
    const uint64_t terms[] = {term_content_hash(triple->s), term_content_hash(triple->p),
                              term_content_hash(triple->o)};
    hash = hash_bytes(terms, sizeof terms, hash);
  }
  return hash;
}

uint64_t framer_fingerprint(const Framer *framer) {
  const OpenGraph *graph = &framer->graph;
  const Suspect *suspect = &framer->suspect;
  if (framer->early.terms || framer->has_deferred || framer->errors_in_a_row ||
      framer->loose.has_error || framer->loose.is_bad || suspect->subject || suspect->graph ||
      suspect->follows_loose)
    return 0;
  bool is_open = graph->phase != GRAPH_ABSENT;
  const uint64_t state[] = {graph->phase,
                            is_open ? term_content_hash(graph->name) : 0,
                            is_open ? graph->line : 0,
                            is_open ? graph->meta_before * 2 + graph->is_dropped : 0,
                            hash_triples(&graph->body, 1),
                            hash_triples(&graph->meta, 1),
                            hash_triples(&framer->loose.triples, framer->loose.line),
                            term_content_hash(framer->last_name),
                            framer->expects_trailer,
                            framer->last_had_time};
  return hash_bytes(state, sizeof state, 0) | 1;
}
