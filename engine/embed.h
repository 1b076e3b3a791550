/* What a server needs of an engine beyond the public API. All of it is for the engine's thread. */
#ifndef WEIR_ENGINE_EMBED_H
#define WEIR_ENGINE_EMBED_H

#include "base/breach.h"
#include "engine/inspect.h"
#include "rdf/event.h"
#include "sparql/update.h"

/* A term made in it lasts until the next call that runs a tick, unless it is retained. */
Dict *engine_dict(WeirEngine *engine);

WeirStatus engine_make_room(WeirEngine *engine, WeirError *error);

/* As memory_admit, between transactions. The room that an earlier input needed must not keep out
 * later ones, so it is given back before one is refused. That sweeps the dictionary. */
static inline WeirStatus engine_admit(WeirEngine *engine, WeirError *error) {
  return LIKELY(memory_admit(NULL) == WEIR_OK) ? WEIR_OK : engine_make_room(engine, error);
}

/* As store_snapshot. */
Store *engine_snapshot(WeirEngine *engine);

/* The time of a tick with no event: that of the clock that last moved. */
WeirTime engine_now(const WeirEngine *engine);

/* Makes it that clock, as if it had just moved. Returns false if it was already. */
bool engine_follow_clock(WeirClock *clock);

/* Changes what the clock was made with, and takes the held events that are then due. */
void engine_set_clock_delays(WeirClock *clock, WeirDuration lateness, WeirDuration grace);

/* Reads the document of a LOAD. Without one, LOAD is refused. */
typedef WeirStatus (*Fetch)(void *data, const char *iri, QuadSink sink, void *sink_data,
                            WeirError *error);
void engine_set_fetch(WeirEngine *engine, Fetch fetch, void *data);

/* Reads a file of RDF into the engine's dictionary, with blank nodes of its own. */
WeirStatus engine_read_file(WeirEngine *engine, const char *path, QuadSink sink, void *data,
                            WeirError *error);

/* Any changes of the store, as one tick. On failure nothing has changed. */
typedef WeirStatus (*StoreChange)(void *data, const UpdateTarget *target, WeirError *error);
WeirStatus engine_change(WeirEngine *engine, StoreChange apply, void *data, WeirError *error);

/* All zero is a valid choice. */
typedef struct {
  bool skip_setup;
  bool is_transient; /* its provenance expires some time after it ends */
  const char *agent; /* whose rights it has, or NULL for all; read only as it is registered */
  void (*on_report)(void *data, const WeirReport *report); /* in place of the engine's */
  /* The program passed a limit, and is freed when this returns. It must not call the engine. */
  void (*on_removed)(void *data, const WeirError *why);
  void *data;
  bool outlasts_limits; /* it is not removed: a statement that passes one only falls silent */
  /* For each operator of its queries and rules; 0 for none. */
  size_t memory_limit; /* bytes, reckoned from the number of rows held */
  uint64_t work_limit; /* rows looked at for one change */
} RegisterOptions;

/* As weir_engine_register, for scripts that were parsed into the engine's dictionary. The engine
 * owns them from now on, and frees them if it fails. */
WeirStatus engine_register_scripts(WeirEngine *engine, Script **scripts, size_t count,
                                   const RegisterOptions *options, WeirProgram *replaced,
                                   WeirProgram **out, WeirError *error);

/* Those of weir_engine_register. */
RegisterOptions register_options_default(void);

/* As weir_engine_register, with options. */
WeirStatus engine_register_sources(WeirEngine *engine, const WeirSource *sources, size_t count,
                                   const RegisterOptions *options, WeirProgram *replaced,
                                   WeirProgram **out, WeirError *error);

/* Makes the statements of one of the program's scripts a program of their own, with these sinks. */
WeirProgram *engine_split_program(WeirEngine *engine, WeirProgram *program, Script *script,
                                  const RegisterOptions *options);

/* The sink is given each event of the stream, emitted ones too, when its output is published. A
 * stream has one; NULL removes it. */
void engine_watch_stream(WeirStream *stream, void (*sink)(void *data, const Event *event),
                         void *data);

/* A second such sink, for an archive. It is told whether the event was emitted at a close. */
typedef void (*ArchiveSink)(void *data, const Event *event, bool is_from_close);
void engine_archive_stream(WeirStream *stream, ArchiveSink sink, void *data);

/* A third, for links to other engines. */
void engine_tap_stream(WeirStream *stream, ArchiveSink sink, void *data);

/* How many there have been. It is the same for all that one transaction publishes. */
uint64_t engine_ticks(const WeirEngine *engine);

/* Moves a recorded clock as an event at `time` would: what expires just then is left for it. */
void engine_approach_time(WeirClock *clock, WeirTime time);

/* Runs an event that another engine's tap has had, with its terms in this one's dictionary. The
 * caller has moved the clock, which is recorded, to the event, or to just before its close. */
void engine_relay_event(WeirStream *stream, WeirClock *clock, const Event *event,
                        bool is_from_close);

/* Every statement of the engine, for weir_program_count and weir_program_statement alone. It lasts
 * until the next call, or until a program comes or goes. */
const WeirProgram *engine_all_statements(WeirEngine *engine);

#endif
