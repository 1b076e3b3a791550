/* Statements: REGISTER, names, the query forms, and the ';' between them. */
#include "sparql/parse/state.h"

/* What REGISTER says beyond the name and the mode. */
typedef struct {
  size_t start;
  bool is_present;
  bool is_foreign; /* not in the native form */
  Term output;     /* the stream on which a CONSTRUCT emits */
  Atom view;
} Registration;

static WeirMode mode_at(const Parser *parser) {
  static const char *const names[] = {[WEIR_RSTREAM] = "RSTREAM",
                                      [WEIR_ISTREAM] = "ISTREAM",
                                      [WEIR_DSTREAM] = "DSTREAM",
                                      [WEIR_CHANGES] = "CHANGES"};
  for (WeirMode mode = WEIR_RSTREAM; mode <= WEIR_CHANGES; mode++)
    if (parser_at(parser, names[mode]))
      return mode;
  return WEIR_MODE_DEFAULT;
}

void parse_mode_after_form(Parser *parser) {
  WeirMode mode = mode_at(parser);
  if (mode == WEIR_MODE_DEFAULT)
    return;
  size_t start = parser->previous_end;
  parser_advance(parser);
  parser_replace(parser, start, "");
  parser->now.statement->mode = mode;
  parser->now.statement->dialect = "RSP-QL";
  parser->now.has_mode_after_form = true;
}

static void set_name(Parser *parser, Slice name) {
  size_t offset = parser->token.start;
  if (name.length > STATEMENT_NAME_MAX)
    parser_refuse(parser, offset, WEIR_LIMIT,
                  "a statement's name is longer than %d bytes (fixed limit name-size)",
                  STATEMENT_NAME_MAX);
  for (size_t i = 0; i < name.length; i++)
    if ((unsigned char)name.text[i] < ' ' || name.text[i] == 0x7f)
      PARSER_FAIL(parser, offset, "a statement's name cannot hold a control character");
  if (!name.length)
    PARSER_FAIL(parser, offset, "a statement's name cannot be empty");
  parser->now.statement->name = arena_text(&parser->script->arena, name.text, name.length);
}

static void take_name_comment(void *data, Slice tag, Slice rest) {
  if (slice_is(tag, "@name"))
    set_name(data, slice_take_word(&rest));
  else if (slice_is(tag, "@lineage"))
    ((Parser *)data)->now.statement->wants_lineage = true;
}

/* Returns the name's IRI if it is written as one. */
static Term parse_name(Parser *parser) {
  if (parser_at_iri(parser) || parser->token.kind == TOKEN_STRING) {
    Term term = parse_constant(parser);
    WeirTermText text;
    weir_term_text(term, &text);
    set_name(parser, (Slice){text.text, text.length});
    return text.kind == WEIR_IRI ? term : 0;
  }
  if (!parser_run(parser).length ||
      (parser_at(parser, "AS") && !parser_token_is(parser, parser_peek(parser), "AS")))
    parser_expected(parser, "a name");
  set_name(parser, parser_take_run(parser));
  return 0;
}

static void parse_named_registration(Parser *parser, Registration *registration) {
  Statement *statement = parser->now.statement;
  statement->mode = mode_at(parser);
  bool is_stream = parser_at(parser, "STREAM");
  registration->is_foreign = statement->mode == WEIR_MODE_DEFAULT;
  if (registration->is_foreign && !is_stream && !parser_at(parser, "QUERY"))
    parser_expected(parser, "VIEW, RSTREAM, ISTREAM, DSTREAM, CHANGES, QUERY or STREAM");
  parser_advance(parser);
  Term iri = parse_name(parser);
  if (is_stream)
    registration->output = iri ? iri : parser_resolve(parser, slice_of(statement->name));
  else if (statement->mode == WEIR_RSTREAM || statement->mode == WEIR_ISTREAM)
    registration->output = iri;
  if (registration->is_foreign)
    statement->dialect = "C-SPARQL";
  size_t offset = parser->token.start;
  if (parser_accept(parser, "COMPUTED")) {
    parser_expect(parser, "EVERY");
    parser->now.period = parse_duration(parser, "period");
    registration->is_foreign = true;
    parser_remark(parser, offset, "COMPUTED EVERY is the step of each time window in FROM");
  }
}

static Registration parse_registration(Parser *parser) {
  Registration registration = {.start = parser->token.start, .view = ATOM_NONE};
  registration.is_present = parser_accept(parser, "REGISTER");
  if (!registration.is_present)
    return registration;
  if (parser_accept(parser, "VIEW")) {
    parser->now.statement->kind = STATEMENT_VIEW;
    if (!parser_at(parser, "DEFAULT") && !parser_at_iri(parser))
      parser_expected(parser, "the view's graph, or DEFAULT");
    if (!parser_accept(parser, "DEFAULT"))
      registration.view = atom_constant(parse_iri(parser));
  } else {
    parse_named_registration(parser, &registration);
  }
  parser_expect(parser, "AS");
  return registration;
}

