/* Two sections of a checkpoint: the programs with the engine that runs them, and the latest notes
 * of the named statements that have had a subscriber. */
#include "engine/checkpoint.h"
#include "server/entry.h"
#include "server/programs.h"
#include "server/sections.h"

typedef VEC(WeirProgram *) RunningPrograms;

static void put_programs(RecordWriter *writer, const Link *list, RunningPrograms *running) {
  LINK_EACH (link, list) {
    const Program *program = CONTAINER_OF(link, Program, link);
    put_bytes(writer, program->origin.bytes, program->origin.length);
    put_problem(writer, &program->failure);
    if (!program->failure.status)
      VEC_PUSH(*running, program->running);
  }
}

static void *take_programs(State *state, RecordWriter *writer) {
  RunningPrograms running = {0};
  put_count(writer, state->programs.count);
  put_programs(writer, &state->sets, &running);
  put_programs(writer, &state->unnamed, &running);
  Checkpoint *checkpoint = checkpoint_take(state->engine, running.items, running.count);
  VEC_FREE(running);
  return checkpoint;
}

static void write_programs(void *checkpoint, RecordWriter *writer) {
  checkpoint_write(checkpoint, writer);
}

static void release_programs(void *checkpoint, State *state) {
  (void)state;
  checkpoint_free(checkpoint);
}

/* NULL if it is malformed. It is parsed unless it has failed. */
static Program *get_program(State *state, RecordReader *reader, Script **script, Problem *problem) {
  RecordReader origin = get_record(reader);
  Command command;
  get_command(&origin, &command);
  bool registers = command.kind == COMMAND_REGISTER || command.kind == COMMAND_SUBSCRIBE;
  Program *program = origin.is_damaged || !registers || programs_find(state, command.target)
                         ? NULL
                         : program_of_command(state, &command);
  if (program) {
    get_problem(reader, &program->failure);
    program_list(program);
    if (!program->failure.status)
      program_parse(program, &command, script, problem);
  }
  command_free(&command);
  return program;
}

static WeirStatus restore_programs(State *state, RecordReader *reader, WeirError *error) {
  size_t count = get_length(reader);
  Script **scripts = mem_zalloc(count + 1, sizeof(Script *));
  VEC(RestoredProgram) running = {0};
  Problem problem = {0};
  for (size_t i = 0; i < count && !problem.status && !reader->is_damaged; i++) {
    Program *program = get_program(state, reader, &scripts[i], &problem);
    if (!program)
      record_damaged(reader);
    else if (scripts[i])
      VEC_PUSH(running,
               (RestoredProgram){&scripts[i], 1, program_options(program), &program->running});
  }
  WeirStatus status = problem.error.status;
  if (problem.status) {
    *error = problem.error;
    for (size_t i = 0; i < count; i++)
      script_free(scripts[i]);
  } else {
    status = checkpoint_restore(state->engine, reader, running.items, running.count, error);
  }
  for (size_t i = 0; status == WEIR_OK && i < running.count; i++) {
    Program *program = running.items[i].options.data;
    program_open_topics(program, NULL);
    /* It had a subscriber, and so a limit on the notes of one command. */
    if (!program->is_named && program->topics.count)
      program->topics.items[0]->attaches = 1;
  }
  VEC_FREE(running);
  mem_free((void *)scripts);
  return status;
}

const Section programs_section = {"programs", take_programs, write_programs, release_programs,
                                  restore_programs};

static void share_history(const Topic *topic, Notes *notes) {
  for (size_t i = topic->forgotten; i < topic->history.count; i++)
    VEC_PUSH(*notes, note_share(topic->history.items[i]));
}

static void *take_topics(State *state, RecordWriter *writer) {
  Notes *notes = MEM_NEW(Notes);
  put_count(writer, state->named_serial);
  LINK_EACH (link, &state->sets) {
    VEC_EACH (each, CONTAINER_OF(link, Program, link)->topics) {
      const Topic *topic = *each;
      put_count(writer, topic->id);
      put_count(writer, topic->position);
      put_count(writer, topic->attaches != 0);
      share_history(topic, notes);
    }
  }
  VEC_EACH (topic, state->sent_streams)
    share_history(*topic, notes);
  return notes;
}

static void write_topics(void *notes, RecordWriter *writer) {
  VEC_EACH (note, *(Notes *)notes) {
    put_count(writer, (*note)->topic);
    put_count(writer, (*note)->position);
    put_bytes(writer, (*note)->text, (*note)->length);
    if (!record_spill(writer))
      return;
  }
}

static void release_topics(void *notes, State *state) {
  (void)state;
  VEC_EACH (note, *(Notes *)notes)
    note_free(*note);
  VEC_FREE(*(Notes *)notes);
  mem_free(notes);
}

static WeirStatus restore_topics(State *state, RecordReader *reader, WeirError *error) {
  (void)error;
  state->named_serial = get_count(reader);
  LINK_EACH (link, &state->sets) {
    VEC_EACH (topic, CONTAINER_OF(link, Program, link)->topics) {
      uint64_t id = get_count(reader);
      if (topic_find(state, id) && topic_find(state, id) != *topic)
        record_damaged(reader);
      else
        topic_set_id(*topic, id);
      (*topic)->position = get_count(reader);
      (*topic)->attaches = get_count(reader);
    }
  }
  while (record_has_more(reader)) {
    Topic *topic = topic_find(state, get_count(reader));
    uint64_t position = get_count(reader);
    RecordBytes text = get_bytes(reader);
    if (topic)
      topic_remember(topic,
                     note_new(topic->id, position, &(Buffer){(char *)text.bytes, text.length, 0}));
    else
      record_damaged(reader);
  }
  return WEIR_OK;
}

const Section topics_section = {"topics", take_topics, write_topics, release_topics,
                                restore_topics};
