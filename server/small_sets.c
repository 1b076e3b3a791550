#include "server/small_sets.h"

#include "server/expected.h"
#include "server/log.h"
#include "server/past.h"
#include "server/policy.h"
#include "server/schemas.h"
#include "server/small_text.h"

static bool has_field(const Form *form, const char *name, const char *value) {
  VEC_EACH (field, *form)
    if (strcmp(field->name, name) == 0 && (!value || strcmp(field->value, value) == 0))
      return true;
  return false;
}

/* A set or a subscription that needs the part, other than the one named `except`. */
static const Program *user_of(const State *state, const char *part, const char *except) {
  const Link *const lists[] = {&state->sets, &state->unnamed};
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    LINK_EACH (link, lists[i]) {
      const Program *program = CONTAINER_OF(link, Program, link);
      if (has_field(&program->uses, SMALL_PART, part) && strcmp(program->name, except) != 0)
        return program;
    }
  }
  return NULL;
}

/* As the command's agent may know it. */
static const char *user_name(const State *state, const Command *command, const Program *user) {
  if (!program_is_open_to(user, state_restricted(state, command->acts_as)))
    return "another's text";
  return user->is_named ? user->name : "a subscription";
}

static bool is_part_name(const char *name) {
  return starts_with(name, "smc.") || starts_with(name, "flow.");
}

static bool is_small(const Command *command) {
  WeirSource source = small_source(command);
  return (command->kind == COMMAND_REGISTER || command->kind == COMMAND_SUBSCRIBE) &&
         language_of(&source) != LANGUAGE_SPARQL;
}

bool small_concerns(const State *state, const Command *command) {
  CommandKind kind = command->kind;
  if (kind < COMMAND_REGISTER || kind > COMMAND_UNSUBSCRIBE || state->is_replaying)
    return false;
  const Program *present = programs_find(state, command->target);
  return (present && present->uses.count) || is_part_name(command->target) || is_small(command);
}

static bool has_same_rights(const Program *program, const Command *command) {
  return command->acts_as ? program_is_open_to(program, command->acts_as) : !program->agent;
}

/* An agent who could change a definition of an owner's text would choose what that text reads. */
void small_list_texts(const State *state, const Command *command, KnownTexts *texts) {
  bool has_policy = engine_policy(state->engine);
  LINK_EACH (link, &state->sets) {
    const Program *set = CONTAINER_OF(link, Program, link);
    if (set->uses.count && (!has_policy || has_same_rights(set, command)) &&
        (!command->target || strcmp(set->name, command->target) != 0))
      VEC_PUSH(*texts, (KnownText){.source = {.file = set->name,
                                              .text = set->text.bytes,
                                              .length = set->text.length}});
  }
}

static Command command_like(const Command *cause, CommandKind kind, const char *target) {
  return (Command){.kind = kind,
                   .agent = mem_string(cause->agent),
                   .target = mem_string(target),
                   .source = mem_string(target)};
}

/* It has the rights of the text that needs it. */
static Command part_command(const Command *cause, const SharedPart *part) {
  Command command = command_like(cause, COMMAND_REGISTER, part->name);
  command.acts_as = mem_string(cause->acts_as);
  command.is_delegated = cause->is_delegated;
  buffer_add(&command.text, part->text.bytes, part->text.length);
  return command;
}

/* An owner's serves an agent too, who reads what it emits like any other stream. */
static bool part_is_running(const State *state, const Command *cause, const SharedPart *part) {
  Command own = part_command(cause, part), owners = part_command(&(Command){0}, part);
  bool is_running = programs_have(state, &own) || programs_have(state, &owners);
  command_free(&own);
  command_free(&owners);
  return is_running;
}

/* Frees the command. `problem` may be NULL. */
static void apply_own(State *state, Command *command, Buffer *warnings, Problem *problem) {
  Outcome outcome = {0};
  state_apply_alone(state, command, &(Prepared){0}, NULL, &outcome);
  if (warnings)
    json_add_members(warnings, state->warnings.bytes, state->warnings.length);
  if (problem)
    *problem = outcome.problem;
  buffer_free(&outcome.json);
  command_free(command);
}

