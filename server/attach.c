#include "server/attach.h"

#include <inttypes.h>

#include "server/past.h"
#include "server/policy.h"
#include "server/server.h"

static void add_part(Buffer *key, const char *part) {
  buffer_add_string(key, part ? part : "");
  buffer_add_char(key, '\0');
}

/* Indentation and empty lines do not tell queries apart, except within a long string. */
static void add_query(Buffer *key, const char *text) {
  if (strstr(text, "\"\"\"") || strstr(text, "'''")) {
    add_part(key, text);
    return;
  }
  for (text += strspn(text, " \t\r\n"); *text; text += strspn(text, " \t\r\n")) {
    size_t length = strcspn(text, "\r\n");
    size_t kept = length;
    while (text[kept - 1] == ' ' || text[kept - 1] == '\t')
      kept--;
    buffer_add(key, text, kept);
    buffer_add_char(key, '\n');
    text += length;
  }
}

static Sha256 key_of(const Attach *attach) {
  Buffer key = {0};
  buffer_add_char(&key, (char)attach->kind);
  buffer_add_char(&key, (char)attach->command.mode);
  add_part(&key, attach->command.target);
  add_part(&key, attach->statement);
  VEC_EACH (graph, attach->command.dataset) {
    add_part(&key, graph->name);
    add_part(&key, graph->value);
  }
  add_part(&key, NULL);
  if (attach->command.text.length)
    add_query(&key, attach->command.text.bytes);
  Sha256 digest = digest_of(key.bytes, key.length);
  buffer_free(&key);
  return digest;
}

static bool write_topic(Buffer *text, const Wish *wish, Problem *problem) {
  if (wish->topic[strcspn(wish->topic, " \t\r\n|;#/")])
    return problem_set(problem, HTTP_BAD_REQUEST, "a topic is a name, such as Alarm or Alarm.fire");
  buffer_printf(text, "SUBSCRIBE %s", wish->topic);
  if (wish->region)
    buffer_printf(text, " IN\n%s", wish->region);
  return true;
}

static bool read_wish(Attach *attach, const Wish *wish, const ServerOptions *options,
                      Problem *problem) {
  Command *command = &attach->command;
  if (wish->region && !wish->topic)
    return problem_set(problem, HTTP_BAD_REQUEST, "'region' goes with a 'topic'");
  if (!!wish->sparql + !!wish->query + !!wish->stream + !!wish->topic != 1)
    return problem_set(problem, HTTP_BAD_REQUEST,
                       "a subscription gives one of 'sparql' (a query's text), 'query' (the name "
                       "of one), 'stream' (an IRI) and 'topic' (a component's name)");
  if (!mode_parse(wish->mode, &command->mode, problem))
    return false;
  if (wish->from && !wish->sparql)
    return problem_set(problem, HTTP_BAD_REQUEST, "'from' goes with a query's text, in 'sparql'");
  if (!past_read_time(command, wish->from, options, problem))
    return false;
  command->acts_as = mem_string(agent_iri(wish->agent));
  if (wish->stream) {
    attach->kind = ATTACH_STREAM;
    command->target = iri_parameter("stream", wish->stream, options->base, problem);
    return command->target;
  }
  if (wish->query) {
    attach->kind = ATTACH_NAMED;
    command->target = mem_string(wish->query);
    attach->statement = mem_string(wish->statement);
    return true;
  }
  command->kind = COMMAND_SUBSCRIBE;
  command->agent = mem_string(wish->agent->name);
  command->source = mem_string("query");
  command->base = mem_string(options->base);
  command->may_register = wish->may_register;
  if (wish->sparql)
    buffer_add_string(&command->text, wish->sparql);
  else if (!write_topic(&command->text, wish, problem))
    return false;
  buffer_string(&command->text);
  form_copy(&command->dataset, DATASET_DEFAULT, wish->dataset, DATASET_DEFAULT);
  form_copy(&command->dataset, DATASET_NAMED, wish->dataset, DATASET_NAMED);
  return true;
}

Attach *attach_new(const Wish *wish, const ServerOptions *options, Problem *problem) {
  Attach *attach = MEM_NEW(Attach);
  if (!read_wish(attach, wish, options, problem)) {
    attach_free(attach);
    return NULL;
  }
  attach->key = key_of(attach);
  attach->skips_result = attach->command.is_from_past || (wish->skips_result && !wish->stream);
  if (attach->kind == ATTACH_UNNAMED) {
    /* No set can have a name that starts with '#'. */
    Buffer key = {0};
    buffer_printf(&key, "#%016" PRIx64 "%016" PRIx64, attach->key.words[0], attach->key.words[1]);
    /* One that starts in the past shares nothing, as it is to be told all of that. */
    if (attach->command.is_from_past)
      buffer_printf(&key, "%016" PRIx64, random_word());
    attach->command.target = key.bytes;
  }
  return attach;
}

