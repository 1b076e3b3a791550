#include "tests/unit/notation.h"

#include <stdio.h>
#include <string.h>

#include "rdf/vocab.h"

Term notation_read(Dict *dict, const char *text) {
  const char *type = strstr(text, "^^");
  const char *tag = strchr(text, '@');
  if (strcmp(text, "error") == 0)
    return 0;
  if (*text == '<')
    return dict_iri(dict, text + 1, strlen(text) - 2);
  if (strncmp(text, "_:", 2) == 0)
    return dict_blank(dict, text + 2, strlen(text) - 2);
  if (tag)
    return dict_language_literal(dict, text, (size_t)(tag - text), tag + 1, strlen(tag + 1));
  char iri[100];
  (void)snprintf(iri, sizeof iri, NS_XSD "%s", type ? type + 2 : "string");
  return dict_typed_literal(dict, text, type ? (size_t)(type - text) : strlen(text), iri,
                            strlen(iri));
}

const char *notation_write(Term term) {
  static char out[1000];
  WeirTermText text;
  weir_term_text(term, &text);
  if (!term)
    return "error";
  if (text.kind != WEIR_LITERAL)
    (void)snprintf(out, sizeof out, text.kind == WEIR_IRI ? "<%s>" : "_:%s", text.text);
  else if (text.language)
    (void)snprintf(out, sizeof out, "%s@%s", text.text, text.language);
  else if (term_datatype(term) == TYPE_STRING)
    (void)snprintf(out, sizeof out, "%s", text.text);
  else
    (void)snprintf(out, sizeof out, "%s^^%s", text.text,
                   text.datatype + (strstr(text.datatype, NS_XSD) ? strlen(NS_XSD) : 0));
  return out;
}
