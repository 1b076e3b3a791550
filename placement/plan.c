/* A query is planned whole and split by region, with and without partial aggregates, and the
 * cheapest of those plans is taken. */
#include "placement/plan.h"

#include "base/error.h"
#include "placement/layout.h"

void plan_free(Plan *plan) {
  if (!plan)
    return;
  arena_free(&plan->arena);
  mem_free(plan);
}

const char *plan_part_extension(const PlanPart *part) {
  return (const char *[]){
      [SITE_WEIR] = ".rq", [SITE_SQL] = ".sql", [SITE_C] = ".c"}[part->site->kind];
}

/* WEIR_STOPPED if it would be the same as a plainer variant. */
static WeirStatus plan_variant(const PlanRequest *request, bool splits_regions,
                               bool splits_aggregates, Plan *plan, Buffer *details,
                               WeirError *error) {
  Layout layout = {&plan->arena, request,
                   .query = {&plan->arena, request->catalogue, .data = &request->data}};
  WeirStatus status = query_analyse(&layout.query, &request->statements, splits_aggregates, error);
  if (status == WEIR_OK)
    status = layout_make(&layout, splits_regions, error);
  if (status != WEIR_OK || (splits_regions && !layout.has_split))
    return status == WEIR_OK ? WEIR_STOPPED : status;
  status = layout_search(&layout, true, details, error);
  if (status != WEIR_OK && request->catalogue->parts.count) {
    details->length = 0;
    status = layout_search(&layout, false, details, error);
  }
  if (status == WEIR_OK)
    layout_assemble(&layout, plan);
  return status;
}

static size_t new_parts(const Plan *plan) {
  size_t count = 0;
  VEC_EACH (part, plan->parts)
    count += !(*part)->is_shared;
  return count;
}

static bool is_better(const Plan *plan, const Plan *best) {
  if (!best || plan->cost < best->cost * (1 - 1e-9) || best->cost < plan->cost * (1 - 1e-9))
    return !best || plan->cost < best->cost;
  if (plan->traffic < best->traffic * (1 - 1e-9) || best->traffic < plan->traffic * (1 - 1e-9))
    return plan->traffic < best->traffic;
  return new_parts(plan) < new_parts(best);
}

/* Two parts that feed one stream on one node would move its clock for each other. */
static WeirStatus check_streams(const PlanRequest *request, const Plan *plan, WeirError *error) {
  VEC_EACH (each, plan->parts) {
    const PlanPart *part = *each;
    VEC_EACH (other, request->catalogue->parts)
      if (part->clock && (*other)->clock && (*other)->site == part->site &&
          strcmp((*other)->clock, part->clock) == 0 && strcmp((*other)->id, part->id) != 0 &&
          ledger_uses(request->catalogue, (*other)->id, request->name))
        return error_set(error, WEIR_BAD_INPUT,
                         "another deployment feeds <%.200s> on '%s'; replace that with --name, or "
                         "rename the stream",
                         part->public_stream, part->site->name);
  }
  return WEIR_OK;
}

Plan *plan_new(const PlanRequest *request, Buffer *details, WeirError *error) {
  Plan *best = NULL;
  for (unsigned variant = 0; variant < 4; variant++) {
    Plan *plan = MEM_NEW(Plan);
    Buffer later_details = {0};
    WeirError later_error;
    WeirStatus status =
        plan_variant(request, variant & 1, variant & 2, plan, variant ? &later_details : details,
                     variant ? &later_error : error);
    buffer_free(&later_details);
    bool is_best = status == WEIR_OK && is_better(plan, best);
    plan_free(is_best ? best : plan);
    best = is_best ? plan : best;
  }
  if (!best)
    return NULL;
  details->length = 0;
  if (check_streams(request, best, error) == WEIR_OK)
    return best;
  plan_free(best);
  return NULL;
}
