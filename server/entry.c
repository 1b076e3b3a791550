#include "server/entry.h"

#include "rdf/batch.h"
#include "server/topic.h"

/* These numbers are stored. A new kind, mode or syntax goes at the end of its enum. */
_Static_assert(COMMAND_ANSWER == 16 && WEIR_CHANGES == 5 && WEIR_RDFA == 6,
               "the format has changed");

static void put_buffer(RecordWriter *writer, const Buffer *buffer) {
  put_bytes(writer, buffer->bytes, buffer->length);
}

static void get_buffer(RecordReader *reader, Buffer *buffer) {
  RecordBytes bytes = get_bytes(reader);
  buffer_add(buffer, bytes.bytes, bytes.length);
}

static void put_form(RecordWriter *writer, const Form *form) {
  put_count(writer, form->count);
  VEC_EACH (field, *form) {
    put_string(writer, field->name);
    put_string(writer, field->value);
  }
}

static void get_form(RecordReader *reader, Form *form) {
  for (size_t left = get_length(reader); left; left--) {
    char *name = get_name(reader);
    char *value = get_name(reader);
    VEC_PUSH(*form, (Field){name, value});
  }
}

#define STRINGS_OF(command)                                                                        \
  {                                                                                                \
    &(command)->agent, &(command)->target, &(command)->clock, &(command)->id, &(command)->source,  \
        &(command)->base                                                                           \
  }

/* The bits of one stored number. An agent's IRI follows it if there is one. */
enum { FROM_PAST = 1, HAS_AGENT = 2, DELEGATED = 4 };

void put_command(RecordWriter *writer, const Command *command) {
  char *const *strings[] = STRINGS_OF(command);
  put_count(writer, command->kind);
  put_signed(writer, command->wall);
  put_count(writer, command->scope);
  for (size_t i = 0; i < COUNT_OF(strings); i++)
    put_string(writer, *strings[i]);
  put_signed(writer, command->time);
  put_count(writer, (command->is_from_past ? FROM_PAST : 0) | (command->acts_as ? HAS_AGENT : 0) |
                        (command->is_delegated ? DELEGATED : 0));
  if (command->acts_as)
    put_string(writer, command->acts_as);
  put_count(writer, command->mode);
  put_count(writer, command->syntax);
  put_form(writer, &command->dataset);
  put_form(writer, &command->parameters);
  put_buffer(writer, &command->text);
}

static bool is_complete(const Command *command) {
  switch (command->kind) {
  case COMMAND_CLOCK_ADVANCE:
  case COMMAND_CLOCK_END:
    return command->clock;
  case COMMAND_FEED:
    return command->target && command->clock;
  case COMMAND_REGISTER:
  case COMMAND_SUBSCRIBE:
    return command->target && command->source;
  case COMMAND_EVENTS:
  case COMMAND_UNREGISTER:
  case COMMAND_UNSUBSCRIBE:
  case COMMAND_ADD_STREAM:
  case COMMAND_FOLLOW:
  case COMMAND_PART:
  case COMMAND_PART_REMOVAL:
    return command->target;
  case COMMAND_LINK_MESSAGE:
    return command->target && command->id;
  default:
    return true;
  }
}

void get_command(RecordReader *reader, Command *command) {
  char **strings[] = STRINGS_OF(command);
  *command = (Command){.kind = (CommandKind)get_choice(reader, COMMAND_KINDS - 1)};
  command->wall = get_time(reader);
  command->scope = get_count(reader);
  for (size_t i = 0; i < COUNT_OF(strings); i++)
    *strings[i] = get_string(reader);
  command->time = get_signed(reader);
  uint64_t flags = get_count(reader);
  command->is_from_past = flags & FROM_PAST;
  command->is_delegated = flags & DELEGATED;
  command->acts_as = flags & HAS_AGENT ? get_string(reader) : NULL;
  command->mode = (WeirMode)get_choice(reader, WEIR_CHANGES);
  command->syntax = (WeirSyntax)get_choice(reader, WEIR_RDFA);
  get_form(reader, &command->dataset);
  get_form(reader, &command->parameters);
  get_buffer(reader, &command->text);
  if (!is_complete(command))
    record_damaged(reader);
}

static void put_documents(RecordWriter *writer, const Command *command) {
  put_count(writer, command->documents.count);
  VEC_EACH (document, command->documents) {
    put_string(writer, document->name);
    put_string(writer, document->base);
    put_string(writer, document->failure);
    put_count(writer, document->is_forbidden);
    put_count(writer, document->syntax);
    put_buffer(writer, &document->text);
  }
}

