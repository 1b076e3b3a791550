#include "server/programs.h"

#include "engine/provenance/provenance.h"
#include "rete/compile.h"
#include "server/entry.h"
#include "server/expected.h"
#include "server/log.h"
#include "server/parts.h"
#include "server/past.h"
#include "server/policy.h"
#include "server/script_checks.h"
#include "server/small_text.h"
#include "server/workers.h"

enum { SETS_MAX = 10000, UNNAMED_MAX = 10000 };

static Sha256 key_of(const char *name) {
  return digest_of(name, strlen(name));
}

Program *programs_find(const State *state, const char *name) {
  uint32_t entry = table_find(&state->programs, key_of(name).words);
  return entry ? *(Program **)table_payload(&state->programs, entry) : NULL;
}

bool program_is_open_to(const Program *program, const char *agent) {
  return !agent || (program->agent && strcmp(program->agent, agent) == 0);
}

Program *programs_find_set(const State *state, const char *name, const char *agent,
                           Problem *problem) {
  Program *program = programs_find(state, name);
  if (program && program->is_named && program_is_open_to(program, agent))
    return program;
  problem_set(problem, HTTP_NOT_FOUND, "there is no query '%s'", name);
  return NULL;
}

size_t program_statement_count(const Program *program) {
  return program->running ? weir_program_count(program->running) : 0;
}

bool program_check_running(const Program *program, Problem *problem) {
  if (!program->running)
    *problem = program->failure;
  return program->running;
}

static Topic *topic_named(const Program *program, const char *name) {
  VEC_EACH (topic, program->topics)
    if (strcmp((*topic)->name, name) == 0)
      return *topic;
  return NULL;
}

static Topic *topic_of_any_set(const State *state, const char *name, const char *agent,
                               Problem *problem) {
  Topic *found = NULL;
  LINK_EACH (link, &state->sets) {
    const Program *set = CONTAINER_OF(link, Program, link);
    Topic *topic = program_is_open_to(set, agent) ? topic_named(set, name) : NULL;
    if (topic && found) {
      problem_set(problem, HTTP_BAD_REQUEST,
                  "both '%s' and '%s' have a statement '%s'; give the set, and the 'statement'",
                  found->program->name, topic->program->name, name);
      return NULL;
    }
    found = topic ? topic : found;
  }
  if (!found)
    problem_set(problem, HTTP_NOT_FOUND, "there is no query '%s'", name);
  return found;
}

Topic *programs_find_topic(const State *state, const char *name, const char *statement,
                           const char *agent, Problem *problem) {
  const Program *program = programs_find(state, name);
  if ((!program || !program_is_open_to(program, agent)) && !statement)
    return topic_of_any_set(state, name, agent, problem);
  program = programs_find_set(state, name, agent, problem);
  if (!program || !program_check_running(program, problem))
    return NULL;
  Topic *topic = topic_named(program, statement ? statement : name);
  if (topic || (!statement && program->topics.count == 1))
    return topic ? topic : program->topics.items[0];
  if (statement || !program->topics.count)
    problem_set(problem, HTTP_NOT_FOUND, "'%s' has no %sstatement that reports", name,
                statement ? "such " : "");
  else
    problem_set(problem, HTTP_BAD_REQUEST,
                "%zu statements of '%s' report; give one as the 'statement', such as '%s'",
                program->topics.count, name, program->topics.items[0]->name);
  return NULL;
}

static void close_topics(Program *program, const Problem *why) {
  VEC_EACH (topic, program->topics)
    topic_close(*topic, why);
  program->topics.count = 0;
  table_clear(&program->topic_index);
}

static void stop(Program *program, const Problem *why) {
  close_topics(program, why);
  if (program->running)
    weir_engine_unregister(program->state->engine, program->running);
  program->running = NULL;
}

static void program_free(Program *program) {
  link_remove(&program->link);
  mem_free(program->name);
  mem_free(program->agent);
  buffer_free(&program->text);
  form_free(&program->parameters);
  form_free(&program->uses);
  expected_stop(program);
  VEC_FREE(program->topics);
  table_free(&program->topic_index);
  notes_drop(&program->early);
  buffer_free(&program->origin);
  mem_free(program);
}

static void unlist(Program *program) {
  State *state = program->state;
  table_remove(&state->programs, table_find(&state->programs, key_of(program->name).words));
  state->unnamed_count -= !program->is_named;
  program_free(program);
}

/* A named set stays listed, to tell what became of it. */
static void remove_failed(Task *task, void *state) {
  (void)state;
  Program *program = CONTAINER_OF(task, Program, removal);
  log_notice(LOG_LEVEL_WARNING, "query_removed", &program->failure.error);
  stop(program, &program->failure);
  if (!program->is_named)
    unlist(program);
}

