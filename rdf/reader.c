/* Joins the parser to the framer. Markup is gathered, and read when its message ends. */
#include "weir/reader.h"
#include "base/breach.h"

#include "base/error.h"
#include "base/hash.h"
#include "rdf/framer.h"
#include "rdf/markup.h"
#include "rdf/reader_fork.h"
#include "rdf/turtle.h"

_Static_assert((int)TURTLE_WATCHED == (int)TIME_SOURCES, "the parser watches each source of time");

enum { IDLE_BYTES = 16 << 20 };

struct WeirReader {
  TurtleParser *parser;
  Framer framer;
  size_t carried_bytes; /* of the terms that the batch started with */
  Buffer markup;
  size_t event_bytes; /* of the terms that were made since the last item, about */
  bool has_too_much_markup;
  bool has_given_up; /* on this message, for lack of memory */
};

static void watch_times(WeirReader *reader) {
  memcpy(reader->parser->watched, reader->framer.clock.predicates, sizeof reader->parser->watched);
}

WeirReader *weir_reader_new(const WeirReaderOptions *options) {
  WeirReader *reader = MEM_NEW(WeirReader);
  WeirBatch *batch = batch_new(options->name);
  reader->parser =
      turtle_new(options->syntax, options->name, options->base, options->scope, batch->terms);
  reader->parser->triples_max = limit_of(LIMIT_EVENT_TRIPLES) + 1;
  reader->parser->is_stream = true;
  framer_init(&reader->framer, batch, &reader->parser->lexer.names, options);
  watch_times(reader);
  return reader;
}

void weir_reader_free(WeirReader *reader) {
  if (!reader)
    return;
  turtle_free(reader->parser);
  framer_free(&reader->framer);
  buffer_free(&reader->markup);
  mem_free(reader);
}

static void check_time(WeirReader *reader) {
  WeirError *error = event_clock_check(&reader->framer.clock, VEC_LAST(reader->parser->triples).o);
  if (error)
    turtle_locate_object(reader->parser, error);
}

static void refuse_overflow(WeirReader *reader) {
  WeirError error;
  framer_describe_overflow(reader->framer.triples_max, &error);
  turtle_refuse(reader->parser, &error);
}

static void parse(WeirReader *reader) {
  TurtleParser *parser = reader->parser;
  Framer *framer = &reader->framer;
  for (;;) {
    switch (turtle_next(parser)) {
    case TURTLE_STATEMENT:
      framer_statement(framer, &parser->triples, parser->graph, parser->line);
      break;
    case TURTLE_GRAPH_OPEN:
      framer_open(framer, parser->graph, parser->line);
      break;
    case TURTLE_GRAPH_CLOSE:
      framer_close(framer, &parser->triples);
      break;
    case TURTLE_WATCHED_HIT:
      check_time(reader);
      break;
    case TURTLE_FULL:
      refuse_overflow(reader);
      break;
    case TURTLE_ERROR:
      framer_error(framer, &parser->error, parser->subject, parser->graph);
      break;
    case TURTLE_MESSAGE:
      framer_end_message(framer);
      break;
    default:
      return;
    }
  }
}

/* Prefixes can make terms far longer than their text, so it is the terms that are measured. */
static void parse_slice(WeirReader *reader, const char *bytes, size_t length) {
  Framer *framer = &reader->framer;
  size_t items = framer->batch->items.count, before = dict_bytes(framer->batch->terms);
  bool was_too_large = !framer->triples_max;
  turtle_push(reader->parser, bytes, length);
  parse(reader);
  size_t after = dict_bytes(framer->batch->terms);
  bool goes_on = framer->batch->items.count == items && !was_too_large;
  reader->event_bytes = goes_on ? reader->event_bytes + after - before : 0;
  bool is_too_large = reader->event_bytes > limit_of(LIMIT_EVENT_SIZE);
  framer->triples_max = is_too_large ? 0 : limit_of(LIMIT_EVENT_TRIPLES);
  reader->parser->triples_max = framer->triples_max + 1;
  WeirError error;
  if (UNLIKELY(after > IDLE_BYTES) && memory_is_out() && memory_admit(&error) != WEIR_OK) {
    error_place(&error, reader->parser->name, reader->parser->line, 1);
    framer_error(framer, &error, reader->parser->subject, reader->parser->graph);
    reader->has_given_up = true;
  }
}

void weir_reader_push(WeirReader *reader, const char *bytes, size_t length) {
  if (syntax_is_markup(reader->parser->syntax)) {
    reader->has_too_much_markup |= length > limit_of(LIMIT_MARKUP_SIZE) - reader->markup.length;
    if (!reader->has_too_much_markup)
      buffer_add(&reader->markup, bytes, length);
    return;
  }
  for (size_t done = 0; done < length && !reader->has_given_up; done += TURTLE_SLICE)
    parse_slice(reader, bytes + done, length - done < TURTLE_SLICE ? length - done : TURTLE_SLICE);
}

