#include "engine/access/document.h"

#include <string.h>

#include "base/error.h"
#include "base/sort.h"
#include "base/suggest.h"
#include "rdf/chars.h"
#include "rdf/write.h"

static WeirStatus add_fact(void *data, const Quad *quad) {
  PolicyDocument *document = data;
  VEC_PUSH(document->facts, (Fact){quad->s, quad->p, quad->o, document->line, false});
  return WEIR_OK;
}

static int compare_facts(const void *first, const void *second, void *context) {
  (void)context;
  const Fact *a = first, *b = second;
  if (a->s != b->s)
    return a->s < b->s ? -1 : 1;
  if (a->p != b->p)
    return a->p < b->p ? -1 : 1;
  return (a->o > b->o) - (a->o < b->o);
}

WeirStatus document_read(PolicyDocument *document, const WeirSource *source, WeirSyntax syntax,
                         Dict *dict, WeirError *error) {
  *document = (PolicyDocument){.source = source, .dict = dict, .error = error};
  if (source->length > POLICY_BYTES_MAX)
    return document->status =
               error_set(error, WEIR_LIMIT, "a policy is at most %d bytes long", POLICY_BYTES_MAX);
  LoadOptions options = {.syntax = syntax,
                         .name = source->file,
                         .base = source->base,
                         .dict = dict,
                         .sink = add_fact,
                         .data = document,
                         .line = &document->line};
  document->status = load_text(source->length ? source->text : "", source->length, &options, error);
  sort_items(document->facts.items, document->facts.count, sizeof(Fact), compare_facts, NULL);
  size_t kept = 0;
  VEC_EACH (fact, document->facts)
    if (!kept || compare_facts(&document->facts.items[kept - 1], fact, NULL) != 0)
      document->facts.items[kept++] = *fact;
  document->facts.count = kept;
  return document->status;
}

void document_free(PolicyDocument *document) {
  VEC_FREE(document->facts);
  buffer_free(&document->name);
}

/* With a predicate of 0, any. */
static Facts find(const PolicyDocument *document, Term subject, Term predicate) {
  Fact *items = document->facts.items;
  size_t first = 0, count = 0;
  for (size_t end = document->facts.count; first < end;) {
    size_t middle = first + (end - first) / 2;
    if (compare_facts(&items[middle], &(Fact){.s = subject, .p = predicate}, NULL) < 0)
      first = middle + 1;
    else
      end = middle;
  }
  while (first + count < document->facts.count && items[first + count].s == subject &&
         (!predicate || items[first + count].p == predicate))
    count++;
  return (Facts){count ? items + first : NULL, count};
}

Facts document_about(const PolicyDocument *document, Term subject) {
  return find(document, subject, 0);
}

Facts document_take(PolicyDocument *document, Term subject, const char *property) {
  Facts facts = find(document, subject, dict_iri_string(document->dict, property));
  FACTS_EACH (fact, facts) {
    fact->is_taken = true;
  }
  return facts;
}

static bool iri_starts(Term term, const char *start) {
  return term_kind(term) == WEIR_IRI && strncmp(term_entry(term)->text, start, strlen(start)) == 0;
}

static const char *local_name(Term iri) {
  const char *text = term_entry(iri)->text, *name = text + term_entry(iri)->length;
  while (name > text && !strchr("#/:", name[-1]))
    name--;
  return name;
}

const char *document_name(PolicyDocument *document, Term term) {
  static const char *const prefixes[][2] = {
      {NS_PPO, "ppo:"}, {NS_ACL, "acl:"}, {NS_WEIR, "weir:"}, {NS_RDF, "rdf:"}};
  Buffer *name = &document->name;
  name->length = 0;
  for (size_t i = 0; i < COUNT_OF(prefixes); i++)
    if (iri_starts(term, prefixes[i][0]))
      buffer_printf(name, "%s%s", prefixes[i][1], term_entry(term)->text + strlen(prefixes[i][0]));
  if (term_kind(term) == WEIR_BLANK)
    buffer_add_string(name, "a blank node");
  else if (!name->length)
    write_term_short(name, term);
  return buffer_string(name);
}

static bool is_in_name(char c) {
  return char_is_letter((unsigned char)c) || char_is_digit((unsigned char)c);
}