void program_fail(Program *program, const Problem *why) {
  if (program->failure.status)
    return;
  program->failure = *why;
  if (!program->is_registering)
    tasks_add(&program->state->afterwards, &program->removal, remove_failed);
}

static void on_removed(void *data, const WeirError *why) {
  Program *program = data;
  program->running = NULL;
  program_fail(program, &(Problem){HTTP_UNPROCESSABLE, *why});
}

/* A topic whose notes start with its program's registration. */
static Topic *early_topic(Program *program, const char *name) {
  Topic *topic = topic_named(program, name);
  if (topic)
    return topic;
  topic = topic_new(program->state, program, name);
  VEC_PUSH(program->topics, topic);
  if (program->is_named)
    topic_follow(topic, &program->early);
  return topic;
}

static void on_report(void *data, const WeirReport *report) {
  Program *program = data;
  const WeirEngineOptions *sinks = &program->state->options->engine;
  if (sinks->on_report && program->is_named && !program->state->is_replaying)
    sinks->on_report(sinks->data, report);
  if (UNLIKELY(program->part != NULL))
    part_hear_report(program->part, report);
  if (!program->is_registering) {
    uint32_t entry = table_find(&program->topic_index, &(uint64_t){(uintptr_t)report->statement});
    Topic *topic = entry ? program->topics.items[entry - 1] : NULL;
    if (topic && topic->attaches)
      topic_report(topic, report, &program->state->outbox);
    return;
  }
  /* A subscriber starts from the current result, which holds all but this. */
  if (program->is_from_past || (report->is_graph && !program->is_named))
    topic_report(early_topic(program, report->name), report, &program->early);
}

static Sha256 content_of(const Command *command) {
  Buffer content = {0};
  buffer_printf(&content, "%d %zu%c", command->mode, command->parameters.count, '\0');
  VEC_EACH (field, command->parameters)
    buffer_printf(&content, "%s%c%s%c", field->name, '\0', field->value, '\0');
  if (command->acts_as)
    buffer_printf(&content, "<%s>%c", command->acts_as, '\0');
  VEC_EACH (field, command->dataset)
    if (starts_with(field->name, SMALL_TEXT) || starts_with(field->name, SMALL_DECLARED) ||
        starts_with(field->name, SMALL_SEEN))
      buffer_printf(&content, "%s%c%s%c", field->name, '\0', field->value, '\0');
  if (command->is_from_past && !form_get(&command->dataset, SMALL_PAST))
    buffer_add(&content, &command->time, sizeof command->time);
  buffer_add(&content, command->text.bytes, command->text.length);
  Sha256 digest = digest_of(content.bytes, content.length);
  buffer_free(&content);
  return digest;
}

Program *program_of_command(State *state, const Command *command) {
  Program *program = MEM_NEW(Program);
  program->state = state;
  program->name = mem_string(command->target);
  program->agent = mem_string(command->acts_as);
  program->is_named = command->kind == COMMAND_REGISTER;
  program->since = command->wall;
  program->part = parts_find_by_set(state, command->target);
  program->is_registering = true;
  program->content = content_of(command);
  link_init(&program->link);
  table_init(&program->topic_index, 1, 0);
  buffer_add(&program->text, command->text.bytes, command->text.length);
  buffer_string(&program->text);
  VEC_EACH (field, command->parameters)
    form_add(&program->parameters, field->name, field->value);
  VEC_EACH (field, command->dataset)
    if (form_get(&command->dataset, SMALL_SERVED))
      form_add(&program->uses, field->name, field->value);
  program->is_from_past = command->is_from_past;
  if (state->database) {
    RecordWriter writer = record_writer();
    put_command(&writer, command);
    program->origin = record_take(&writer);
  }
  return program;
}

typedef struct {
  State *state;
  Problem *problem;
} StreamCheck;

static void check_stream(void *data, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  const StreamCheck *check = data;
  if (source->stream.term && !check->problem->status)
    state_stream(check->state, term_entry(source->stream.term)->text, false, check->problem);
}

static bool check_streams(const Program *program, const Script *script, Problem *problem) {
  if (!program->is_named)
    statement_each_source(script->statements.items[0], check_stream,
                          &(StreamCheck){program->state, problem});
  return !problem->status;
}

