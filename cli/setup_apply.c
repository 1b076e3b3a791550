#include "cli/setup.h"

#include "cli/messages.h"
#include "cli/show.h"

static bool load_data(const char *argument, WeirEngine *engine) {
  NamedFile file = named_file_split(argument);
  const char *refusal = file.iri ? iri_argument_refusal(file.iri) : NULL;
  if (refusal) {
    complain("--data '%s': %s", argument, refusal);
    mem_free(file.iri);
    return false;
  }
  WeirError error;
  WeirStatus status = weir_engine_load(engine, file.path, file.iri, &error);
  if (status != WEIR_OK)
    print_error(&error);
  mem_free(file.iri);
  return status == WEIR_OK;
}

bool setup_load_data(const Setup *setup, WeirEngine *engine) {
  VEC_EACH (argument, setup->data)
    if (!load_data(*argument, engine))
      return false;
  return true;
}

WeirProgram *setup_apply(const Setup *setup, WeirEngine *engine) {
  Sources sources = {0};
  Shows shows = {0};
  bool is_ready = setup_read_statements(setup, &sources) && shows_add(&shows, setup, &sources) &&
                  setup_load_data(setup, engine);
  WeirProgram *program = NULL;
  WeirError error;
  if (is_ready &&
      weir_engine_register(engine, sources.items, sources.count, NULL, &program, &error) != WEIR_OK)
    print_error(&error);
  sources_free(&sources);
  shows_free(&shows);
  return program;
}