/* The template goes to the stream as well as to the statement's reports. */
static void emit_construct(Parser *parser, const Registration *registration, Departure departure) {
  Statement *statement = parser->now.statement;
  Template emitted = statement->construct;
  emitted.quads =
      arena_copy(&parser->script->arena, emitted.quads, emitted.count * sizeof *emitted.quads);
  for (size_t i = 0; i < emitted.count; i++)
    emitted.quads[i].stream = atom_constant(registration->output);
  statement->inserts = emitted;
  departure.name = atom_constant(registration->output);
  parser_depart(parser, departure);
  parser_remark(parser, registration->start,
                "the CONSTRUCT is reported, and also emitted on the registered stream: one event "
                "for each match");
}

static void parse_construct(Parser *parser, const Registration *registration) {
  Statement *statement = parser->now.statement;
  Departure emission = {DEPARTURE_EMIT, .start = parser->token.start, .end = parser->token.start};
  if (statement->kind != STATEMENT_VIEW)
    statement->kind = STATEMENT_RULE;
  parser_advance(parser);
  parse_mode_after_form(parser);
  bool is_shorthand = !parser_at(parser, "{");
  if (is_shorthand) {
    parse_dataset(parser, "FROM");
    if (!parser_accept(parser, "WHERE"))
      parser_expected(parser, "'{' or WHERE");
  }
  emission.inner = parser->token.start;
  statement->construct =
      is_shorthand ? parse_construct_where(parser) : parse_construct_template(parser);
  emission.inner_end = parser->previous_end;
  if (is_shorthand) {
    parser_depart(parser, (Departure){DEPARTURE_SHORTHAND, .start = emission.start,
                                      .end = emission.start + strlen("CONSTRUCT"),
                                      .inner = emission.inner, .inner_end = emission.inner_end});
  } else {
    if (parser_at(parser, "INSERT") || parser_at(parser, "DELETE"))
      PARSER_FAIL(parser, parser->token.start,
                  "a rule's templates go in the order DELETE, INSERT, CONSTRUCT");
    parse_dataset(parser, "FROM");
    statement->where = parse_where(parser);
  }
  statement->where = parse_modifiers(parser, statement->where);
  if (statement->kind == STATEMENT_VIEW)
    for (size_t i = 0; i < statement->construct.count; i++)
      statement->construct.quads[i].graph = registration->view;
  /* A lone query only reads, whatever it is registered as. */
  if (registration->output && parser->options->grammar == GRAMMAR_SCRIPT &&
      !parser->options->only_reports)
    emit_construct(parser, registration, emission);
}

static bool at_query(const Parser *parser) {
  return parser_at(parser, "SELECT") || parser_at(parser, "CONSTRUCT") ||
         parser_at(parser, "ASK") || parser_at(parser, "DESCRIBE");
}

static void parse_query(Parser *parser, const Registration *registration) {
  Statement *statement = parser->now.statement;
  if (parser_at(parser, "CONSTRUCT")) {
    parse_construct(parser, registration);
  } else if (parser_at(parser, "SELECT")) {
    statement->kind = STATEMENT_SELECT;
    statement->where = parse_select(parser, false);
  } else if (parser_accept(parser, "ASK")) {
    statement->kind = STATEMENT_ASK;
    parse_dataset(parser, "FROM");
    statement->where = parse_modifiers(parser, parse_where(parser));
  } else {
    parser_advance(parser);
    parse_describe(parser);
  }
}

static void parse_form(Parser *parser, const Registration *registration) {
  Grammar grammar = parser->options->grammar;
  const Statement *statement = parser->now.statement;
  size_t offset = parser->token.start;
  if (statement->kind == STATEMENT_VIEW && grammar == GRAMMAR_QUERY)
    PARSER_FAIL(parser, registration->start, "expected a query, but this is a view");
  if (statement->kind == STATEMENT_VIEW && !parser_at(parser, "CONSTRUCT"))
    parser_expected(parser, "CONSTRUCT");
  if (grammar == GRAMMAR_UPDATE && (at_query(parser) || registration->is_present))
    PARSER_FAIL(parser, registration->start, "expected an update, but this is a query");
  if (at_query(parser)) {
    parse_query(parser, registration);
    return;
  }
  if (!parse_update(parser)) {
    static const char *const forms[] = {[GRAMMAR_SCRIPT] =
                                            "a statement, such as SELECT, INSERT or REGISTER",
                                        [GRAMMAR_QUERY] = "SELECT, CONSTRUCT, ASK or DESCRIBE",
                                        [GRAMMAR_UPDATE] = "an update, such as INSERT or DELETE"};
    parser_expected(parser, forms[grammar]);
  }
  if (grammar == GRAMMAR_QUERY)
    PARSER_FAIL(parser, offset, "expected a query, but this is an update");
  if (registration->is_present && !statement->where)
    PARSER_FAIL(parser, offset, "this operation runs once, so it cannot be registered");
}