bool program_parse(Program *program, const Command *command, Script **script, Problem *problem) {
  State *state = program->state;
  Dict *dict = engine_dict(state->engine);
  if (!command_parse(command, state->options, dict, script, problem))
    return false;
  program->setup = script_setup_hash(*script);
  if (program->is_named && program->uses.count)
    expected_start(program, command);
  if (program->is_named)
    return (*script)->statements.count ||
           problem_set(problem, HTTP_BAD_REQUEST, "%s holds no statement", command->source);
  return script_check_subscription(*script, problem) &&
         dataset_apply(&command->dataset, *script, dict, problem);
}

RegisterOptions program_options(Program *program) {
  const Limits *limits = &program->state->options->limits;
  return (RegisterOptions){.is_transient = !program->is_named,
                           .agent = program->agent,
                           .on_report = on_report,
                           .on_removed = on_removed,
                           .data = program,
                           .memory_limit = limits->query_bytes,
                           .work_limit = limits->query_work};
}

static Topic *topic_for(Program *program, const char *name) {
  if (!program->is_named || (program->is_from_past && program->is_registering))
    return early_topic(program, name);
  return topic_new(program->state, program, name);
}

/* Subscribers of a statement whose name the replacement has too go on, from its current result. */
void program_open_topics(Program *program, Program *replaced) {
  for (size_t i = 0; i < program_statement_count(program); i++) {
    WeirStatement *statement = weir_program_statement(program->running, i);
    WeirStatementInfo info;
    weir_statement_info(statement, &info);
    if (!info.has_reports)
      continue;
    Topic *kept = replaced && !program->is_from_past ? topic_named(replaced, info.name) : NULL;
    Topic *topic = kept ? kept : topic_for(program, info.name);
    if (kept)
      VEC_REMOVE(replaced->topics, kept);
    else if (program->is_from_past || !program->is_named)
      VEC_REMOVE(program->topics, topic);
    VEC_PUSH(program->topics, topic);
    topic->program = program;
    topic->statement = statement;
    bool created = false;
    table_insert(&program->topic_index, &(uint64_t){(uintptr_t)statement}, &created);
    if (kept && kept->attaches)
      topic_restart(kept);
  }
}

void program_list(Program *program) {
  State *state = program->state;
  program->is_registering = false;
  bool created = false;
  uint32_t entry = table_insert(&state->programs, key_of(program->name).words, &created);
  *(Program **)table_payload(&state->programs, entry) = program;
  link_append(program->is_named ? &state->sets : &state->unnamed, &program->link);
  state->unnamed_count += !program->is_named;
}

static void enlist(Program *program, Program *replaced) {
  State *state = program->state;
  /* Those who followed one agent's results are not to be handed another's. */
  bool is_alike = replaced && !replaced->agent == !program->agent &&
                  program_is_open_to(replaced, program->agent);
  program_open_topics(program, is_alike ? replaced : NULL);
  tasks_move(&state->outbox, &program->early);
  if (program->failure.status)
    tasks_add(&state->afterwards, &program->removal, remove_failed);
  if (replaced) {
    Problem why;
    problem_set(&why, HTTP_GONE,
                is_alike ? "'%s' was replaced, and has this statement no more"
                         : "'%s' was replaced, and runs with other rights",
                program->name);
    close_topics(replaced, &why);
    unlist(replaced);
  }
  program_list(program);
  if (program->is_named)
    log_text(LOG_LEVEL_INFO, replaced ? "query_replaced" : "query_registered", "name",
             program->name);
}

static void describe(Outcome *outcome, const Program *program, const char *status) {
  if (!program->is_named)
    return;
  json_add_text(&outcome->json, "name", program->name);
  json_add_text(&outcome->json, "status", status);
  json_add_name(&outcome->json, "statements");
  buffer_add_char(&outcome->json, '[');
  for (size_t i = 0; i < program_statement_count(program); i++) {
    WeirStatementInfo info;
    weir_statement_info(weir_program_statement(program->running, i), &info);
    json_add_separator(&outcome->json);
    json_add_string(&outcome->json, info.name);
  }
  buffer_add_char(&outcome->json, ']');
  if (!program->is_from_past)
    return;
  json_add_name(&outcome->json, "spuids");
  buffer_add_char(&outcome->json, '{');
  VEC_EACH (topic, program->topics) {
    json_add_separator(&outcome->json);
    json_add_string(&outcome->json, (*topic)->name);
    buffer_add_char(&outcome->json, ':');
    topic_add_first_spuid(*topic, &outcome->json);
  }
  buffer_add_char(&outcome->json, '}');
}