/* A text may change a part that is its alone. One that starts in the past shares none. */
static bool check_part(const State *state, const Command *command, const SharedPart *part,
                       Problem *problem) {
  bool is_there = part_is_running(state, command, part);
  const Program *present = programs_find(state, part->name);
  const Program *user = user_of(state, part->name, command->target);
  const char *name = strchr(part->name, '.') + 1;
  if (command->is_from_past)
    return !present || starts_with(part->name, "flow.") ||
           problem_set(problem, HTTP_CONFLICT,
                       "the component '%s' is running already, so it cannot start in the past",
                       name);
  if (command->acts_as && starts_with(part->name, "flow."))
    return problem_set(problem, HTTP_FORBIDDEN,
                       "one operator of this text feeds another, which an agent's subscription "
                       "cannot run; PUT it to /queries/NAME, and subscribe to that");
  if (is_there)
    return true;
  if (command->kind == COMMAND_SUBSCRIBE && !command->may_register)
    return problem_set(problem, HTTP_FORBIDDEN,
                       "this text needs rules that are not running, and starting them needs the "
                       "admin right; have it PUT to /queries/NAME");
  if (user && present && present->running)
    return problem_set(problem, HTTP_CONFLICT,
                       has_same_rights(present, command)
                           ? "%s has a different component named '%s'; give this one a minor name"
                           : "%s has a component named '%s' that runs with other rights; give "
                             "this one a minor name",
                       user_name(state, command, user), name);
  return !present || user || user_of(state, part->name, "") ||
         problem_set(problem, HTTP_CONFLICT, "the set '%s' has the name that this text needs",
                     part->name);
}

static void keep_warning(void *warnings, const WeirError *warning) {
  json_add_separator(warnings);
  json_add_error(warnings, warning);
}

static void note_texts(Command *command, const KnownTexts *library) {
  Buffer name = {0};
  VEC_EACH (text, *library) {
    name.length = 0;
    buffer_printf(&name, SMALL_TEXT "%s", text->source.file);
    if (text->is_used)
      form_add(&command->dataset, buffer_string(&name), text->source.text);
  }
  buffer_free(&name);
}

/* Translates the text, gives the command its fields, and starts its parts. `warnings` is an open
 * JSON array. */
static bool prepare(State *state, Command *command, Buffer *warnings, Problem *problem) {
  form_add(&command->dataset, SMALL_SERVED, command->base ? command->base : "");
  form_add(&command->dataset, SMALL_MODE, command->mode ? mode_name(command->mode) : "");
  form_add(&command->dataset, SMALL_EDITION, "2");
  WeirSource source = small_source(command);
  Expectations expected = {0};
  LanguageContext context = small_context(command);
  SchemaQuestion question = {state, command};
  schemas_answer(&question, &context);
  context.warn = keep_warning;
  context.data = warnings;
  context.expected = &expected;
  /* An operator that runs with other rights gives other tuples. A subscription's are split off
   * only to be refused in the text's own words. */
  context.splits_parts = !command->acts_as || command->kind == COMMAND_SUBSCRIBE ||
                         language_of(&source) == LANGUAGE_SMC;
  small_list_texts(state, command, &context.library);
  Buffer text = {0};
  /* With parameters, parsing will refuse it. */
  bool is_good =
      command->parameters.count ||
      problem_check(problem, language_translate(&source, &context, &text, &problem->error));
  note_texts(command, &context.library);
  VEC_EACH (stream, context.awaited)
    form_add(&command->dataset, SMALL_AWAITS, *stream);
  if (!state_restricted(state, command->acts_as))
    expected_add_misspelt(state, &expected, warnings);
  if (is_good && (command->kind == COMMAND_REGISTER || !context.parts.count))
    past_infer(state, command, warnings);
  VEC_EACH (part, context.parts)
    is_good = is_good && check_part(state, command, part, problem);
  VEC_EACH (part, context.parts) {
    if (!is_good || command->is_from_past)
      break;
    form_add(&command->dataset, SMALL_PART, part->name);
    Command wanted = part_command(command, part);
    if (part_is_running(state, command, part))
      command_free(&wanted);
    else
      apply_own(state, &wanted, warnings, problem);
    is_good = !problem->status;
  }
  buffer_free(&text);
  expectations_free(&expected);
  language_context_free(&context);
  return is_good;
}

