/* A global query, split into parts and laid over the nodes of a catalogue.
 *
 * A part's id follows from what it does, where, and from which parts it is fed. So equal work has
 * one id in every plan, which is how a part that is running comes to be used again. */
#ifndef WEIR_PLACEMENT_PLAN_H
#define WEIR_PLACEMENT_PLAN_H

#include "dialects/translate.h"
#include "placement/catalogue.h"
#include "sparql/algebra.h"

typedef VEC(const Statement *) Statements;
typedef VEC(Quad) DataQuads;

typedef struct PlanPart PlanPart;

typedef struct {
  const PlanPart *from; /* NULL if it is a source on the part's own node */
  size_t output;
  const char *stream; /* the IRI under which the part reads it */
  const char *label;
  double rate, cost; /* events, and their cost, a second */
  bool is_derived;   /* rules emit its events */
} PlanInput;

typedef struct {
  const char *stream, *statement; /* one of them */
  const char *label;
  bool is_gated;
  double rate;
  bool is_measured;
} PlanOutput;

typedef VEC(const char *) Texts;

struct PlanPart {
  size_t number; /* from 1 */
  const char *id, *signature, *label;
  const Site *site;
  const char *text; /* in its node's language; NULL if it only passes events on */
  VEC(PlanInput) inputs;
  VEC(PlanOutput) outputs;
  const char *clock;         /* NULL if it reads its inputs as they are published on its node */
  bool holds;                /* it has stepped windows */
  Texts graphs;              /* its private ones */
  Texts queries;             /* the names of those that report here */
  const char *public_stream; /* that it feeds, or NULL */
  unsigned operators;
  double load, memory;
  bool is_running;
  bool is_shared; /* another deployment has it, so it costs this one nothing */
};

typedef struct {
  Arena arena;
  VEC(PlanPart *) parts; /* each after those that feed it */
  double source_rate;    /* events a second that the query reads */
  double traffic, cost;  /* a second, over links; what is shared is left out */
} Plan;

typedef struct {
  const Catalogue *catalogue;
  Statements statements; /* standing ones */
  DataQuads data;
  const char *name;        /* of the deployment; its present parts are not in the way */
  const Site *destination; /* of results that the catalogue gives none; may be NULL */
} PlanRequest;

/* NULL on failure. If there is no placement, `details` is given lines that say why. */
Plan *plan_new(const PlanRequest *request, Buffer *details, WeirError *error);
void plan_free(Plan *plan);

/* Warns of results that miss a place:deliverTo which may be meant for them. */
void plan_check_sinks(const PlanRequest *request, WarningSink warn, void *data);

/* ".rq", ".sql" or ".c". */
const char *plan_part_extension(const PlanPart *part);

/* plan_write.c */

void plan_write_text(const Plan *plan, Buffer *out);
void plan_write_json(const Plan *plan, Buffer *out);

/* With three digits or so. */
void write_rate(Buffer *out, double rate);

/* Appends the rows, whose cells are separated by tabs, in columns. */
void write_columns(Buffer *out, const char *rows);

#endif
