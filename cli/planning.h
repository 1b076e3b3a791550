/* What weir plan and weir deploy share: from a command line to a plan. */
#ifndef WEIR_CLI_PLANNING_H
#define WEIR_CLI_PLANNING_H

#include "cli/output.h"
#include "cli/setup.h"
#include "placement/plan.h"

typedef struct {
  Setup setup;
  const char *name, *destination, *folder;
  bool is_json;

  Catalogue *catalogue;
  VEC(Script *) scripts;
  PlanRequest request;
  Plan *plan;
} Planning;

/* Into a Planning, beside `base_options` into its setup. */
extern const Option planning_options[];

/* A taker of text or json, into a bool that is true for the latter. */
const char *option_text_or_json(void *is_json, const char *value);

/* Each complains and returns false if it fails. The first takes a path that may be NULL. */
bool catalogue_open(const char *path, Catalogue **out);
bool planning_make(Planning *planning);

/* Writes each part's text into the folder of --out, if there is one. */
bool planning_save(const Planning *planning);

int planning_print(const Planning *planning);
void planning_free(Planning *planning);

#endif
