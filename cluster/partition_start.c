/* Both ends of the records that a partition starts from. */
#include "base/error.h"
#include "cluster/partition_state.h"
#include "cluster/rewrite.h"
#include "cluster/statement_codec.h"
#include "engine/checkpoint.h"
#include "engine/remote.h"
#include "sparql/varset.h"

/* Rows of different partitions may cancel, unless they show their key and nothing is hidden. */
static WeirMode mode_in_partition(const Member *member) {
  const Compiled *compiled = &member->statement->compiled;
  VarSet shown = varset_of(compiled->vars, compiled->visible);
  bool is_own = !member->key.is_partial && varset_has(&shown, member->key.var) &&
                compiled->visible == compiled->order.width;
  OutletKind kind = compiled->outlet->kind;
  return is_own || kind.is_whole || kind.reader != READER_QUERY ? compiled->mode : WEIR_CHANGES;
}

Buffer partition_describe(const Part *part, unsigned count) {
  const WeirProgram *program = part->members.items[0]->statement->program;
  RecordWriter writer = record_writer();
  for (Limit limit = 0; limit < JOB_LIMITS; limit++)
    put_count(&writer, limit_of(limit));
  put_count(&writer, program->engine->options.retain_events);
  put_count(&writer, program->engine->options.seed);
  put_count(&writer, program->options.outlasts_limits);
  put_count(&writer, program->options.memory_limit);
  put_count(&writer, program->options.work_limit);
  VEC(const Statement *) statements = {0};
  for (size_t i = 0; i < part->members.count; i++) {
    const Statement *algebra = part->members.items[i]->statement->algebra;
    VEC_PUSH(statements, algebra);
    if (i + 1 < part->members.count &&
        part->members.items[i + 1]->statement->algebra->script == algebra->script)
      continue;
    put_count(&writer, true);
    put_script(&writer, statements.items, statements.count);
    statements.count = 0;
  }
  put_count(&writer, false);
  VEC_FREE(statements);
  put_count(&writer, part->split == SPLIT_BY_KEY ? count : 0);
  for (size_t i = 0; part->split == SPLIT_BY_KEY && i < part->members.count; i++) {
    const Member *member = part->members.items[i];
    put_count(&writer, member->key.var);
    put_count(&writer, member->key.is_partial);
    put_count(&writer, mode_in_partition(member));
  }
  return record_take(&writer);
}

void put_clock_options(RecordWriter *writer, const WeirClock *clock) {
  put_count(writer, clock->options.live);
  put_signed(writer, clock->options.grace);
}

/* Events come in order, so it has no lateness. */
WeirClockOptions get_clock_options(RecordReader *reader) {
  WeirClockOptions options = {.live = get_count(reader)};
  options.grace = get_signed(reader);
  return options;
}

static RecordWriter start_checkpoint(const WeirEngine *engine) {
  RecordWriter writer = record_writer();
  put_count(&writer, engine->clocks.count);
  VEC_EACH (clock, engine->clocks)
    put_clock_options(&writer, *clock);
  return writer;
}

Buffer partition_first_checkpoint(const Part *part) {
  WeirEngine *engine = part->members.items[0]->statement->program->engine;
  VEC(WeirStatement *) statements = {0};
  VEC_EACH (member, part->members)
    VEC_PUSH(statements, (*member)->statement);
  RecordWriter writer = start_checkpoint(engine);
  remote_write_checkpoint(engine, statements.items, statements.count,
                          part->reads.count || part->writes, &writer);
  VEC_FREE(statements);
  return record_take(&writer);
}

Buffer partition_checkpoint(Partition *partition) {
  if (!partition->program)
    return (Buffer){0};
  RecordWriter writer = start_checkpoint(partition->engine);
  Checkpoint *checkpoint = checkpoint_take(partition->engine, &partition->program, 1);
  checkpoint_write(checkpoint, &writer);
  checkpoint_free(checkpoint);
  return record_take(&writer);
}

void partition_take_limits(const Partition *partition) {
  for (Limit limit = 0; limit < JOB_LIMITS; limit++)
    limit_set(limit, partition->limits.of[limit]);
}

typedef VEC(Script *) Scripts;

static void get_statements(RecordReader *reader, unsigned index, Scripts *scripts) {
  while (get_count(reader))
    VEC_PUSH(*scripts, get_script(reader));
  unsigned count = (unsigned)get_count(reader);
  for (size_t i = 0; count && i < scripts->count; i++) {
    VEC_EACH (statement, scripts->items[i]->statements) {
      Rewrite rewrite = {.key = (Var)get_count(reader)};
      rewrite.is_partial = get_count(reader);
      rewrite.mode = (WeirMode)get_count(reader);
      if (!reader->is_damaged)
        statement_rewrite(*statement, rewrite, index, count);
    }
  }
}

static WeirStatus restore(Partition *self, RecordBytes checkpoint, RestoredProgram *program,
                          WeirError *error) {
  RecordReader reader = record_reader(checkpoint.bytes, checkpoint.length, self->engine->dict);
  for (size_t left = get_length(&reader); left; left--) {
    WeirClockOptions options = get_clock_options(&reader);
    weir_clock_new(self->engine, &options);
  }
  WeirStatus status = checkpoint_restore(self->engine, &reader, program, 1, error);
  record_reader_free(&reader);
  return status;
}

Partition *partition_new(RecordBytes description, unsigned index, RecordBytes checkpoint,
                         WeirError *error) {
  Partition *self = MEM_NEW(Partition);
  self->output.record = record_writer();
  RecordReader reader = record_reader(description.bytes, description.length, NULL);
  for (Limit limit = 0; limit < JOB_LIMITS; limit++)
    self->limits.of[limit] = get_count(&reader);
  partition_take_limits(self);
  WeirEngineOptions options = {.retain_events = get_count(&reader),
                               .on_report = partition_on_report,
                               .on_notice = partition_on_notice,
                               .data = self};
  options.seed = get_count(&reader);
  RestoredProgram program = {.options = {.on_removed = partition_on_removed, .data = self},
                             .out = &self->program};
  program.options.outlasts_limits = get_count(&reader);
  program.options.memory_limit = get_count(&reader);
  program.options.work_limit = get_count(&reader);
  self->engine = weir_engine_new(&options);
  engine_keep_events(self->engine);
  reader.dict = self->engine->dict;
  Scripts scripts = {0};
  get_statements(&reader, index, &scripts);
  program.scripts = scripts.items;
  program.script_count = scripts.count;
  WeirStatus status = reader.is_damaged
                          ? error_set(error, WEIR_BAD_INPUT, "the statements are malformed")
                          : restore(self, checkpoint, &program, error);
  for (size_t i = 0; !self->program && i < scripts.count; i++)
    script_free(scripts.items[i]);
  VEC_FREE(scripts);
  record_reader_free(&reader);
  if (status == WEIR_OK)
    return self;
  partition_free(self);
  return NULL;
}

void partition_free(Partition *partition) {
  if (!partition)
    return;
  weir_engine_free(partition->engine);
  record_writer_free(&partition->output.record);
  VEC_FREE(partition->breaks);
  mem_free(partition->file);
  mem_free(partition);
}