void attach_free(Attach *attach) {
  if (!attach)
    return;
  command_free(&attach->command);
  mem_free(attach->statement);
  mem_free(attach->agent);
  buffer_free(&attach->outcome.json);
  buffer_free(&attach->current);
  mem_free(attach);
}

static Topic *named_topic(State *state, const Attach *attach, Problem *problem) {
  Topic *topic = programs_find_topic(state, attach->command.target, attach->statement,
                                     state_restricted(state, attach->command.acts_as), problem);
  if (!topic || attach->command.mode == WEIR_MODE_DEFAULT)
    return topic;
  WeirStatementInfo info;
  weir_statement_info(topic->statement, &info);
  if (info.mode == attach->command.mode)
    return topic;
  problem_set(problem, HTTP_BAD_REQUEST,
              "'%s' reports in the mode %s; PUT it with mode=%s, or subscribe to its text",
              topic->name, mode_name(info.mode), mode_name(attach->command.mode));
  return NULL;
}

/* Equal queries of different agents have different results. */
static void add_agent_to_key(Command *command) {
  Buffer key = {0};
  buffer_printf(&key, "%s <%s>", command->target, command->acts_as);
  mem_free(command->target);
  command->target = key.bytes;
}

static Topic *find_topic(State *state, Attach *attach, bool *is_new) {
  Problem *problem = &attach->outcome.problem;
  command_settle_agent(state, &attach->command);
  if (attach->kind == ATTACH_UNNAMED && attach->command.acts_as)
    add_agent_to_key(&attach->command);
  const char *target = attach->command.target;
  if (attach->kind == ATTACH_NAMED)
    return named_topic(state, attach, problem);
  if (attach->kind == ATTACH_STREAM) {
    if (!state_find_stream(state, target))
      state_apply_own(state, &(Command){.kind = COMMAND_ADD_STREAM, .target = mem_string(target)});
    WeirStream *stream = state_stream(state, target, false, problem);
    return stream ? topic_of_stream(state, stream, attach->command.acts_as) : NULL;
  }
  *is_new = !programs_find(state, target);
  if (*is_new)
    state_apply(state, &attach->command, &(Prepared){0}, &attach->outcome);
  const Program *program = programs_find(state, target);
  if (!program && !problem->status)
    problem_set(problem, HTTP_UNPROCESSABLE, "the query passed its limits as it began");
  return program ? program->topics.items[0] : NULL;
}

void attach_run(Task *task, void *place) {
  State *state = place;
  Attach *attach = CONTAINER_OF(task, Attach, task);
  /* Its answer goes ahead of what a CONSTRUCT reports as it is registered. */
  tasks_add(&state->outbox, task, attach->done);
  bool is_new = false;
  Topic *topic = find_topic(state, attach, &is_new);
  if (!topic)
    return;
  if (attach->kind == ATTACH_NAMED && !topic->attaches)
    state_apply_own(state, &(Command){.kind = COMMAND_FOLLOW,
                                      .target = mem_string(topic->program->name),
                                      .id = mem_string(topic->name)});
  attach->topic = topic->id;
  attach->is_sent = topic->is_sent;
  attach->agent = mem_string(topic_agent(topic));
  attach->position = is_new ? 0 : topic->position;
  attach->attaches = ++topic->attaches;
  (attach->skips_result ? topic_write_empty : topic_write_current)(topic, &attach->current);
  attach->is_cut = topic_text_is_cut(topic, &attach->current);
}

typedef struct {
  Task task;
  uint64_t topic, attaches;
} Detach;

static void detach_run(Task *task, void *place) {
  State *state = place;
  Detach *detach = CONTAINER_OF(task, Detach, task);
  Topic *topic = topic_find(state, detach->topic);
  bool is_unused = topic && topic->attaches == detach->attaches;
  mem_free(detach);
  if (is_unused && topic->stream) {
    topic_close(topic, NULL);
  } else if (is_unused) {
    Command command = {.kind = COMMAND_UNSUBSCRIBE, .target = mem_string(topic->program->name)};
    state_apply_own(state, &command);
  }
}

void detach_submit(Server *server, uint64_t topic, uint64_t attaches) {
  Detach *detach = MEM_NEW(Detach);
  *detach = (Detach){.topic = topic, .attaches = attaches};
  ticker_submit(server->ticker, &detach->task, detach_run);
}
