/* GRAPH and STREAM: each runs its inner step once for every graph, event or stream that fits. */
#include "base/sort.h"
#include "rdf/calendar.h"
#include "rdf/order.h"
#include "sparql/exec/steps.h"

typedef struct Block Block;

struct Block {
  Step step;
  const Op *op;
  Source *inside;
  Step *inner;
  /* Points `inside` at the next candidate and binds its name; false if there is none. */
  bool (*advance)(Block *block, Run *run);
};

static bool block_next(Step *step, Run *run) {
  Block *block = (Block *)step;
  if (!step_begins(step) && step_next(block->inner, run))
    return true;
  while (run_tick(run) && block->advance(block, run)) {
    step_open(block->inner, run);
    if (step_next(block->inner, run))
      return true;
  }
  return false;
}

typedef struct {
  Block block;
  const Source *outside;
  const TriplePattern *guide;
  Term wanted;       /* the name, if it was known on opening */
  size_t next_event; /* in the window; outside one, 1 once the tick's event was tried */
  size_t next_named; /* in the dataset's list */
  Term last_graph;
  StoreCursor guided;
  Table visited;
  uint64_t outside_stamp; /* when `member` was last set */
  Member member;
  const Event *event;
  EventSet alone;
} Graph;

bool dataset_has_named(const Dataset *dataset, Term graph) {
  for (size_t i = 0; i < dataset->named_count; i++)
    if (dataset->named[i] == graph)
      return true;
  return !dataset->has_named;
}

Term event_fact_value(const EventFact *fact, const Event *event, Dict *dict) {
  if (fact->kind == EVENT_META) {
    Term least = 0;
    for (size_t i = 0; i < event->meta_count; i++)
      if (event->meta[i].p == fact->property &&
          (!least || term_compare(event->meta[i].o, least) < 0))
        least = event->meta[i].o;
    return least;
  }
  if (event->time == WEIR_NO_TIME)
    return 0;
  if (fact->kind == EVENT_TIME)
    return dict_date_time(dict, event->time);
  return term_inline_integer(floor_divide(event->time, WEIR_MILLISECOND));
}

static bool enter_event(Graph *graph, Run *run, const Event *event) {
  const Op *op = graph->block.op;
  run_undo(run, graph->block.step.mark);
  if (!run_bind_atom(run, op->name, event->name))
    return false;
  for (size_t i = 0; i < op->fact_count; i++)
    if (!run_bind(run, op->facts[i].var, event_fact_value(&op->facts[i], event, run->options.dict)))
      return false;
  graph->event = event;
  event_set_free(&graph->alone);
  event_set_init(&graph->alone, &graph->event, 1);
  graph->member = graph->alone.all;
  graph->outside_stamp = 0;
  graph->block.inside->stamp = ++run->stamps;
  return true;
}

static bool visit(Graph *graph, Run *run, Term name) {
  bool is_new;
  table_insert(&graph->visited, &name, &is_new);
  run_hold(run, &graph->block.step, table_bytes(&graph->visited));
  return is_new;
}

/* The next stored graph that has a quad and is in the dataset, or 0. */
static Term next_stored(Graph *graph, Run *run) {
  const Store *store = run->options.store;
  const Dataset *dataset = &run->statement->dataset;
  if (graph->wanted) {
    bool is_found = !graph->last_graph && dataset_has_named(dataset, graph->wanted) &&
                    store_has_graph(store, graph->wanted);
    return is_found ? graph->wanted : 0;
  }
  if (dataset->has_named) {
    while (graph->next_named < dataset->named_count) {
      Term name = dataset->named[graph->next_named++];
      if (store_has_graph(store, name) && visit(graph, run, name))
        return name;
    }
    return 0;
  }
  if (!graph->guide)
    return store_next_graph(store, graph->last_graph);
  for (Quad quad; store_next(&graph->guided, &quad) && run_tick(run);)
    if (visit(graph, run, quad.g))
      return quad.g;
  return 0;
}

static bool graph_advance(Block *block, Run *run) {
  Graph *graph = (Graph *)block;
  const EventSet *window = graph->outside->window;
  if (window) {
    while (graph->next_event < window->count && run_tick(run))
      if (enter_event(graph, run, window->events[graph->next_event++]))
        return true;
    return false;
  }
  const Event *event = run->options.tick_event;
  if (!graph->next_event++ && event && atom_is_variable(block->op->name) &&
      !run->statement->dataset.has_named && enter_event(graph, run, event))
    return true;
  Term name = graph->last_graph = next_stored(graph, run);
  if (!name)
    return false;
  if (name != graph->member.graph || graph->outside_stamp != graph->outside->stamp)
    block->inside->stamp = ++run->stamps;
  graph->outside_stamp = graph->outside->stamp;
  graph->member = (Member){.store = run->options.store, .graph = name};
  run_undo(run, block->step.mark);
  return run_bind_atom(run, block->op->name, name);
}

