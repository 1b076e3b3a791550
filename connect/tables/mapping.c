/* A row is handed to the evaluator as an event with a triple for each value, and the WHERE is given
 * an OPTIONAL for each column that it uses. Terms are compared by id, so the text is compiled anew
 * in each batch's dictionary. */
#include "connect/tables/mapping.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/table.h"
#include "rdf/chars.h"
#include "rdf/event_time.h"
#include "rdf/vocab.h"
#include "sparql/eval.h"
#include "sparql/parse/lexer.h"
#include "sparql/parser.h"
#include "sparql/scope.h"
#include "sparql/template.h"

#define ROW NS_WEIR "row"

enum { FROM_TIME = -1, FROM_SENSOR = -2, FROM_NOWHERE = -3, MEMORY_MAX = 256 << 20 };

typedef struct {
  int column;    /* or one of FROM_… */
  Term property; /* of its triple */
} Binding;

struct Mapping {
  const WeirSource *source;
  const WeirReaderOptions *reading;
  Script *script; /* NULL until it is compiled */
  Evaluation *evaluation;
  EventClock clock;
  VEC(Binding) bindings;
  VEC(Triple) facts;
  VEC(Term) solution;
  Table seen; /* the event's triples */
  Emitter *emitter;
  WeirError failure;
  uint64_t solutions;
  bool has_warned;
};

static WeirStatus parse(const WeirSource *source, Dict *dict, Script **out, WeirError *error) {
  return script_parse(source, &(ParseOptions){.grammar = GRAMMAR_QUERY, .dict = dict}, out, error);
}

/* The place past the brace that opens the WHERE, which is the second of the text; 0 if none. */
static size_t find_where(const WeirSource *source) {
  int braces = 0;
  int depth = 0;
  Slice text = {source->text, source->length};
  size_t start = text.length - lexer_without_mark(text).length;
  for (Token token = lexer_read_token(text, start);
       token.kind != TOKEN_END && token.kind != TOKEN_BAD;
       token = lexer_read_token(text, token.end)) {
    bool is_symbol = token.kind == TOKEN_SYMBOL;
    depth -= is_symbol && text.text[token.start] == '}';
    if (is_symbol && text.text[token.start] == '{' && depth++ == 0 && ++braces == 2)
      return token.start + 1;
  }
  return 0;
}

WeirStatus mapping_check(const WeirSource *source, WeirError *error) {
  Dict *dict = dict_new_private();
  Script *script = NULL;
  WeirStatus status = parse(source, dict, &script, error);
  if (status == WEIR_OK) {
    const Statement *statement = script->statements.items[0];
    if (!statement->construct.is_present || !find_where(source))
      status = script_error(script, statement->offset, error, WEIR_BAD_INPUT,
                            "a mapping has the form CONSTRUCT { … } WHERE { … }");
    else
      status = eval_check(statement, &(EvalOptions){.dict = dict}, error);
    script_free(script);
  }
  dict_free(dict);
  return status;
}

Mapping *mapping_new(const WeirSource *source, const WeirReaderOptions *reading) {
  Mapping *mapping = MEM_NEW(Mapping);
  mapping->source = source;
  mapping->reading = reading;
  table_init(&mapping->seen, 3, 0);
  return mapping;
}

void mapping_forget(Mapping *mapping) {
  if (!mapping || !mapping->script)
    return;
  evaluation_free(mapping->evaluation);
  script_free(mapping->script);
  event_clock_free(&mapping->clock);
  mapping->script = NULL;
}

void mapping_free(Mapping *mapping) {
  if (!mapping)
    return;
  mapping_forget(mapping);
  VEC_FREE(mapping->bindings);
  VEC_FREE(mapping->facts);
  VEC_FREE(mapping->solution);
  table_free(&mapping->seen);
  mem_free(mapping);
}

/* In a variable, "_" stands for any ASCII character that a variable cannot hold. */
static bool names_column(const char *variable, const char *column) {
  for (; *variable && *column; variable++, column++) {
    unsigned char code = (unsigned char)*column;
    bool is_plain = code >= 0x80 || char_is_letter(code) || char_is_digit(code);
    if (*variable != (is_plain ? *column : '_'))
      return false;
  }
  return *variable == *column;
}

static int source_of(const Emitter *emitter, const char *variable) {
  const Column *exact = emitter_find_column(emitter, span_of(variable));
  VEC_EACH (column, emitter->columns)
    if (exact ? column == exact : names_column(variable, column->name))
      return (int)(column - emitter->columns.items);
  return strcmp(variable, "_time") == 0     ? FROM_TIME
         : strcmp(variable, "_sensor") == 0 ? FROM_SENSOR
                                            : FROM_NOWHERE;
}

static bool binds(const Op *op, void *variable) {
  return op->kind == OP_VALUES || (op->kind == OP_EXTEND && op->var == *(Var *)variable);
}

static void warn_of_unbound(Emitter *emitter, const char *variable) {
  Buffer names = {0};
  VEC_EACH (column, emitter->columns)
    buffer_printf(&names, "%s%s", names.length ? ", " : "", column->name);
  emitter_warn(emitter, 0, emitter->event.line, "the mapping's ?%s is none of the columns: %s",
               variable, buffer_string(&names));
  buffer_free(&names);
}

