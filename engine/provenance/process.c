/* Process provenance: statements, sources and sinks as activities, with what they use and make.
 *
 * Each activity generates an output of its own, which `weir:feeds` a stream or graph. So no entity
 * has two generators, and the causal edges have no cycle even where rules feed each other. */
#include "base/hash.h"
#include "engine/provenance/hooks.h"
#include "engine/provenance/journal.h"
#include "engine/provenance/lineage.h"
#include "sparql/print.h"

/* In an entry of its own, which outlasts a transient reader. The draft is empty. */
static void describe_stream(WeirEngine *engine, Scribe *scribe, Term foreign) {
  if (!foreign || !journal_is_first(engine->provenance, term_content_hash(foreign) + 1))
    return;
  Term stream = dict_import(scribe->dict, foreign);
  say_type(scribe, stream, W_ENTITY);
  say_type(scribe, stream, W_A_STREAM);
  journal_add_draft(engine, 0);
}

static Term start_activity(WeirEngine *engine, Scribe *scribe, const char *kind, uint64_t number,
                           Word type, const char *label) {
  Term agent = journal_agent(engine, scribe), activity = scribe_mint(scribe, kind, number, 0);
  say_type(scribe, activity, W_ACTIVITY);
  say_type(scribe, activity, type);
  say_text(scribe, activity, W_LABEL, label);
  say(scribe, activity, W_ASSOCIATED_WITH, agent);
  say_time(scribe, activity, W_STARTED_AT, journal_now(engine));
  return activity;
}

static Term describe_output(Scribe *scribe, Term activity, const char *kind, uint64_t number) {
  Term output = scribe_mint(scribe, kind, number, 0);
  say_type(scribe, output, W_ENTITY);
  say_type(scribe, output, W_A_OUTPUT);
  say_with_role(scribe, output, W_GENERATED_BY, activity, W_OUTPUT_ROLE);
  return output;
}

typedef struct {
  WeirEngine *engine;
  Scribe scribe;
  const WeirStatement *statement;
  Term activity;
  size_t windows;
} Description;

static void describe_read_stream(void *data, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  Description *description = data;
  describe_stream(description->engine, &description->scribe, source->stream.term);
}

static Term next_window(Description *description) {
  return scribe_mint(&description->scribe, "window", description->statement->record_number,
                     ++description->windows);
}

static void describe_window(void *data, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  Description *description = data;
  Scribe *scribe = &description->scribe;
  Term stream = dict_import(scribe->dict, source->stream.term), input = stream;
  if (source->window.kind != WINDOW_NONE) {
    Buffer label = {0};
    PrintStyle style = print_style_of(description->statement->algebra);
    print_window(&label, &source->window, &style);
    input = next_window(description);
    say_type(scribe, input, W_ENTITY);
    say_type(scribe, input, W_A_WINDOW);
    say_text(scribe, input, W_LABEL, buffer_string(&label));
    say(scribe, input, W_DERIVED_FROM, stream);
    say_time(scribe, input, W_GENERATED_AT, journal_now(description->engine));
    buffer_free(&label);
  }
  if (input)
    say_with_role(scribe, description->activity, W_USED, input, W_INPUT_ROLE);
}

/* With the declarations that it needs to be read on its own. */
static void add_plan_text(Buffer *text, const Statement *algebra) {
  const Script *script = algebra->script;
  VEC_EACH (prefix, script->prefixes)
    buffer_printf(text, "PREFIX %s: <%s>\n", prefix->name, prefix->iri);
  buffer_add(text, script->text + algebra->offset, algebra->length);
}

static Term describe_plan(Description *description, const WeirStatement *replaced) {
  Scribe *scribe = &description->scribe;
  const Statement *algebra = description->statement->algebra;
  Term plan = scribe_mint(scribe, "plan", description->statement->record_number, 0);
  Buffer text = {0};
  add_plan_text(&text, algebra);
  say_type(scribe, plan, W_ENTITY);
  say_type(scribe, plan, W_PLAN);
  say_text(scribe, plan, W_LABEL, algebra->name);
  say(scribe, plan, W_VALUE, dict_literal(scribe->dict, text.bytes, text.length, TYPE_STRING));
  say(scribe, plan, W_ATTRIBUTED_TO, journal_agent(description->engine, scribe));
  VEC_EACH (setting, algebra->script->settings)
    say_text(scribe, plan, W_PARAMETER, *setting);
  if (replaced)
    say(scribe, plan, W_REVISION_OF, scribe_mint(scribe, "plan", replaced->record_number, 0));
  buffer_free(&text);
  return plan;
}

