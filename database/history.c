#include "database/history.h"

#include "base/error.h"
#include "rete/compile.h"
#include "sparql/predicates.h"

typedef VEC(const StreamSource *) StreamSources;

static void collect(void *sources, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  VEC_PUSH(*(StreamSources *)sources, source);
}

static StreamSources sources_of(const Statement *statement) {
  StreamSources sources = {0};
  statement_each_source(statement, collect, &sources);
  return sources;
}

bool statement_reads_streams(const Statement *statement) {
  StreamSources sources = sources_of(statement);
  bool reads_any = sources.count;
  VEC_FREE(sources);
  return reads_any;
}

WeirStatus history_add_streams(EventScan *scan, Database *reader, const Statement *statement,
                               const Script *emitters, WeirError *error) {
  Retentions archives = {0};
  uint64_t last = 0;
  WeirStatus status = database_list_archives(reader, &archives, &last, error);
  StreamSources sources = sources_of(statement);
  VEC_EACH (source, sources) {
    Term stream = (*source)->stream.term;
    bool is_found = !stream || (emitters && script_emits(emitters, stream));
    VEC_EACH (archive, archives) {
      if (stream && strcmp(archive->stream, term_entry(stream)->text) != 0)
        continue;
      event_scan_add(scan, archive->stream);
      is_found = true;
    }
    if (!is_found && status == WEIR_OK)
      status = script_error(statement->script, (*source)->offset, error, WEIR_BAD_INPUT,
                            "the stream <%.200s> has no past to read: --archive keeps one",
                            term_entry(stream)->text);
  }
  VEC_FREE(sources);
  retentions_free(&archives);
  return status;
}

typedef struct {
  const StreamSource *source;
  WeirTime from, to;
  VEC(Event) events;
} Span;

struct History {
  VEC(Span) spans;
  Arena triples;
  size_t bytes;
  uint64_t next_page;
};

/* Widens `range` to take in each window. */
static WeirStatus find_spans(History *history, const Statement *statement, WeirTime now,
                             ArchiveRange *range, WeirError *error) {
  StreamSources sources = sources_of(statement);
  WeirStatus status = WEIR_OK;
  VEC_EACH (source, sources) {
    const Window *window = &(*source)->window;
    Span span = {*source, WEIR_NO_TIME, WEIR_NEVER, {0}};
    if (window->kind == WINDOW_FIXED)
      span = (Span){*source, window->from, window->to, {0}};
    else if (window->kind == WINDOW_RANGE && !window->step)
      span = (Span){*source, now - window->size + 1, now + 1, {0}};
    else if (window->kind != WINDOW_ALL && status == WEIR_OK)
      status = script_error(statement->script, (*source)->offset, error, WEIR_UNSUPPORTED,
                            "a query that is asked once reads a stream through [FROM t TO u], "
                            "[FROM t], [RANGE d] or [ALL]");
    range->from = span.from < range->from ? span.from : range->from;
    range->to = span.to > range->to ? span.to : range->to;
    VEC_PUSH(history->spans, span);
  }
  VEC_FREE(sources);
  return status;
}

static bool span_holds(const Span *span, Term stream, WeirTime time) {
  Term own = span->source->stream.term;
  return (!own || own == stream) && time >= span->from && time < span->to;
}

static bool any_span_holds(const History *history, Term stream, WeirTime time) {
  VEC_EACH (span, history->spans)
    if (span_holds(span, stream, time))
      return true;
  return false;
}

static void add_event(History *history, const Event *imported) {
  size_t bytes = (imported->count + imported->meta_count) * sizeof(Triple);
  Event event = event_copy(imported, arena_alloc(&history->triples, bytes + sizeof(Triple)));
  history->bytes += bytes + sizeof event;
  VEC_EACH (span, history->spans)
    if (span_holds(span, event.stream, event.time))
      VEC_PUSH(span->events, event);
}

static WeirStatus fill(History *history, EventScan *scan, Dict *dict, const HistoryOptions *options,
                       WeirError *error) {
  EventRoom room = {0};
  uint64_t count = 0, last = 0;
  size_t dict_before = dict_bytes(dict);
  const ArchivedEvent *next = NULL;
  while ((next = event_scan_next(scan, error))) {
    if (options->should_stop && options->should_stop(options->data))
      error_set(error, WEIR_STOPPED, "the query was stopped");
    if (options->bytes_max && history->bytes + dict_bytes(dict) - dict_before > options->bytes_max)
      error_set(error, WEIR_LIMIT,
                "the query's events pass its limit of %zu bytes: ask for a shorter time, or for "
                "pages of them with events=N",
                options->bytes_max);
    if (error->status != WEIR_OK)
      break;
    if (!any_span_holds(history, dict_import(dict, next->event.stream), next->event.time))
      continue;
    Event event = event_import(dict, &next->event, &room);
    const Event *seen = options->see ? options->see(options->viewer, &event) : &event;
    if (!seen)
      continue;
    if (options->events && count++ == options->events) {
      history->next_page = last;
      break;
    }
    last = next->number;
    add_event(history, seen);
  }
  VEC_FREE(room);
  return error->status;
}

History *history_load(Database *reader, const Statement *statement, Dict *dict,
                      const HistoryOptions *options, WeirError *error) {
  History *history = MEM_NEW(History);
  ArchiveRange range = {WEIR_NEVER, WEIR_NO_TIME, options->after};
  WeirStatus status = find_spans(history, statement, options->now, &range, error);
  EventScan *scan = event_scan_new(reader, range);
  if (status == WEIR_OK)
    status = history_add_streams(scan, reader, statement, NULL, error);
  if (status == WEIR_OK)
    status = fill(history, scan, dict, options, error);
  event_scan_free(scan);
  if (status == WEIR_OK)
    return history;
  history_free(history);
  return NULL;
}

void history_free(History *history) {
  if (!history)
    return;
  VEC_EACH (span, history->spans)
    VEC_FREE(span->events);
  VEC_FREE(history->spans);
  arena_free(&history->triples);
  mem_free(history);
}

const Event *history_window(const History *history, const StreamSource *source, size_t *count) {
  const Span *span = history->spans.items;
  while (span->source != source)
    span++;
  *count = span->events.count;
  return span->events.items;
}

uint64_t history_next_page(const History *history) {
  return history->next_page;
}
