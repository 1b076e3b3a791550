#include "server/media.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

const Offer json_offer = {"application/json", "json", 0};

static const char *skip_spaces(const char *text) {
  return text + strspn(text, " \t");
}

bool media_is(const char *header, const char *type) {
  if (!header)
    return false;
  header = skip_spaces(header);
  size_t length = strcspn(header, ";, \t");
  return length == strlen(type) && strncasecmp(header, type, length) == 0;
}

/* The value of a parameter of the first type in the text, past any opening quote; or NULL. */
static const char *parameter(const char *text, const char *name) {
  size_t length = strlen(name);
  for (text += strcspn(text, ";,"); *text == ';'; text += strcspn(text, ";,")) {
    text = skip_spaces(text + 1);
    if (strncasecmp(text, name, length) == 0 && text[length] == '=')
      return text + length + 1 + (text[length + 1] == '"');
  }
  return NULL;
}

bool media_is_utf8(const char *header) {
  const char *charset = header ? parameter(header, "charset") : NULL;
  return !charset || strncasecmp(charset, "utf-8", 5) == 0 ||
         strncasecmp(charset, "utf8", 4) == 0 || strncasecmp(charset, "us-ascii", 8) == 0;
}

/* 3 for the type itself, 2 for its family, 1 for anything, 0 if the range does not cover it. */
static int specificity(const char *range, const char *type) {
  if (media_is(range, type))
    return 3;
  size_t family = strcspn(type, "/") + 1;
  range = skip_spaces(range);
  if (strncasecmp(range, type, family) == 0 && range[family] == '*')
    return 2;
  return range[0] == '*';
}

/* The weight of the most specific range that covers the type. Being named breaks a tie. */
static double rating(const char *accept, const char *type) {
  int best = 0;
  double weight = 0;
  for (const char *range = accept; *range;) {
    int found = specificity(range, type);
    if (found > best) {
      const char *q = parameter(range, "q");
      weight = q ? strtod(q, NULL) : 1;
      best = found;
    }
    range += strcspn(range, ",");
    range += *range == ',';
  }
  return weight > 0 ? weight + best * 1e-4 : 0;
}

static bool has_word(const char *words, const char *word) {
  for (; *words; words = skip_spaces(words + strcspn(words, " ")))
    if (media_is(words, word))
      return true;
  return false;
}

static const Offer *named_offer(const Offer *offers, const char *format) {
  /* In a URL, the '+' of a media type is easily left to stand for a space. */
  char *name = mem_string(format);
  for (char *space = strchr(name, ' '); space; space = strchr(space, ' '))
    *space = '+';
  while (offers->type && !media_is(name, offers->type) && !has_word(offers->names, name))
    offers++;
  mem_free(name);
  return offers->type ? offers : NULL;
}

const Offer *media_choose(const Offer *offers, const char *format, const char *accept) {
  if (format)
    return named_offer(offers, format);
  if (!accept || !*skip_spaces(accept))
    return offers;
  const Offer *chosen = NULL;
  double best = 0;
  for (; offers->type; offers++) {
    double found = rating(accept, offers->type);
    if (found > best) {
      best = found;
      chosen = offers;
    }
  }
  return chosen;
}

bool media_refuse(const Offer *offers, Problem *problem) {
  Buffer list = {0};
  for (; offers->type; offers++)
    if (offers->names[0])
      buffer_printf(&list, "%s%s (%.*s)", list.length ? ", " : "", offers->type,
                    (int)strcspn(offers->names, " "), offers->names);
  problem_set(problem, HTTP_NOT_ACCEPTABLE, "ask by Accept or format= for one of: %s",
              buffer_string(&list));
  buffer_free(&list);
  return false;
}

bool media_syntax(const char *header, WeirSyntax *syntax) {
  static const Offer syntaxes[] = {
      {"application/trig", "trig application/x-trig", WEIR_TRIG},
      {"text/turtle", "turtle ttl application/x-turtle application/turtle text/n3", WEIR_TURTLE},
      {"application/n-quads", "nquads nq text/x-nquads text/n-quads", WEIR_NQUADS},
      {"application/n-triples", "ntriples nt", WEIR_NTRIPLES},
      {"application/rdf+xml", "rdfxml rdf xml application/xml text/xml", WEIR_RDFXML},
      {"application/xhtml+xml", "rdfa text/html", WEIR_RDFA},
      /* curl calls every body a form unless it is told otherwise. */
      {"text/plain", "application/octet-stream application/gzip application/x-www-form-urlencoded",
       WEIR_SYNTAX_GUESS},
      {0}};
  *syntax = WEIR_SYNTAX_GUESS;
  if (!header || !*skip_spaces(header))
    return true;
  header = skip_spaces(header);
  size_t length = strcspn(header, ";");
  while (length && header[length - 1] == ' ')
    length--;
  char *type = mem_text(header, length);
  const Offer *offer = named_offer(syntaxes, type);
  mem_free(type);
  if (offer)
    *syntax = (WeirSyntax)offer->format;
  return offer;
}

bool media_read_syntax(const char *header, WeirSyntax *syntax, Problem *problem) {
  return media_syntax(header, syntax) ||
         problem_set(problem, HTTP_UNSUPPORTED_MEDIA_TYPE,
                     "cannot read '%s'; send TriG, Turtle, N-Quads, N-Triples, RDF/XML or RDFa",
                     header);
}
