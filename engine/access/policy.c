#include "engine/access/policy.h"

#include <string.h>

#include "base/buffer.h"
#include "rdf/iri.h"
#include "sparql/parser.h"

void policy_retain(Policy *policy) {
  if (!policy->is_retained)
    terms_retain(policy->terms.items, policy->terms.count);
  policy->is_retained = true;
}

Policy *policy_share(Policy *policy) {
  if (policy)
    policy->sharers++;
  return policy;
}

void policy_free(Policy *policy) {
  if (!policy || policy->sharers--)
    return;
  if (policy->is_retained)
    terms_release(policy->dict, policy->terms.items, policy->terms.count);
  VEC_FREE(policy->terms);
  VEC_FREE(policy->preferences);
  VEC_FREE(policy->queries);
  arena_free(&policy->arena);
  mem_free(policy);
}

/* As a parameter the IRI is one term, whatever it holds. The declaration goes last, so that errors
 * keep their lines. */
WeirStatus policy_parse_query(const char *text, const char *agent, Dict *dict, Script **out,
                              WeirError *error) {
  Buffer query = {0}, value = {0};
  buffer_printf(&query, "%s\n# @param agent iri\n", text);
  buffer_printf(&value, "<%s>", agent);
  WeirSource source = {.file = "query",
                       .text = query.bytes,
                       .length = query.length,
                       .parameters = &(WeirParameter){"agent", buffer_string(&value)},
                       .parameter_count = 1};
  WeirStatus status =
      script_parse(&source, &(ParseOptions){.grammar = GRAMMAR_QUERY, .dict = dict}, out, error);
  buffer_free(&query);
  buffer_free(&value);
  return status;
}

const char *agent_expand(const char *text) {
  return strcmp(text, "weir:anonymous") == 0 ? ANONYMOUS_AGENT : text;
}

const char *agent_refusal(const char *iri) {
  size_t length = strlen(iri);
  if (length > AGENT_IRI_MAX)
    return "an agent's IRI is at most 255 bytes long";
  if (!iri_is_absolute(iri, length) || !iri_has_valid_characters(iri, length))
    return "an agent is a whole IRI, such as https://example.org/people/ann";
  return NULL;
}