static void describe_association(Description *description, Term plan) {
  Scribe *scribe = &description->scribe;
  Term self = scribe_named(scribe, scribe->prefix, "engine");
  say(scribe, description->activity, W_ASSOCIATED_WITH, self);
  say(scribe, description->activity, W_FOLLOWS, plan);
  if (scribe->vocabulary == WEIR_OPM)
    return;
  Term association = scribe_mint(scribe, "association", description->statement->record_number, 0);
  say(scribe, description->activity, W_QUALIFIED_ASSOCIATION, association);
  say_type(scribe, association, W_ASSOCIATION);
  say(scribe, association, W_HAS_AGENT, self);
  say(scribe, association, W_HAD_PLAN, plan);
}

static void describe_targets(Scribe *scribe, Term output, const Template *template) {
  Term last = 0;
  for (size_t i = 0; i < template->count; i++) {
    const QuadPattern *quad = &template->quads[i];
    Atom atom = atom_is_present(quad->stream) ? quad->stream : quad->graph;
    Term target = atom_is_present(atom) && atom.term != TERM_DEFAULT_GRAPH
                      ? dict_import(scribe->dict, atom.term)
                      : scribe_word(scribe, W_DEFAULT_GRAPH);
    if (target != last)
      say(scribe, output, W_FEEDS, last = target);
  }
}

static void describe_statement(WeirEngine *engine, const WeirStatement *statement,
                               const WeirStatement *replaced) {
  const Statement *algebra = statement->algebra;
  Description description = {engine, .statement = statement};
  Scribe *scribe = &description.scribe;
  journal_open(engine, scribe);
  statement_each_source(algebra, describe_read_stream, &description);
  for (size_t i = 0; i < algebra->inserts.count; i++)
    describe_stream(engine, scribe, algebra->inserts.quads[i].stream.term);
  Word type = algebra->kind == STATEMENT_VIEW   ? W_A_VIEW
              : algebra->kind == STATEMENT_RULE ? W_A_RULE
                                                : W_A_QUERY;
  description.activity = start_activity(engine, scribe, "statement", statement->record_number,
                                        W_AN_EXECUTION, algebra->name);
  Term plan = describe_plan(&description, replaced);
  say_type(scribe, plan, type);
  describe_association(&description, plan);
  statement_each_source(algebra, describe_window, &description);
  Term output = describe_output(scribe, description.activity, "output", statement->record_number);
  describe_targets(scribe, output, type == W_A_VIEW ? &algebra->construct : &algebra->inserts);
  describe_targets(scribe, output, &algebra->deletes);
  if (replaced)
    say(scribe, scribe_mint(scribe, "statement", replaced->record_number, 0), W_REPLACED_BY,
        description.activity);
  journal_close(engine, scribe, statement->record_number);
}

void provenance_prepare(WeirProgram *program, bool starts_in_the_past) {
  WeirEngine *engine = program->engine;
  VEC_EACH (statement, program->statements)
    (*statement)->record_number = ++engine->provenance->statements;
  if (!engine->provenance->is_stopped)
    lineage_trace_program(program, starts_in_the_past);
  news_find_readers(engine);
}

static uint64_t name_hash(const WeirStatement *statement) {
  return hash_bytes(statement->algebra->name, strlen(statement->algebra->name), 0);
}

void provenance_registered(WeirProgram *program, const WeirProgram *replaced) {
  if (program->engine->provenance->is_stopped)
    return;
  Table earlier;
  table_init(&earlier, 1, sizeof(WeirStatement *));
  for (size_t i = 0; replaced && i < replaced->statements.count; i++) {
    WeirStatement *statement = replaced->statements.items[i];
    uint32_t id = table_insert(&earlier, &(uint64_t){name_hash(statement)}, &(bool){false});
    *(WeirStatement **)table_payload(&earlier, id) = statement;
  }
  VEC_EACH (statement, program->statements) {
    uint32_t id = table_find(&earlier, &(uint64_t){name_hash(*statement)});
    describe_statement(program->engine, *statement,
                       id ? *(WeirStatement **)table_payload(&earlier, id) : NULL);
    (*statement)->is_on_record = true;
    if (program->options.is_transient ||
        (id && (*(WeirStatement **)table_payload(&earlier, id))->has_subscribers))
      provenance_note_subscribers(*statement);
  }
  table_free(&earlier);
}

static void end_window(void *data, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  Description *description = data;
  if (source->window.kind != WINDOW_NONE)
    say_time(&description->scribe, next_window(description), W_INVALIDATED_AT,
             journal_now(description->engine));
}

/* Closes the scribe's entry. */
static void end_activity(WeirEngine *engine, Scribe *scribe, const char *kind, uint64_t number,
                         bool expires) {
  say_time(scribe, scribe_mint(scribe, kind, number, 0), W_ENDED_AT, journal_now(engine));
  journal_close(engine, scribe, expires ? number : 0);
}

