/* Where the rule library is: $WEIR_LIBRARY, else queries/ of the source tree or of the
 * installation that this program runs from. */
#ifndef WEIR_CLI_LIBRARY_H
#define WEIR_CLI_LIBRARY_H

#include "base/vec.h"

typedef struct {
  char *name; /* of the file, without ".ru" */
  char *path;
} RuleSet;

/* The sets in the folder and in its subfolders, by name. */
typedef VEC(RuleSet) Library;

Library library_list(void);
void library_free(Library *library);

/* Complains and returns NULL if there is no such set. */
const RuleSet *library_find(const Library *library, const char *name);

#endif
