#include "server/topic.h"

#include <inttypes.h>

#include "engine/access/access.h"
#include "engine/embed.h"
#include "engine/report_format.h"
#include "server/following.h"
#include "server/hub.h"
#include "server/programs.h"

enum { SCRATCH_BYTES_KEPT = 1 << 20 };
enum { BLOCK_BYTES_MAX = 64 << 10, OPEN_BLOCKS_BYTES = 32 << 20 };
enum { BLOCK_SHARE = 32, BLOCK_NOTES_MIN = 8 };

/* A topic's notes go in the order that they came, so neighbours in a block free whole pages. One by
 * one, they would leave holes too small to give back: see heap.h. */
struct NoteBlock {
  _Atomic size_t owners; /* its notes, and the topic while it has room */
  size_t used, size;
  _Alignas(Note) char bytes[];
};

static void block_release(NoteBlock *block) {
  if (block && !--block->owners)
    mem_free(block);
}

static Note *note_init(Note *note, uint64_t topic, uint64_t position, const Buffer *text) {
  *note = (Note){.topic = topic, .position = position, .owners = 1, .length = text->length};
  if (text->length)
    memcpy(note->text, text->bytes, text->length);
  return note;
}

Note *note_new(uint64_t topic, uint64_t position, const Buffer *text) {
  return note_init(mem_alloc(sizeof(Note) + text->length), topic, position, text);
}

/* A small share of what the topic has written, and less if there are many topics. */
static size_t block_room(const Topic *topic) {
  uint64_t earned = topic->written / BLOCK_SHARE;
  size_t fair = OPEN_BLOCKS_BYTES / (topic->state->topics.count + 1);
  size_t most = fair < BLOCK_BYTES_MAX ? fair : BLOCK_BYTES_MAX;
  return earned < most ? earned : most;
}

static Note *next_note(Topic *topic, const Buffer *text) {
  size_t size = (sizeof(Note) + text->length + _Alignof(Note) - 1) & -_Alignof(Note);
  topic->written += size;
  topic->position++;
  NoteBlock *block = topic->block;
  if (!block || size > block->size - block->used) {
    size_t room = block_room(topic);
    if (size > room / BLOCK_NOTES_MIN)
      return note_new(topic->id, topic->position, text);
    block_release(block);
    block = topic->block = mem_alloc(sizeof *block + room);
    *block = (NoteBlock){.owners = 1, .size = room};
  }
  Note *note = note_init((void *)(block->bytes + block->used), topic->id, topic->position, text);
  note->block = block;
  block->used += size;
  block->owners++;
  return note;
}

Note *note_share(Note *note) {
  note->owners++;
  return note;
}

void note_free(Note *note) {
  if (--note->owners)
    return;
  mem_free(note->end);
  if (note->block)
    block_release(note->block);
  else
    mem_free(note);
}

void notes_drop(TaskList *list) {
  for (Task *task = tasks_take(list); task; task = tasks_take(list))
    note_free(CONTAINER_OF(task, Note, task));
}

static bool is_lasting(const Topic *topic) {
  return topic->program ? topic->program->is_named : topic->is_sent;
}

const char *topic_agent(const Topic *topic) {
  return topic->program ? topic->program->agent : topic->agent;
}

static void forget_note(Topic *topic) {
  Notes *history = &topic->history;
  Note *note = history->items[topic->forgotten++];
  topic->history_bytes -= sizeof *note + note->length;
  topic->state->history_bytes -= sizeof *note + note->length;
  note_free(note);
  if (2 * topic->forgotten < history->count)
    return;
  history->count -= topic->forgotten;
  memmove((void *)history->items, (void *)(history->items + topic->forgotten),
          history->count * sizeof(Note *));
  topic->forgotten = 0;
}

static void forget_history(Topic *topic) {
  while (topic->history.count)
    forget_note(topic);
  VEC_FREE(topic->history);
}

static void trim_history(Topic *topic) {
  size_t bytes_max = notes_are_crowded(topic->state->history_bytes) ? 0 : HISTORY_BYTES_MAX;
  while ((topic->history.count - topic->forgotten > HISTORY_NOTES_MAX ||
          topic->history_bytes > bytes_max) &&
         !holds_need(&topic->state->holds, topic->id,
                     topic->history.items[topic->forgotten]->position, topic->history_bytes))
    forget_note(topic);
}

void topic_remember(Topic *topic, Note *note) {
  VEC_PUSH(topic->history, note);
  topic->history_bytes += sizeof *note + note->length;
  topic->state->history_bytes += sizeof *note + note->length;
  trim_history(topic);
}

void topics_forget_spooled(State *state) {
  for (size_t i = 0; i < state->holds.count; i++) {
    Topic *topic = topic_find(state, state->holds.items[i].topic);
    if (topic)
      trim_history(topic);
  }
}