static void end_statement(WeirEngine *engine, WeirStatement *statement) {
  if (!statement->is_on_record || engine->provenance->is_stopped)
    return;
  statement->is_on_record = false;
  Description description = {engine, .statement = statement};
  journal_open(engine, &description.scribe);
  statement_each_source(statement->algebra, end_window, &description);
  if (statement->has_subscribers)
    say_time(&description.scribe,
             scribe_mint(&description.scribe, "subscribers", statement->record_number, 0),
             W_ENDED_AT, journal_now(engine));
  end_activity(engine, &description.scribe, "statement", statement->record_number, true);
  journal_expire(engine->provenance, statement->record_number,
                 !statement->program->options.is_transient);
}

void provenance_statement_leaves(WeirStatement *statement) {
  end_statement(statement->program->engine, statement);
  if (statement->trace)
    lineage_untrace(statement);
}

void provenance_end_sources(WeirEngine *engine) {
  engine->provenance->is_announcing = true;
  VEC_EACH (number, engine->provenance->sources) {
    Scribe scribe;
    journal_open(engine, &scribe);
    end_activity(engine, &scribe, "source", *number, false);
  }
  engine->provenance->sources.count = 0;
  table_clear(&engine->provenance->fed);
  engine->provenance->is_announcing = false;
}

void provenance_end_statements(WeirEngine *engine) {
  engine->provenance->is_announcing = true;
  STATEMENTS_EACH (statement, engine)
    end_statement(engine, *statement);
  engine->provenance->is_announcing = false;
}

static uint64_t hash_text(uint64_t hash, const char *text) {
  return text ? hash_bytes(text, strlen(text), hash) : hash;
}

void provenance_note_source(WeirEngine *engine, const char *label, const WeirStream *stream) {
  Provenance *provenance = engine->provenance;
  Term iri = stream->channel->stream;
  uint64_t hash = hash_text(hash_text(term_content_hash(iri), label), provenance->agent);
  bool is_new = false;
  table_insert(&provenance->fed, &hash, &is_new);
  if (!is_new || stream_is_provenance(stream))
    return;
  uint64_t number = ++provenance->ends;
  Scribe scribe;
  journal_open(engine, &scribe);
  describe_stream(engine, &scribe, iri);
  Term source = start_activity(engine, &scribe, "source", number, W_A_SOURCE, label);
  say(&scribe, describe_output(&scribe, source, "input", number), W_FEEDS,
      dict_import(scribe.dict, iri));
  VEC_PUSH(provenance->sources, number);
  journal_close(engine, &scribe, 0);
  provenance_announce(engine);
}

void provenance_note_load(WeirEngine *engine, const char *label, const char *graph) {
  uint64_t number = ++engine->provenance->ends;
  Scribe scribe;
  journal_open(engine, &scribe);
  Term load = start_activity(engine, &scribe, "load", number, W_A_LOAD, label);
  Term target = graph ? dict_iri_string(scribe.dict, graph) : scribe_word(&scribe, W_DEFAULT_GRAPH);
  say(&scribe, describe_output(&scribe, load, "input", number), W_FEEDS, target);
  end_activity(engine, &scribe, "load", number, false);
  provenance_announce(engine);
}

static void say_reads(Scribe *scribe, Term sink, const WeirStatement *statement) {
  say_with_role(scribe, sink, W_USED, scribe_mint(scribe, "output", statement->record_number, 0),
                W_INPUT_ROLE);
}

uint64_t provenance_start_sink(WeirEngine *engine, const char *label,
                               const WeirStatement *const *statements, size_t count,
                               const WeirStream *stream) {
  uint64_t number = ++engine->provenance->ends;
  Scribe scribe;
  journal_open(engine, &scribe);
  describe_stream(engine, &scribe, stream ? stream->channel->stream : 0);
  Term sink = start_activity(engine, &scribe, "sink", number, W_A_SINK, label);
  if (stream)
    say_with_role(&scribe, sink, W_USED, dict_import(scribe.dict, stream->channel->stream),
                  W_INPUT_ROLE);
  for (size_t i = 0; i < count; i++)
    say_reads(&scribe, sink, statements[i]);
  journal_close(engine, &scribe, 0);
  return number;
}

void provenance_end_sink(WeirEngine *engine, uint64_t sink) {
  Scribe scribe;
  journal_open(engine, &scribe);
  end_activity(engine, &scribe, "sink", sink, false);
}

void provenance_note_subscribers(WeirStatement *statement) {
  WeirEngine *engine = statement->program->engine;
  if (statement->has_subscribers)
    return;
  statement->has_subscribers = true;
  Scribe scribe;
  journal_open(engine, &scribe);
  say_reads(&scribe,
            start_activity(engine, &scribe, "subscribers", statement->record_number, W_A_SINK,
                           "subscribers"),
            statement);
  journal_close(engine, &scribe, statement->record_number);
}
