/* A catalogue serves many queries, so a place:deliverTo that this one does not answer is no error.
 * It is worth a warning when a result of the query has none. */
#include "base/error.h"
#include "base/suggest.h"
#include "placement/plan.h"
#include "placement/query.h"

typedef struct {
  VEC(const char *) queries; /* that report */
  Terms emitted, read;
} Results;

static bool answers(const Results *results, const StreamFacts *sink) {
  VEC_EACH (name, results->queries)
    if (strcmp(*name, local_name(sink->iri)) == 0)
      return true;
  return terms_have(&results->emitted, sink->iri);
}

static void warn_of(const PlanRequest *request, const Results *results, const char *name,
                    WarningSink warn, void *data) {
  Suggestion suggestion = suggestion_start(name, strlen(name));
  const StreamFacts *unanswered = NULL;
  VEC_EACH (stream, request->catalogue->streams) {
    if (!stream_is_sink(*stream) || answers(results, *stream))
      continue;
    const char *own = local_name((*stream)->iri);
    suggestion_consider(&suggestion, own);
    unanswered = !unanswered || suggestion.best == own ? *stream : unanswered;
  }
  if (!unanswered || (request->destination && !suggestion.best))
    return;
  WeirError warning;
  error_set(&warning, WEIR_OK,
            "'%.60s' has no place:deliverTo, so it goes %s; <%.150s> has one, but this query gives "
            "nothing of that name%s",
            name, request->destination ? "to the node of --deliver-to" : "where it costs least",
            term_entry(unanswered->iri)->text, suggestion.best ? ". Is one of them misspelt?" : "");
  warn(data, &warning);
}

void plan_check_sinks(const PlanRequest *request, WarningSink warn, void *data) {
  Arena arena = {0};
  Results results = {0};
  VEC_EACH (statement, request->statements) {
    Job *job = NULL;
    job_new(&arena, *statement, &job, &(WeirError){0});
    if (job_reports(job))
      ARENA_PUSH(&arena, results.queries, (*statement)->name);
    VEC_EACH (stream, job->emits)
      terms_add(&arena, &results.emitted, *stream);
    VEC_EACH (stream, job->reads)
      terms_add(&arena, &results.read, *stream);
  }
  VEC_EACH (name, results.queries)
    if (!catalogue_sink(request->catalogue, *name))
      warn_of(request, &results, *name, warn, data);
  VEC_EACH (stream, results.emitted) {
    bool is_result = !stream_is_inner(*stream) && !terms_have(&results.read, *stream);
    VEC_EACH (name, results.queries)
      is_result &= strcmp(*name, local_name(*stream)) != 0;
    if (is_result && !stream_is_sink(catalogue_stream(request->catalogue, *stream)))
      warn_of(request, &results, local_name(*stream), warn, data);
  }
  arena_free(&arena);
}