static bool check_room(const State *state, const Command *commands, size_t count,
                       Problem *problem) {
  for (size_t i = 0; i < count; i++)
    for (size_t j = 0; j < i; j++)
      if (strcmp(commands[i].target, commands[j].target) == 0)
        return problem_set(problem, HTTP_CONFLICT, "%s and %s would both be /queries/%s",
                           commands[j].source, commands[i].source, commands[i].target);
  bool is_named = commands->kind == COMMAND_REGISTER;
  size_t present = is_named ? state->programs.count - state->unnamed_count : state->unnamed_count;
  int limit = is_named ? SETS_MAX : UNNAMED_MAX;
  return present < (size_t)limit ||
         problem_set(problem, HTTP_UNAVAILABLE, "the server is at its limit of %d %s queries",
                     limit, is_named ? "named" : "unnamed");
}

static bool start(Program **programs, Script **scripts, const Command *commands, size_t count,
                  const Program *replaced, Problem *problem) {
  WeirEngine *engine = programs[0]->state->engine;
  RegisterOptions options = program_options(programs[0]);
  options.skip_setup = replaced && replaced->setup == programs[0]->setup;
  if (commands->is_from_past)
    return past_start_program(programs[0], scripts[0], commands, &options,
                              replaced ? replaced->running : NULL, problem);
  if (!problem_check(problem, engine_register_scripts(engine, scripts, count, &options,
                                                      replaced ? replaced->running : NULL,
                                                      &programs[0]->running, &problem->error)))
    return false;
  for (size_t i = 1; i < count; i++) {
    options = program_options(programs[i]);
    programs[i]->running = engine_split_program(engine, programs[0]->running, scripts[i], &options);
  }
  return true;
}

bool programs_have(const State *state, const Command *command) {
  const Program *program = programs_find(state, command->target);
  return program && program->running &&
         words_equal(program->content.words, content_of(command).words, SHA256_WORDS);
}

bool programs_follow(State *state, const Command *command, Outcome *outcome) {
  Topic *topic = programs_find_topic(state, command->target, command->id, NULL, &outcome->problem);
  if (topic) {
    topic->attaches = 1;
    provenance_note_subscribers(topic->statement);
  }
  return topic;
}

bool programs_register(State *state, const Command *commands, size_t count, Outcome *outcome) {
  Problem *problem = &outcome->problem;
  Program *replaced = count == 1 ? programs_find(state, commands->target) : NULL;
  const char *caller = commands->is_delegated ? NULL : state_restricted(state, commands->acts_as);
  if (replaced && !program_is_open_to(replaced, caller))
    return problem_set(problem, HTTP_FORBIDDEN, "the name '%s' is taken by another's query",
                       commands->target);
  if (replaced && programs_have(state, commands)) {
    describe(outcome, replaced, "unchanged");
    return true;
  }
  if (!replaced && !check_room(state, commands, count, problem))
    return false;

  Program **programs = mem_zalloc(count, sizeof *programs);
  Script **scripts = mem_zalloc(count, sizeof *scripts);
  bool is_parsed = true;
  for (size_t i = 0; i < count; i++) {
    programs[i] = program_of_command(state, &commands[i]);
    is_parsed = is_parsed && program_parse(programs[i], &commands[i], &scripts[i], problem) &&
                check_streams(programs[i], scripts[i], problem);
  }
  bool is_started = is_parsed && start(programs, scripts, commands, count, replaced, problem);
  outcome->created = is_started && !replaced;
  for (size_t i = 0; i < count; i++) {
    if (!is_parsed)
      script_free(scripts[i]);
    if (is_started) {
      enlist(programs[i], replaced);
    } else {
      close_topics(programs[i], NULL);
      program_free(programs[i]);
    }
  }
  for (size_t i = 0; is_started && i < count && programs[i]->is_named; i++)
    workers_adopt(state, programs[i]->running);
  if (is_started)
    describe(outcome, programs[0], outcome->created ? "created" : "replaced");
  mem_free(scripts);
  mem_free(programs);
  return is_started;
}

bool programs_remove(State *state, const Command *command, Outcome *outcome) {
  bool is_named = command->kind == COMMAND_UNREGISTER;
  Program *program =
      is_named ? programs_find_set(state, command->target,
                                   state_restricted(state, command->acts_as), &outcome->problem)
               : programs_find(state, command->target);
  if (!program)
    return !is_named;
  Problem why;
  problem_set(&why, HTTP_GONE, "the query '%s' was deleted", program->name);
  if (is_named)
    log_text(LOG_LEVEL_INFO, "query_deleted", "name", program->name);
  stop(program, is_named ? &why : NULL);
  unlist(program);
  return true;
}

void programs_free(State *state) {
  LINK_EACH (link, &state->sets)
    program_free(CONTAINER_OF(link, Program, link));
  LINK_EACH (link, &state->unnamed)
    program_free(CONTAINER_OF(link, Program, link));
}