static void announce(Topic *topic, TaskList *list) {
  size_t count = topic->history.count - topic->forgotten;
  char *agent = (char *)topic_agent(topic);
  Note *start =
      note_new(topic->id, topic->position - count, &(Buffer){agent, agent ? strlen(agent) : 0, 0});
  start->is_start = true;
  tasks_add(list, &start->task, hub_receive);
  for (size_t i = topic->forgotten; i < topic->history.count; i++)
    tasks_add(list, &note_share(topic->history.items[i])->task, hub_receive);
}

void topic_announce(Topic *topic) {
  if (topic->attaches)
    announce(topic, &topic->state->outbox);
}

void topic_follow(Topic *topic, TaskList *list) {
  topic->attaches = 1;
  announce(topic, list);
}

static Topic **slot_of(Table *table, uint64_t key) {
  bool created = false;
  return table_payload(table, table_insert(table, &key, &created));
}

static void forget(Table *table, uint64_t key) {
  table_remove(table, table_find(table, &key));
}

static void take_id(Topic *topic) {
  State *state = topic->state;
  forget_history(topic);
  topic->id = ++*(is_lasting(topic) ? &state->named_serial : &state->topic_serial);
  topic->position = 0;
  topic->attaches = topic->is_sent;
  *slot_of(&topic->state->topics, topic->id) = topic;
}

void topic_set_id(Topic *topic, uint64_t id) {
  forget(&topic->state->topics, topic->id);
  topic->id = id;
  *slot_of(&topic->state->topics, id) = topic;
}

void topic_add_first_spuid(const Topic *topic, Buffer *json) {
  buffer_printf(json, "\"" SPUID_PREFIX "%" PRIx64 "-0-0-0\"", topic->id);
}

void topic_renew(Topic *topic) {
  forget(&topic->state->topics, topic->id);
  take_id(topic);
}

static void topic_free(Topic *topic) {
  forget_history(topic);
  block_release(topic->block);
  mem_free(topic->name);
  mem_free(topic->agent);
  viewer_close(topic->viewer);
  mem_free(topic);
}

Topic *topic_new(State *state, Program *program, const char *name) {
  Topic *topic = MEM_NEW(Topic);
  *topic = (Topic){.state = state, .program = program, .name = mem_string(name)};
  take_id(topic);
  return topic;
}

Topic *topic_find(const State *state, uint64_t id) {
  uint32_t entry = table_find(&state->topics, &id);
  return entry ? *(Topic **)table_payload(&state->topics, entry) : NULL;
}

/* Ends the subscriptions that there are, and gives up the id. */
static void end_notes(Topic *topic, const Problem *why) {
  forget(&topic->state->topics, topic->id);
  if (!why || !topic->attaches)
    return;
  Note *note = note_new(topic->id, topic->position + 1, &(Buffer){0});
  note->end = MEM_NEW(Problem);
  *note->end = *why;
  tasks_add(&topic->state->outbox, &note->task, hub_receive);
}

static void on_event(void *first, const Event *event);

static void leave_stream(Topic *topic) {
  Topic **first = slot_of(&topic->state->stream_topics, (uintptr_t)topic->stream), **link = first;
  while (*link != topic)
    link = &(*link)->next;
  *link = topic->next;
  engine_watch_stream(topic->stream, *first ? on_event : NULL, *first);
  if (!*first)
    forget(&topic->state->stream_topics, (uintptr_t)topic->stream);
}

void topic_close(Topic *topic, const Problem *why) {
  end_notes(topic, why);
  if (topic->stream)
    leave_stream(topic);
  topic_free(topic);
}

void topics_free(State *state) {
  TABLE_EACH (entry, &state->topics)
    topic_free(*(Topic **)table_payload(&state->topics, entry));
  table_free(&state->topics);
  table_free(&state->stream_topics);
}

static void add_results(const ReportOut *to, const char *name, const WeirReport *report,
                        const Term *rows, size_t count) {
  Buffer *out = to->text;
  json_add_name(out, name);
  buffer_add_string(out, "{\"head\":{");
  json_add_strings(out, "vars", report->columns, report->width);
  buffer_add_string(out, "},\"results\":{\"bindings\":");
  report_write_rows_json(to, report, rows, count);
  buffer_add_string(out, "}}");
}

bool topic_text_is_cut(const Topic *topic, const Buffer *text) {
  return text->length >= topic->state->options->limits.query_bytes;
}

static void write_report(const Topic *topic, const WeirReport *report, Buffer *out) {
  ReportOut to = {.text = out, .full_at = topic->state->options->limits.query_bytes};
  json_add_text(out, "mode", mode_name(report->mode));
  if (topic->stream || topic->program->is_named)
    json_add_text(out, topic->stream ? "stream" : "query", topic->name);
  buffer_add_char(out, ',');
  report_write_times_json(out, report);
  add_results(&to, "addedResults", report, report->added, report->added_count);
  add_results(&to, "removedResults", report, report->removed, report->removed_count);
  report_write_entities_json(out, report);
  following_add_failures(out, report->statement);
}