/* A pause within a statement is a slow writer's, and no sign that the event is whole. */
static bool has_waiting_graph(const WeirReader *reader) {
  return framer_is_waiting(&reader->framer) && turtle_is_at_rest(reader->parser);
}

bool weir_reader_is_waiting(const WeirReader *reader) {
  return has_waiting_graph(reader) || reader->parser->state == STATE_FAILING;
}

void weir_reader_pause(WeirReader *reader) {
  if (reader->parser->state == STATE_FAILING) {
    reader->parser->is_paused = true;
    parse(reader);
  }
  if (has_waiting_graph(reader))
    framer_pause(&reader->framer);
}

static WeirStatus gather_triple(void *data, const Quad *quad) {
  Triples *triples = data;
  VEC_PUSH(*triples, (Triple){quad->s, quad->p, quad->o});
  return triples->count > limit_of(LIMIT_EVENT_TRIPLES) ? WEIR_STOPPED : WEIR_OK;
}

static void parse_markup(WeirReader *reader) {
  TurtleParser *parser = reader->parser;
  LoadOptions options = {.syntax = parser->syntax,
                         .name = parser->name,
                         .sink = gather_triple,
                         .data = &parser->triples};
  WeirError error;
  WeirStatus status = WEIR_OK;
  if (reader->has_too_much_markup)
    status = markup_refuse_length(parser->name, &error);
  else
    status = markup_read(reader->markup.bytes, reader->markup.length, &options,
                         &parser->lexer.names, &error);
  if (status == WEIR_OK || status == WEIR_STOPPED)
    framer_statement(&reader->framer, &parser->triples, 0, 1);
  else
    framer_error(&reader->framer, &error, 0, 0);
  parser->triples.count = 0;
  buffer_free(&reader->markup);
  reader->has_too_much_markup = false;
  framer_end_message(&reader->framer);
  names_next_message(&parser->lexer.names);
}

void weir_reader_end(WeirReader *reader) {
  if (syntax_is_markup(reader->parser->syntax)) {
    parse_markup(reader);
    return;
  }
  reader->has_given_up = false;
  turtle_finish(reader->parser);
  parse(reader);
  framer_end_message(&reader->framer);
}

WeirBatch *weir_reader_take(WeirReader *reader) {
  const WeirBatch *current = reader->framer.batch;
  /* Input that yields no item, such as an endless run of errors, must not keep its terms. */
  if (!current->items.count && dict_bytes(current->terms) < 4 * reader->carried_bytes + IDLE_BYTES)
    return NULL;
  WeirBatch *batch = framer_take(&reader->framer);
  turtle_move_terms(reader->parser, reader->framer.batch->terms);
  watch_times(reader);
  reader->carried_bytes = dict_bytes(reader->framer.batch->terms);
  if (batch->items.count)
    return batch;
  weir_batch_free(batch);
  return NULL;
}

uint64_t reader_anonymous_count(const WeirReader *reader) {
  return reader->parser->lexer.names.anonymous_count;
}

WeirReader *reader_fork(const WeirReader *reader, unsigned line, uint64_t anonymous_count) {
  const TurtleParser *parser = reader->parser;
  const Names *names = &parser->lexer.names;
  if (syntax_is_markup(parser->syntax))
    return NULL;
  WeirReader *fork =
      weir_reader_new(&(WeirReaderOptions){.syntax = parser->syntax,
                                           .name = parser->name,
                                           .base = names->base,
                                           .time_property = reader->framer.clock.time_property,
                                           .zone_minutes = reader->framer.clock.zone_minutes,
                                           .scope = names->scope});
  names_adopt(&fork->parser->lexer.names, names);
  fork->parser->lexer.names.anonymous_count = anonymous_count;
  fork->parser->lexer.window.line = line;
  fork->parser->is_by_line = parser->is_by_line;
  fork->parser->has_seen_braces = parser->has_seen_braces;
  fork->framer.expects_trailer = reader->framer.expects_trailer;
  fork->framer.last_had_time = reader->framer.last_had_time;
  return fork;
}

uint64_t reader_fingerprint(const WeirReader *reader) {
  const TurtleParser *parser = reader->parser;
  uint64_t framing = framer_fingerprint(&reader->framer);
  if (!framing || !turtle_is_at_rest(parser))
    return 0;
  const uint64_t state[] = {framing,
                            names_fingerprint(&parser->lexer.names),
                            parser->lexer.window.line,
                            parser->syntax,
                            parser->is_by_line,
                            parser->has_seen_braces,
                            parser->is_paused};
  return hash_bytes(state, sizeof state, 0) | 1;
}