static void get_documents(RecordReader *reader, Command *command) {
  for (size_t left = get_length(reader); left; left--) {
    Document document = {.name = get_name(reader)};
    document.base = get_string(reader);
    document.failure = get_string(reader);
    document.is_forbidden = get_count(reader);
    document.syntax = (WeirSyntax)get_choice(reader, WEIR_RDFA);
    get_buffer(reader, &document.text);
    VEC_PUSH(command->documents, document);
  }
}

void put_problem(RecordWriter *writer, const Problem *problem) {
  put_count(writer, problem->status);
  if (!problem->status)
    return;
  put_bytes(writer, problem->error.message, strlen(problem->error.message));
  put_bytes(writer, problem->error.file, strlen(problem->error.file));
  put_bytes(writer, problem->error.excerpt, strlen(problem->error.excerpt));
  put_count(writer, problem->error.caret);
  put_count(writer, problem->error.line);
  put_count(writer, problem->error.column);
}

void get_problem(RecordReader *reader, Problem *problem) {
  *problem = (Problem){.status = (unsigned)get_count(reader)};
  if (!problem->status)
    return;
  problem->error.status = WEIR_LIMIT;
  get_text(reader, problem->error.message, sizeof problem->error.message);
  get_text(reader, problem->error.file, sizeof problem->error.file);
  get_text(reader, problem->error.excerpt, sizeof problem->error.excerpt);
  problem->error.caret = (unsigned)get_choice(reader, sizeof problem->error.excerpt);
  problem->error.line = (unsigned)get_count(reader);
  problem->error.column = (unsigned)get_count(reader);
}

void entry_append(Buffer *log, const Command *commands, size_t count, const Findings *findings) {
  RecordWriter writer = {.out = *log};
  put_count(&writer, count);
  for (size_t i = 0; i < count; i++) {
    put_command(&writer, &commands[i]);
    put_documents(&writer, &commands[i]);
  }
  put_count(&writer, findings->was_refused);
  put_buffer(&writer, &findings->past);
  *log = writer.out;
}

WeirStatus entry_replay(State *state, RecordReader *log, WeirError *error) {
  size_t count = get_length(log);
  Command *commands = mem_zalloc(count + 1, sizeof *commands);
  for (size_t i = 0; i < count; i++) {
    get_command(log, &commands[i]);
    get_documents(log, &commands[i]);
    if (count > 1 && commands[i].kind != COMMAND_REGISTER)
      record_damaged(log);
  }
  state->findings.was_refused = get_count(log);
  get_buffer(log, &state->findings.past);

  Prepared prepared = {0};
  Outcome outcome = {0};
  WeirStatus status = WEIR_OK;
  if (log->is_damaged || !count)
    status = database_damaged(state->database, error, "an entry of its log is malformed");
  else if (!command_prepare(commands, state->options, &prepared, &outcome.problem))
    status = database_damaged(state->database, error, "an input in its log is refused (%s)",
                              outcome.problem.error.message);
  else if (count > 1)
    state_start(state, commands, count, &outcome.problem);
  else
    state_apply(state, commands, &prepared, &outcome);
  notes_drop(&state->outbox);
  prepared_free(&prepared);
  buffer_free(&outcome.json);
  for (size_t i = 0; i < count; i++)
    command_free(&commands[i]);
  mem_free(commands);
  return status;
}

void feed_write(Buffer *text, const WeirBatch *batch, size_t first, size_t count) {
  RecordWriter writer = record_writer();
  for (const BatchItem *item = batch->items.items + first; count; item++, count--) {
    if (item->error)
      continue;
    put_count(&writer, item->line);
    put_event(&writer,
              &(Event){.name = item->name,
                       .time = item->time,
                       .triples = item->count ? batch->triples.items + item->first : NULL,
                       .count = item->count,
                       .meta = item->meta_count ? batch->triples.items + item->meta_first : NULL,
                       .meta_count = item->meta_count});
  }
  *text = record_take(&writer);
}

WeirBatch *feed_read(const Command *command) {
  WeirBatch *batch = batch_new(command->source);
  RecordReader reader = record_reader(command->text.bytes, command->text.length, batch->terms);
  while (record_has_more(&reader)) {
    BatchItem item = {.line = (uint32_t)get_count(&reader),
                      .first = (uint32_t)batch->triples.count};
    Event event = get_event(&reader);
    item.name = event.name;
    item.time = event.time;
    item.count = (uint32_t)event.count;
    item.meta_first = item.first + item.count;
    item.meta_count = (uint32_t)event.meta_count;
    VEC_PUSH(batch->items, item);
    VEC_EACH (triple, reader.triples)
      VEC_PUSH(batch->triples, *triple);
  }
  record_reader_free(&reader);
  if (!reader.is_damaged)
    return batch;
  weir_batch_free(batch);
  return NULL;
}
