#include "cli/library.h"

#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/suggest.h"
#include "cli/messages.h"

#define EXTENSION ".ru"

static void add_matches(Library *library, const char *folder, const char *pattern) {
  Buffer whole = {0};
  for (; *folder; folder++) {
    if (strchr("*?[\\", *folder))
      buffer_add_char(&whole, '\\');
    buffer_add_char(&whole, *folder);
  }
  buffer_add_string(&whole, pattern);
  glob_t found = {0};
  if (glob(buffer_string(&whole), 0, NULL, &found) == 0) {
    for (size_t i = 0; i < found.gl_pathc; i++) {
      const char *file = strrchr(found.gl_pathv[i], '/') + 1;
      RuleSet set = {mem_text(file, strlen(file) - strlen(EXTENSION)),
                     mem_string(found.gl_pathv[i])};
      VEC_PUSH(*library, set);
    }
  }
  globfree(&found);
  buffer_free(&whole);
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const RuleSet *)a)->name, ((const RuleSet *)b)->name);
}

static Library list_folder(const char *folder) {
  Library library = {0};
  add_matches(&library, folder, "/*" EXTENSION);
  add_matches(&library, folder, "/*/*" EXTENSION);
  if (library.count)
    qsort(library.items, library.count, sizeof(RuleSet), compare_names);
  return library;
}

Library library_list(void) {
  const char *chosen = getenv("WEIR_LIBRARY");
  if (chosen && *chosen)
    return list_folder(chosen);
  /* The program lies in PREFIX/bin, or in a build folder of the source tree. */
  static const char *const beside_program[] = {"share/weir/queries", "queries"};
  Library library = {0};
  char *program = realpath("/proc/self/exe", NULL);
  const char *prefix = program ? dirname(dirname(program)) : NULL;
  for (size_t i = 0; prefix && i < COUNT_OF(beside_program) && !library.count; i++) {
    Buffer folder = {0};
    buffer_printf(&folder, "%s/%s", prefix, beside_program[i]);
    library = list_folder(buffer_string(&folder));
    buffer_free(&folder);
  }
  free(program);
  return library.count ? library : list_folder(WEIR_LIBRARY_FOLDER);
}

void library_free(Library *library) {
  VEC_EACH (set, *library) {
    mem_free(set->name);
    mem_free(set->path);
  }
  VEC_FREE(*library);
}

const RuleSet *library_find(const Library *library, const char *name) {
  Suggestion suggestion = suggestion_start(name, strlen(name));
  VEC_EACH (set, *library) {
    if (strcmp(set->name, name) == 0)
      return set;
    suggestion_consider(&suggestion, set->name);
  }
  if (suggestion.best)
    complain("there is no file or rule set '%s'; did you mean '%s'?", name, suggestion.best);
  else
    complain("there is no file or rule set '%s'", name);
  return NULL;
}
