/* Checkpoints: all that an engine holds and could not work out again.
 *
 * That is the store, the clocks and streams, the events that wait or that windows depend on, and
 * what each statement remembers. The network is rebuilt from them with the rules muted, so nothing
 * fires twice, and a checkpoint does not depend on how statements are planned.
 *
 * The statements' texts and the engine's options are the caller's to keep. */
#ifndef WEIR_ENGINE_CHECKPOINT_H
#define WEIR_ENGINE_CHECKPOINT_H

#include "engine/embed.h"
#include "engine/record.h"

typedef struct Checkpoint Checkpoint;

/* Before the first event of an engine that is to have checkpoints. */
void engine_keep_events(WeirEngine *engine);

/* Takes no time for the store, and a word for each event in a window. `programs` are all the
 * engine's, in any order. Free the checkpoint on the engine's thread, before the engine. */
Checkpoint *checkpoint_take(WeirEngine *engine, WeirProgram *const *programs, size_t count);
void checkpoint_free(Checkpoint *checkpoint);

/* The same for one program, with only the events of its own windows. */
Checkpoint *checkpoint_take_alone(WeirProgram *program);

/* On any thread, while the engine goes on. */
void checkpoint_write(const Checkpoint *checkpoint, RecordWriter *writer);

typedef struct {
  Script **scripts; /* as they were registered, parsed into the new engine's dictionary */
  size_t script_count;
  RegisterOptions options;
  WeirProgram **out;
} RestoredProgram;

/* The engine is new, and has been given the same clocks in the same order. The programs are those
 * of checkpoint_take, in that order; the engine takes their scripts. After a failure it is fit only
 * to be freed. Values that find no place in a changed plan are told as warnings. */
WeirStatus checkpoint_restore(WeirEngine *engine, RecordReader *reader,
                              const RestoredProgram *programs, size_t count, WeirError *error);

#endif