/* Readers go before the parts that feed them. */
static void remove_unused(State *state, const Command *cause, const Form *uses) {
  for (size_t i = uses->count; i--;) {
    const Field *field = &uses->items[i];
    if (strcmp(field->name, SMALL_PART) != 0 || !programs_find(state, field->value) ||
        user_of(state, field->value, ""))
      continue;
    Command removal = command_like(cause, COMMAND_UNREGISTER, field->value);
    apply_own(state, &removal, NULL, NULL);
  }
}

static void apply_one(State *state, Command *command, Outcome *outcome) {
  const Program *present = programs_find(state, command->target);
  Form before = {0};
  if (present)
    form_copy(&before, SMALL_PART, &present->uses, SMALL_PART);
  Buffer warnings = {0};
  buffer_add_char(&warnings, '[');
  if (!is_small(command) || prepare(state, command, &warnings, &outcome->problem))
    state_apply_alone(state, command, &(Prepared){0}, buffer_string(&warnings) + 1, outcome);
  remove_unused(state, command, &before);
  remove_unused(state, command, &command->dataset);
  buffer_free(&warnings);
  form_free(&before);
}

/* One that no longer fits the new definitions goes on with those that it had. */
static void renew(State *state, const Command *cause, const Program *set) {
  const char *base = form_get(&set->uses, SMALL_SERVED);
  const char *mode = form_get(&set->uses, SMALL_MODE);
  Command command =
      command_like(cause, set->is_named ? COMMAND_REGISTER : COMMAND_SUBSCRIBE, set->name);
  Outcome outcome = {0};
  form_copy(&command.dataset, DATASET_DEFAULT, &set->uses, DATASET_DEFAULT);
  form_copy(&command.dataset, DATASET_NAMED, &set->uses, DATASET_NAMED);
  command.may_register = form_get(&set->uses, SMALL_PART);
  command.acts_as = mem_string(set->agent);
  command.is_delegated = true;
  command.base = *base ? mem_string(base) : NULL;
  mode_parse(*mode ? mode : NULL, &command.mode, &outcome.problem);
  buffer_add(&command.text, set->text.bytes, set->text.length);
  apply_one(state, &command, &outcome);
  if (outcome.problem.status)
    log_notice(LOG_LEVEL_WARNING, "query_keeps_old_definitions", &outcome.problem.error);
  buffer_free(&outcome.json);
  command_free(&command);
}

static void list_with_field(const Link *programs, const char *name, const char *value,
                            Form *names) {
  LINK_EACH (link, programs) {
    const Program *program = CONTAINER_OF(link, Program, link);
    if (has_field(&program->uses, name, value))
      form_add(names, program->name, "");
  }
}

static void renew_all(State *state, const Command *cause, Form *names) {
  VEC_EACH (each, *names) {
    const Program *program = programs_find(state, each->name);
    if (program)
      renew(state, cause, program);
  }
  form_free(names);
}

static void renew_dependants(State *state, const Command *cause) {
  Buffer field = {0};
  Form names = {0};
  buffer_printf(&field, SMALL_TEXT "%s", cause->target);
  list_with_field(&state->sets, buffer_string(&field), NULL, &names);
  renew_all(state, cause, &names);
  buffer_free(&field);
}

/* The log has the renewals before the events. They are the server's doing, and no publisher's. */
void small_renew_waiting(State *state, const Command *events) {
  if (state->is_replaying)
    return;
  Form names = {0};
  list_with_field(&state->sets, SMALL_AWAITS, events->target, &names);
  list_with_field(&state->unnamed, SMALL_AWAITS, events->target, &names);
  renew_all(state, &(Command){0}, &names);
}

void small_apply(State *state, Command *command, Outcome *outcome) {
  const Program *user = is_part_name(command->target) ? user_of(state, command->target, "") : NULL;
  if (user) {
    problem_set(&outcome->problem, HTTP_CONFLICT, "'%s' holds rules of %s, and goes when that does",
                command->target, user_name(state, command, user));
    return;
  }
  apply_one(state, command, outcome);
  if (command->kind == COMMAND_REGISTER && !outcome->problem.status && is_small(command))
    renew_dependants(state, command);
}
