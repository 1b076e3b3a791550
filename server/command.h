/* Every input that changes the engine, as plain data.
 *
 * A command holds numbers and bytes alone, and all that applying it needs from outside: the wall
 * clock, the scope of its blank nodes, the documents that it loads. So the same commands, prepared
 * and applied in the same order, give the same state and the same output. */
#ifndef WEIR_SERVER_COMMAND_H
#define WEIR_SERVER_COMMAND_H

#include "rdf/load.h"
#include "server/digest.h"
#include "server/form.h"
#include "server/options.h"
#include "server/text.h"
#include "sparql/algebra.h"

enum { LOADS_MAX = 64 };

/* The log holds these numbers: a new kind goes at the end. */
typedef enum {
  COMMAND_EVENTS,        /* `text` in `syntax`, on the stream `target`; `clock`, `id` */
  COMMAND_UPDATE,        /* `text`, `dataset`; `documents` for its LOADs */
  COMMAND_GRAPH_ADD,     /* `documents`, to the graph `target` ("" is the default; NULL, any) */
  COMMAND_GRAPH_REPLACE, /* likewise */
  COMMAND_GRAPH_DELETE,  /* `target` */
  COMMAND_REGISTER,      /* `text` as the set `target`; `mode`, `parameters`, `documents` */
  COMMAND_UNREGISTER,    /* `target` */
  COMMAND_SUBSCRIBE,     /* `text`, `mode`, `dataset`, as the unnamed query with the key `target` */
  COMMAND_UNSUBSCRIBE,   /* `target` */
  COMMAND_CLOCK_ADVANCE, /* the recorded `clock`, to `time` */
  COMMAND_CLOCK_END,     /* the recorded `clock` */
  COMMAND_TIME_PASSES,   /* nothing but `wall` */
  COMMAND_ADD_STREAM,    /* `target`, for a subscriber */
  COMMAND_FOLLOW,        /* the statement `id` of the set `target` has its first subscriber */
  COMMAND_FEED,          /* as COMMAND_EVENTS, but `text` is from feed_write */
  COMMAND_ACCOUNT, /* `text` in `syntax`, to the account `target`; undated if `time` is none */
  COMMAND_ANSWER,  /* `text`, for engine_answer */
  COMMAND_POLICY,  /* `text` in `syntax` */
  COMMAND_POLICY_DELETE,
  COMMAND_PART,         /* the spec in `text`, as the part `target` */
  COMMAND_PART_REMOVAL, /* `target`; with an `id`, only its outlets to that part */
  COMMAND_LINK_MESSAGE, /* `text`, to the inlet `id` of the part `target` */
  COMMAND_KINDS
} CommandKind;

typedef struct {
  char *name;    /* the IRI that a LOAD gives, or the name of an uploaded file */
  char *base;    /* may be NULL */
  char *failure; /* why it could not be fetched, or NULL */
  bool is_forbidden;
  WeirSyntax syntax;
  Buffer text;
} Document;

/* The strings are owned, and NULL where they do not apply. */
typedef struct {
  CommandKind kind;
  WeirTime wall; /* set as it is applied, for the live clock */
  uint64_t scope;
  char *agent;       /* the token's name */
  char *acts_as;     /* the IRI of the agent whose rights it has; NULL for an owner's */
  bool is_delegated; /* an owner registers a set that is to run as that agent */
  char *target, *clock, *id;
  char *source; /* what errors call the text */
  char *base;
  WeirTime time;
  bool is_from_past; /* a registration or subscription starts at `time` */
  bool may_register; /* a subscriber may start the rules that its text needs. Not logged */
  WeirMode mode;
  WeirSyntax syntax;
  Form dataset; /* graphs' IRIs, under the names DATASET_DEFAULT and DATASET_NAMED; and see
                 * small_text.h */
  Form parameters;
  Buffer text;
  VEC(Document) documents;
} Command;

/* The `parameters` of events: those that a request may give, and one that says they are no RDF. */
extern const char *const table_parameters[];
#define PARAMETER_TABLE "table"

/* Those of a change to a graph: the conditional headers of its request. */
#define PARAMETER_IF_MATCH "If-Match"
#define PARAMETER_IF_NONE_MATCH "If-None-Match"

/* Two more of events, which sources give; see TableOptions. */
#define PARAMETER_OLD_LINES "old-lines"
#define PARAMETER_DEFAULT_SENSOR "default-sensor"

/* From a source too: a character for each item of the text, which is '1' to leave that event out.
 */
#define PARAMETER_OLD_EVENTS "old-events"

#define DATASET_DEFAULT "default-graph-uri"
#define DATASET_NAMED "named-graph-uri"

void command_free(Command *command);

/* The registration of a file's statements, as a set named after it. */
void command_from_source(Command *command, const WeirSource *source);

/* What can be worked out from a command without the engine, and so on any thread. */
typedef struct {
  WeirBatch *batch; /* of events */
  Sha256 content;   /* of events that have an id */
  Buffer warnings;  /* about a table, one a line */
  Dict *terms;      /* of a graph's quads */
  VEC(Quad) quads;
  WeirBatch *lent; /* in place of `batch`, for a feed: these of its items */
  size_t first, count;
} Prepared;

bool command_prepare(const Command *command, const ServerOptions *options, Prepared *prepared,
                     Problem *problem);
void prepared_free(Prepared *prepared);

/* Adds each set=NAME=VALUE of a request to the parameters of a rule set. */
bool form_take_settings(const Form *query, Form *parameters, Problem *problem);

/* Parses the command's text. The script's constants are made in `dict`. */
bool command_parse(const Command *command, const ServerOptions *options, Dict *dict, Script **out,
                   Problem *problem);

/* Reads one of the command's documents into the sink. */
WeirStatus command_read(const Command *command, const Document *document, Dict *dict, QuadSink sink,
                        void *data, WeirError *error);

/* Gives each statement of the script the protocol's dataset in place of its own, if there is one.
 */
bool dataset_apply(const Form *dataset, Script *script, Dict *dict, Problem *problem);

/* The IRI of a stream or graph that a parameter gives: `weir:` is expanded, <> are dropped, and it
 * is resolved against `base` unless that is NULL. The caller owns it. NULL if it is no IRI. */
char *iri_parameter(const char *name, const char *value, const char *base, Problem *problem);

/* "changes", "istream" and so on. */
const char *mode_name(WeirMode mode);
bool mode_parse(const char *name, WeirMode *mode, Problem *problem); /* NULL is the default */

#endif