static void finish_statement(Parser *parser) {
  Statement *statement = parser->now.statement;
  statement->length = parser->previous_end - statement->offset;
  parser_bind_event_calls(parser);
  parser_finish_dataset(parser);
  statement->variables = parser->now.variables.items;
  statement->variable_count = parser->now.variables.count;
  VEC_PUSH(parser->script->statements, statement);
}

/* Comments from `gap` on may name it. */
static void parse_statement(Parser *parser, size_t gap) {
  Statement *statement = ARENA_NEW(&parser->script->arena, Statement);
  *statement = (Statement){.script = parser->script, .offset = parser->token.start};
  parser->now = (StatementState){.statement = statement};
  table_clear(&parser->variables);
  if (parser->labels.count)
    table_clear(&parser->labels);
  Scope scope = {0};
  parser_enter_scope(parser, &scope);
  lexer_each_annotation((Slice){parser->text.text + gap, statement->offset - gap},
                        take_name_comment, parser);

  Registration registration = parse_registration(parser);
  size_t registration_end = parser->token.start;
  parse_prologue(parser);
  size_t form = parser->token.start;
  parse_form(parser, &registration);
  if (registration.is_foreign || (parser->now.has_mode_after_form && !registration.view.term) ||
      (registration.is_present && form != registration_end)) {
    parser_depart(parser, (Departure){DEPARTURE_TEXT, .start = registration.start,
                                      .end = registration_end, .text = ""});
    parser_depart(parser, (Departure){DEPARTURE_HEADER, .start = form, .end = form,
                                      .name = registration.view});
  }
  finish_statement(parser);
  parser->now.scope = NULL;
}

Slice parser_source_name(const WeirSource *source) {
  if (source->name)
    return slice_of(source->name);
  const char *file = source->file ? source->file : "";
  const char *slash = strrchr(file, '/');
  Slice name = slice_of(slash ? slash + 1 : file);
  if (name.length > 3 && slice_is(slice_after(name, name.length - 3), ".gz"))
    name.length -= 3;
  for (size_t dot = name.length; dot-- > 1;)
    if (name.text[dot] == '.')
      return (Slice){name.text, dot};
  return name.length && !slice_is(name, "-") ? name : slice_of("query");
}

static void name_statements(Parser *parser) {
  Script *script = parser->script;
  Slice file = parser_source_name(parser->source);
  for (size_t i = 0; i < script->statements.count; i++) {
    Statement *statement = script->statements.items[i];
    Slice stem = statement->name ? slice_of(statement->name) : file;
    bool is_taken = *(bool *)parser_entry(&parser->names, stem, 0);
    /* INSTANS lets rules share a name. */
    bool is_numbered = statement->name ? is_taken && script->instans : script->statements.count > 1;
    parser->scratch.length = 0;
    buffer_add(&parser->scratch, stem.text, stem.length);
    if (is_numbered)
      buffer_printf(&parser->scratch, ".%zu", i + 1);
    if (parser->source->copy > 1)
      buffer_printf(&parser->scratch, "-%u", parser->source->copy);
    statement->name =
        arena_text(&script->arena, buffer_string(&parser->scratch), parser->scratch.length);
    bool *is_used = parser_entry(&parser->names, slice_of(statement->name), 0);
    if (*is_used && parser->options->grammar == GRAMMAR_SCRIPT)
      parser_refuse(parser, statement->offset, WEIR_BAD_INPUT, "two statements are named '%s'",
                    statement->name);
    *is_used = true;
  }
}

void parse_statements(Parser *parser) {
  bool is_query = parser->options->grammar == GRAMMAR_QUERY;
  for (size_t gap = 0;;) {
    parse_prologue(parser);
    if (parser->token.kind == TOKEN_END && !is_query)
      break;
    parser_count_node(parser, parser->token.start);
    parse_statement(parser, gap);
    gap = parser->previous_end;
    bool has_separator = parser_accept(parser, ";");
    if (parser->token.kind == TOKEN_END)
      break;
    if (is_query || !has_separator)
      parser_expected(parser, is_query ? "the end of the query" : "';' or the end of the text");
  }
  if (!parser->script->statements.count && parser->options->grammar == GRAMMAR_SCRIPT)
    parser_warn(parser, 0, "there are no statements here");
  name_statements(parser);
}
