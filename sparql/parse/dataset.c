/* FROM and USING, with the clauses by which C-SPARQL, RSP-QL and CQELS-QL 2.0 declare windows. */
#include "sparql/parse/state.h"

static bool at_bare_name(const Parser *parser) {
  return parser->token.kind == TOKEN_WORD;
}

/* CQELS-QL 2.0's bare name Air stands for <Air>. */
Atom parse_stream_name(Parser *parser) {
  if (!at_bare_name(parser))
    return parse_variable_or_iri(parser);
  size_t start = parser->token.start;
  Slice name = parser_take_run(parser);
  parser->scratch.length = 0;
  buffer_printf(&parser->scratch, "<%.*s>", (int)name.length, name.text);
  parser_replace(parser, start,
                 arena_text(&parser->script->arena, parser->scratch.bytes, parser->scratch.length));
  return atom_constant(parser_resolve(parser, name));
}

static void declare(Parser *parser, DeclaredWindow declared) {
  StatementState *now = &parser->now;
  if (now->windows.count == DECLARED_WINDOWS_MAX)
    parser_refuse(parser, declared.start, WEIR_LIMIT,
                  "a statement declares more than %d windows (fixed limit declared-windows)",
                  DECLARED_WINDOWS_MAX);
  VEC_EACH (other, now->windows)
    if (declared.kind == DECLARED_WINDOW && other->kind == DECLARED_WINDOW &&
        other->name == declared.name)
      PARSER_FAIL(parser, declared.start, "the window <%s> is declared twice",
                  term_entry(declared.name)->text);
  LIST_PUSH(parser, now->windows, declared);
  now->reads_streams = true;
}

/* From the stream's name to the end of the clause. */
static void parse_declaration(Parser *parser, DeclaredWindow declared, const char *dialect) {
  size_t departures = parser_departure_count(parser);
  size_t offset = parser->token.start;
  bool is_cqels = at_bare_name(parser);
  parser->now.statement->dialect = is_cqels ? "CQELS-QL 2.0" : dialect;
  declared.source.stream = parse_stream_name(parser);
  declared.source.offset = declared.start;
  if (!declared.source.stream.term)
    PARSER_FAIL(parser, offset, "FROM needs the stream's IRI; a variable goes in STREAM ?s { }");
  Window *window = &declared.source.window;
  *window = parse_window(parser, is_cqels);
  if (window->kind == WINDOW_PARTITION)
    PARSER_FAIL(parser, offset, "a PARTITION BY window goes on a STREAM block, not in FROM");
  if (parser->now.period && window->kind == WINDOW_RANGE)
    window->step = parser->now.period;
  else if (parser->now.period)
    parser_warn(parser, offset, "COMPUTED EVERY sets the step of time windows only");
  parser_drop_departures(parser, departures);
  declared.name = declared.name ? declared.name : declared.source.stream.term;
  declared.end = parser->previous_end;
  declare(parser, declared);
}

static void parse_window_clause(Parser *parser, size_t start, bool is_named) {
  Term name = parse_iri(parser);
  parser_expect(parser, "ON");
  if (parser_at(parser, "STREAM") && !parser_token_is(parser, parser_peek(parser), "["))
    parser_advance(parser);
  parse_declaration(
      parser,
      (DeclaredWindow){
          .kind = DECLARED_WINDOW, .name = name, .start = start, .merges_if_unused = !is_named},
      "RSP-QL");
}

static void parse_clause(Parser *parser, size_t start, bool may_declare) {
  bool is_named = parser_accept(parser, "NAMED");
  if (may_declare && parser_accept(parser, "STREAM")) {
    parse_declaration(parser,
                      (DeclaredWindow){.kind = is_named ? DECLARED_NAMED_STREAM : DECLARED_STREAM,
                                       .start = start,
                                       .merges_if_unused = true},
                      "C-SPARQL");
    return;
  }
  if (may_declare && parser_accept(parser, "WINDOW")) {
    parse_window_clause(parser, start, is_named);
    return;
  }
  size_t offset = parser->token.start;
  if (may_declare && parser_accept(parser, "STATIC"))
    parser_depart(parser, (Departure){DEPARTURE_TEXT, .start = offset, .end = parser->token.start,
                                      .text = ""});
  parser_count_pattern(parser, start);
  Term graph = parse_iri(parser);
  __typeof__(parser->now.named) *graphs = is_named ? &parser->now.named : &parser->now.defaults;
  VEC_EACH (known, *graphs)
    if (*known == graph)
      return;
  LIST_PUSH(parser, *graphs, graph);
}

void parse_dataset(Parser *parser, const char *keyword) {
  for (size_t start = parser->token.start; parser_accept(parser, keyword);
       start = parser->token.start)
    parse_clause(parser, start, strcmp(keyword, "FROM") == 0);
}

static void finish_windows(Parser *parser, Dataset *dataset) {
  VEC(StreamSource) merged = {0};
  VEC_EACH (window, parser->now.windows) {
    bool is_merged = !window->is_used && window->merges_if_unused;
    if (is_merged) {
      LIST_PUSH(parser, merged, window->source);
      parser_remark(parser, window->start,
                    "FROM STREAM merges the window into the default graph; windows close at "
                    "multiples of their step from the Unix epoch, in event time");
    } else if (!window->is_used) {
      parser_warn(parser, window->start, "no WINDOW block uses the window <%s>",
                  term_entry(window->name)->text);
    } else if (window->kind == DECLARED_WINDOW) {
      parser_remark(parser, window->start,
                    "each WINDOW block is a STREAM block; windows close at multiples of their step "
                    "from the Unix epoch, and a window with no STEP slides with each event");
    }
    parser_depart(parser,
                  (Departure){is_merged ? DEPARTURE_MERGED : DEPARTURE_TEXT, .start = window->start,
                              .end = window->end, .text = "", .name = window->source.stream,
                              .window = window->source.window});
  }
  dataset->streams = merged.items;
  dataset->stream_count = merged.count;
}

/* In SPARQL, either kind of FROM clause empties the other half of the dataset. The stream dialects
 * expect the store to stay in place there, and so a statement that reads a stream has it. */
void parser_finish_dataset(Parser *parser) {
  const StatementState *now = &parser->now;
  Dataset *dataset = &now->statement->dataset;
  finish_windows(parser, dataset);
  if (!now->defaults.count && !now->named.count)
    return;
  dataset->has_default = now->defaults.count || !now->reads_streams;
  dataset->has_named = now->named.count || !now->reads_streams;
  dataset->defaults = now->defaults.items;
  dataset->default_count = now->defaults.count;
  dataset->named = now->named.items;
  dataset->named_count = now->named.count;
}