static void bind_columns(Mapping *mapping, const Statement *plain, Buffer *text) {
  Emitter *emitter = mapping->emitter;
  mapping->bindings.count = 0;
  for (Var var = 0; var < plain->variable_count; var++) {
    const Variable *variable = &plain->variables[var];
    if (variable->kind != VAR_NAMED)
      continue;
    int column = source_of(emitter, variable->name);
    if (column == FROM_NOWHERE) {
      if (!mapping->has_warned && !op_any(plain->where, binds, &var))
        warn_of_unbound(emitter, variable->name);
      continue;
    }
    buffer_add_string(text, " OPTIONAL { <" ROW "> <");
    size_t start = text->length;
    buffer_printf(text, ROW ":%zu", mapping->bindings.count);
    VEC_PUSH(mapping->bindings,
             (Binding){column, dict_iri(emitter_terms(emitter), text->bytes + start,
                                        text->length - start)});
    buffer_printf(text, "> ?%s } ", variable->name);
  }
  mapping->has_warned = true;
}

static bool compile(Mapping *mapping) {
  Dict *dict = emitter_terms(mapping->emitter);
  WeirSource source = *mapping->source;
  Script *plain = NULL;
  if (parse(&source, dict, &plain, &mapping->failure) != WEIR_OK)
    return false;
  size_t where = find_where(&source);
  Buffer text = {0};
  buffer_add(&text, source.text, where);
  bind_columns(mapping, plain->statements.items[0], &text);
  buffer_add(&text, source.text + where, source.length - where);
  script_free(plain);
  source.text = buffer_string(&text);
  source.length = text.length;
  WeirError cause;
  if (parse(&source, dict, &mapping->script, &cause) == WEIR_OK) {
    const Statement *statement = mapping->script->statements.items[0];
    mapping->evaluation = evaluation_new(statement, statement->where, dict);
    event_clock_init(&mapping->clock, mapping->reading, dict);
    VEC_RESERVE(mapping->solution, statement->variable_count + 1);
  } else {
    error_set(&mapping->failure, cause.status,
              "with these columns as its variables, line %u of the mapping fails: %s", cause.line,
              cause.message);
    mapping->emitter->has_given_up = true;
  }
  buffer_free(&text);
  return mapping->script;
}

static WeirStatus construct(void *data, const Term *row) {
  Mapping *mapping = data;
  const Statement *statement = mapping->script->statements.items[0];
  WeirBatch *batch = mapping->emitter->batch;
  Term *solution = mapping->solution.items;
  for (size_t i = 0; i < statement->variable_count; i++)
    solution[i] = row[i];
  template_bind_blanks(statement, batch->terms,
                       hash_combine(mapping->reading->scope, mapping->solutions++), solution);
  for (size_t i = 0; i < statement->construct.count; i++) {
    Quad quad;
    bool is_new = false;
    if (template_quad(&statement->construct.quads[i], solution, &quad))
      table_insert(&mapping->seen, (Term[]){quad.s, quad.p, quad.o}, &is_new);
    if (is_new)
      VEC_PUSH(batch->triples, (Triple){quad.s, quad.p, quad.o});
  }
  return WEIR_OK;
}

void mapping_add_row(Mapping *mapping, Emitter *emitter, Term sensor) {
  mapping->emitter = emitter;
  if (mapping->failure.status != WEIR_OK || (!mapping->script && !compile(mapping)))
    return;
  Term row = dict_iri_string(emitter_terms(emitter), ROW);
  mapping->facts.count = 0;
  VEC_EACH (binding, mapping->bindings) {
    Term value = binding->column == FROM_TIME     ? emitter->time
                 : binding->column == FROM_SENSOR ? sensor
                                                  : emitter->columns.items[binding->column].value;
    if (value)
      VEC_PUSH(mapping->facts, (Triple){row, binding->property, value});
  }
  Event event = {.name = row,
                 .time = emitter->event.time,
                 .triples = mapping->facts.items,
                 .count = mapping->facts.count};
  EvalOptions options = {.dict = emitter_terms(emitter),
                         .now = event.time,
                         .seed = hash_combine(~mapping->reading->scope, mapping->solutions++),
                         .memory_limit = MEMORY_MAX};
  WeirStatus status =
      evaluation_in_event(mapping->evaluation, &event, &options, construct, mapping);
  if (status != WEIR_OK)
    error_set(&mapping->failure, status, "the mapping cannot be evaluated for this row");
}

void mapping_end_event(Mapping *mapping, Emitter *emitter, WeirError *error) {
  BatchItem *event = &emitter->event;
  table_clear(&mapping->seen);
  if (mapping->failure.status != WEIR_OK) {
    *error = mapping->failure;
    mapping->failure.status = WEIR_OK;
  } else if (event->count) {
    TimeChoice choice = TIME_CHOICE_NONE;
    event_clock_choose(&mapping->clock, event->name, emitter->batch->triples.items + event->first,
                       event->count, &choice);
    if (choice.malformed)
      event_clock_explain(&mapping->clock, choice.malformed, error);
    else if (choice.time != WEIR_NO_TIME)
      event->time = choice.time;
  }
}