/* One command's output waits until the command is done, so it has a limit of its own. */
static void check_burst(Topic *topic, size_t bytes) {
  State *state = topic->state;
  topic->burst = bytes + (topic->command == state->commands ? topic->burst : 0);
  topic->command = state->commands;
  if (topic->burst <= state->options->limits.query_bytes)
    return;
  Problem problem;
  problem_set(&problem, HTTP_UNPROCESSABLE,
              "one input caused more than the limit of %" PRIu64
              " bytes of notifications (query-memory)",
              state->options->limits.query_bytes);
  end_notes(topic, &problem);
  take_id(topic);
  if (topic->program && !topic->program->is_named)
    program_fail(topic->program, &problem);
}

static void send_scratch(Topic *topic, TaskList *list) {
  Buffer *text = &topic->state->scratch;
  size_t length = text->length;
  if (!topic_text_is_cut(topic, text)) {
    Note *note = next_note(topic, text);
    tasks_add(list, &note->task, hub_receive);
    if (topic->state->database && is_lasting(topic))
      topic_remember(topic, note_share(note));
  }
  if (text->capacity > SCRATCH_BYTES_KEPT)
    buffer_free(text);
  check_burst(topic, sizeof(Note) + length);
}

void topic_report(Topic *topic, const WeirReport *report, TaskList *list) {
  topic->state->scratch.length = 0;
  write_report(topic, report, &topic->state->scratch);
  send_scratch(topic, list);
}

static WeirReport event_report(const Term *rows, size_t count, WeirTime time) {
  static const char *const columns[] = {"subject", "predicate", "object", "graph"};
  return (WeirReport){.mode = WEIR_PER_EVENT,
                      .is_graph = true,
                      .width = COUNT_OF(columns),
                      .columns = columns,
                      .added = rows,
                      .added_count = count,
                      .time = time,
                      .open = WEIR_NO_TIME,
                      .close = WEIR_NO_TIME};
}

static void report_event(Topic *topic, const Event *event) {
  size_t count = event->meta_count + event->count;
  Term *rows = mem_resize(NULL, count, sizeof(Quad));
  for (size_t i = 0; i < count; i++) {
    bool is_meta = i < event->meta_count;
    const Triple *triple = is_meta ? &event->meta[i] : &event->triples[i - event->meta_count];
    words_copy(rows + 4 * i, (Term[]){triple->s, triple->p, triple->o, is_meta ? 0 : event->name},
               4);
  }
  WeirReport report = event_report(rows, count, event->time);
  topic_report(topic, &report, &topic->state->outbox);
  mem_free(rows);
}

static void on_event(void *first, const Event *event) {
  for (Topic *topic = first; topic; topic = topic->next) {
    Grants *grants = topic->viewer ? viewer_grants(topic->viewer) : NULL;
    const Event *seen = grants ? grants_see(grants, event) : event;
    if (seen && topic->attaches)
      report_event(topic, seen);
  }
}

Topic *topic_of_stream(State *state, WeirStream *stream, const char *agent) {
  Topic **first = slot_of(&state->stream_topics, (uintptr_t)stream);
  for (Topic *topic = *first; topic; topic = topic->next)
    if (agent && topic->agent ? strcmp(topic->agent, agent) == 0 : agent == topic->agent)
      return topic;
  WeirStreamInfo info;
  weir_stream_info(stream, &info);
  Topic *topic = topic_new(state, NULL, info.iri);
  topic->stream = stream;
  topic->agent = mem_string(agent);
  topic->viewer = agent ? viewer_open(state->engine, agent) : NULL;
  topic->next = *first;
  *first = topic;
  engine_watch_stream(stream, on_event, topic);
  return topic;
}

typedef struct {
  const Topic *topic;
  Buffer *out;
} Current;

static void write_current(void *data, const WeirReport *report) {
  const Current *current = data;
  write_report(current->topic, report, current->out);
}

void topic_write_current(Topic *topic, Buffer *out) {
  WeirReport none = event_report(NULL, 0, WEIR_NO_TIME);
  if (topic->stream)
    write_report(topic, &none, out);
  else
    weir_statement_result(topic->statement, write_current, &(Current){topic, out});
}

static void write_empty(void *data, const WeirReport *report) {
  WeirReport empty = *report;
  empty.added_count = 0;
  empty.time = empty.open = empty.close = WEIR_NO_TIME;
  write_current(data, &empty);
}

void topic_write_empty(Topic *topic, Buffer *out) {
  weir_statement_result(topic->statement, write_empty, &(Current){topic, out});
}

void topic_restart(Topic *topic) {
  Buffer *text = &topic->state->scratch;
  text->length = 0;
  json_add_flag(text, "restart", true);
  topic_write_current(topic, text);
  send_scratch(topic, &topic->state->outbox);
}

void topic_report_nothing(Topic *topic) {
  WeirStatementInfo info;
  weir_statement_info(topic->statement, &info);
  Buffer *text = &topic->state->scratch;
  text->length = 0;
  (info.mode == WEIR_RSTREAM ? topic_write_current : topic_write_empty)(topic, text);
  send_scratch(topic, &topic->state->outbox);
}