static void graph_open(Step *step, Run *run) {
  Graph *graph = (Graph *)step;
  const TriplePattern *guide = graph->guide;
  graph->block.inside->window = graph->outside->window;
  graph->wanted = run_value(run, graph->block.op->name);
  graph->next_event = graph->next_named = graph->last_graph = 0;
  table_clear(&graph->visited);
  if (guide && !graph->wanted)
    store_open(
        run->options.store,
        &(Quad){run_value(run, guide->s), run_value(run, guide->p), run_value(run, guide->o), 0},
        &graph->guided);
}

static void graph_free(Step *step) {
  table_free(&((Graph *)step)->visited);
  event_set_free(&((Graph *)step)->alone);
}

Step *step_graph(Run *run, const Op *op, const Source *outside, Source *inside, Step *inner,
                 const TriplePattern *guide) {
  static const StepType type = {graph_open, block_next, graph_free};
  Graph *graph = NEW_STEP(run, Graph, &type);
  graph->block = (Block){graph->block.step, op, inside, inner, graph_advance};
  graph->outside = outside;
  graph->guide = guide;
  table_init(&graph->visited, 1, 0);
  *inside = (Source){.members = &graph->member, .count = 1};
  return &graph->block.step;
}

typedef struct {
  EventSet events;
  uint64_t stamp;
} StreamWindow;

typedef struct {
  Block block;
  bool is_loaded;
  VEC(StreamWindow) windows; /* one for each stream */
  size_t next;
} Stream;

const Event **window_events(Run *run, const StreamSource *source, size_t *count) {
  const Event *events = run->options.window(run->options.data, source, count);
  const Event **pointers = ARENA_ARRAY(&run->arena, const Event *, *count + 1);
  for (size_t i = 0; i < *count; i++)
    pointers[i] = &events[i];
  return pointers;
}

static int compare_streams(const void *a, const void *b, void *context) {
  (void)context;
  return term_compare((*(const Event *const *)a)->stream, (*(const Event *const *)b)->stream);
}

static void add_window(Stream *stream, Run *run, const Event **events, size_t count) {
  StreamWindow window = {.stamp = ++run->stamps};
  event_set_init(&window.events, events, count);
  VEC_PUSH(stream->windows, window);
  run_hold(run, &stream->block.step, stream->block.step.held + event_set_bytes(&window.events));
}

static void stream_open(Step *step, Run *run) {
  Stream *stream = (Stream *)step;
  stream->next = 0;
  if (stream->is_loaded)
    return;
  stream->is_loaded = true;
  size_t count;
  const Event **events = window_events(run, &stream->block.op->source, &count);
  if (!atom_is_variable(stream->block.op->source.stream)) {
    add_window(stream, run, events, count);
    return;
  }
  sort_items(events, count, sizeof(const Event *), compare_streams, NULL);
  for (size_t start = 0, end = 0; start < count; start = end) {
    while (end < count && events[end]->stream == events[start]->stream)
      end++;
    add_window(stream, run, events + start, end - start);
  }
}

static bool stream_advance(Block *block, Run *run) {
  Stream *stream = (Stream *)block;
  Atom name = block->op->source.stream;
  while (stream->next < stream->windows.count) {
    const StreamWindow *window = &stream->windows.items[stream->next++];
    run_undo(run, block->step.mark);
    if (name.term || run_bind(run, name.var, window->events.events[0]->stream)) {
      *block->inside = (Source){&window->events.all, 1, &window->events, window->stamp, NULL};
      return true;
    }
  }
  return false;
}

static void stream_free(Step *step) {
  Stream *stream = (Stream *)step;
  VEC_EACH (window, stream->windows) {
    event_set_free(&window->events);
  }
  VEC_FREE(stream->windows);
}

Step *step_stream(Run *run, const Op *op, Source *inside, Step *inner) {
  static const StepType type = {stream_open, block_next, stream_free};
  Stream *stream = NEW_STEP(run, Stream, &type);
  stream->block = (Block){stream->block.step, op, inside, inner, stream_advance};
  return &stream->block.step;
}