/* The parser tells only where a statement starts. From there, the term is found by its name. */
static size_t offset_of(const WeirSource *source, unsigned line, Term term) {
  const char *text = source->text;
  size_t start = 0;
  for (; line > 1 && start < source->length; start++)
    line -= text[start] == '\n';
  const char *name = local_name(term);
  size_t length = strlen(name);
  for (size_t at = start + 1; length && at + length <= source->length; at++)
    if (strchr("#/:<", text[at - 1]) && memcmp(text + at, name, length) == 0 &&
        (at + length == source->length || !is_in_name(text[at + length])))
      return at;
  return start;
}

void document_refuse(PolicyDocument *document, const Fact *fact, Term culprit, const char *format,
                     ...) {
  if (document->status != WEIR_OK)
    return;
  const WeirSource *source = document->source;
  va_list arguments;
  va_start(arguments, format);
  document->status = error_vset(document->error, WEIR_BAD_INPUT, format, arguments);
  va_end(arguments);
  error_locate(document->error, source->file, source->text, source->length,
               offset_of(source, fact->line, term_kind(culprit) == WEIR_IRI ? culprit : fact->p));
}

static bool is_of_access_control(Term term) {
  static const char *const vocabularies[] = {
      "http://vocab.deri.ie/pp",         "https://vocab.deri.ie/pp",     NS_ACL,
      "https://www.w3.org/ns/auth/acl#", "http://www.w3.org/ns/odrl/2/", NS_WEIR};
  for (size_t i = 0; i < COUNT_OF(vocabularies); i++)
    if (iri_starts(term, vocabularies[i]))
      return true;
  return false;
}

static bool is_remark(Term property) {
  return term_is_iri(property, NS_RDFS "label") || term_is_iri(property, NS_RDFS "comment") ||
         term_is_iri(property, NS_RDFS "seeAlso") || iri_starts(property, "http://purl.org/dc/");
}

static void refuse_term(PolicyDocument *document, const Fact *fact, Term term) {
  static const char *const enforced[] = {
      "ppo:PrivacyPreference", "ppo:appliesToContext",   "ppo:appliesToNamedGraph",
      "ppo:appliesToResource", "ppo:appliesToStatement", "weir:appliesToStream",
      "ppo:classAsObject",     "ppo:classAsSubject",     "ppo:hasAccess",
      "ppo:hasAccessAgent",    "ppo:hasAccessQuery",     "ppo:hasAccessSpace",
      "ppo:hasChildCondition", "ppo:hasCondition",       "ppo:hasLiteral",
      "ppo:hasNoAccess",       "ppo:hasLogicalOperator", "ppo:hasPriority",
      "ppo:hasProperty",       "ppo:resourceAsObject",   "ppo:resourceAsSubject"};
  const char *name = document_name(document, term), *own = local_name(term);
  Suggestion suggestion = suggestion_start(own, strlen(own));
  const char *meant = NULL;
  for (size_t i = 0; i < COUNT_OF(enforced); i++) {
    const char *candidate = strchr(enforced[i], ':') + 1;
    suggestion_consider(&suggestion, candidate);
    meant = suggestion.best == candidate ? enforced[i] : meant;
  }
  if (meant && strcmp(meant, name) == 0)
    document_refuse(document, fact, term, "%s means nothing here, and would not be enforced", name);
  else if (meant)
    document_refuse(document, fact, term, "weir does not enforce %s; did you mean %s?", name,
                    meant);
  else
    document_refuse(document, fact, term, "weir does not enforce %s", name);
}

void document_close_node(PolicyDocument *document, Term node, const char *type) {
  Facts facts = document_about(document, node);
  FACTS_EACH (fact, facts) {
    if (fact->is_taken || is_remark(fact->p))
      continue;
    if (!term_is_iri(fact->p, NS_RDF "type"))
      refuse_term(document, fact, fact->p);
    else if (term_is_iri(fact->o, type))
      fact->is_taken = true;
  }
}

void document_close(PolicyDocument *document) {
  VEC_EACH (fact, document->facts) {
    if (!fact->is_taken && is_of_access_control(fact->p))
      refuse_term(document, fact, fact->p);
    if (!fact->is_taken && term_is_iri(fact->p, NS_RDF "type") && is_of_access_control(fact->o))
      refuse_term(document, fact, fact->o);
  }
}
