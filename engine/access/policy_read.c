/* From PPO to a policy. Throughout, the values of one property are alternatives, and different
 * properties must all hold. */
#include <math.h>
#include <string.h>

#include "base/sort.h"
#include "engine/access/document.h"
#include "rdf/iri.h"
#include "rdf/number.h"
#include "sparql/builtin.h"
#include "sparql/parser.h"
#include "sparql/scope.h"

/* A node that is named twice is read twice, so nesting could multiply a short text. */
enum { CONDITIONS_MAX = 100000 };

typedef VEC(Term) Terms;
typedef VEC(Condition) Conditions;

typedef struct {
  PolicyDocument document;
  Policy *policy;
  Terms classes, asked;
  size_t conditions;
} Reader;

static int compare_ids(const void *a, const void *b, void *context) {
  (void)context;
  return (*(const Term *)a > *(const Term *)b) - (*(const Term *)a < *(const Term *)b);
}

/* Takes the terms. */
static TermSet make_set(Policy *policy, Terms *terms) {
  TermSet set = {NULL, terms->count};
  sort_items(terms->items, terms->count, sizeof(Term), compare_ids, NULL);
  if (terms->count)
    set.items = arena_copy(&policy->arena, terms->items, terms->count * sizeof(Term));
  VEC_EACH (term, *terms)
    VEC_PUSH(policy->terms, *term);
  VEC_FREE(*terms);
  return set;
}

static Term own_iri(Policy *policy, const char *iri) {
  Term term = dict_iri_string(policy->dict, iri);
  VEC_PUSH(policy->terms, term);
  return term;
}

enum { TAKES_IRI = 1 << WEIR_IRI, TAKES_LITERAL = 1 << WEIR_LITERAL };

static void take_values(Reader *reader, Term node, const char *property, unsigned kinds,
                        Terms *out) {
  PolicyDocument *document = &reader->document;
  Facts facts = document_take(document, node, property);
  FACTS_EACH (fact, facts) {
    if (!(kinds >> term_kind(fact->o) & 1))
      document_refuse(document, fact, fact->p, "%s takes %s", document_name(document, fact->p),
                      kinds == TAKES_IRI       ? "an IRI"
                      : kinds == TAKES_LITERAL ? "a literal"
                                               : "an IRI or a literal");
    else if (term_kind(fact->o) == WEIR_IRI &&
             !iri_is_absolute(term_entry(fact->o)->text, term_entry(fact->o)->length))
      document_refuse(document, fact, fact->o, "%s is relative, and the policy has no base",
                      document_name(document, fact->o));
    VEC_PUSH(*out, fact->o);
  }
}

static TermSet take_set(Reader *reader, Term node, const char *property, unsigned kinds) {
  Terms terms = {0};
  take_values(reader, node, property, kinds, &terms);
  return make_set(reader->policy, &terms);
}

/* Takes the parts. */
static Condition combine(Reader *reader, ConditionKind kind, Conditions *parts) {
  Condition whole = {kind, .part_count = parts->count};
  if (parts->count == 1 && kind != CONDITION_NONE)
    whole = parts->items[0];
  else if (parts->count)
    whole.parts =
        arena_copy(&reader->policy->arena, parts->items, parts->count * sizeof(Condition));
  VEC_FREE(*parts);
  return whole;
}

static void add_test(Reader *reader, Term node, const char *property, unsigned kinds,
                     ConditionKind kind, Conditions *out) {
  TermSet terms = take_set(reader, node, property, kinds);
  if (terms.count)
    VEC_PUSH(*out, (Condition){kind, terms, NULL, 0});
  for (size_t i = 0; kind >= CONDITION_SUBJECT_CLASS && i < terms.count; i++)
    VEC_PUSH(reader->classes, terms.items[i]);
}

static bool is_within_limits(Reader *reader, const Fact *link, unsigned depth) {
  if (depth > POLICY_DEPTH_MAX)
    document_refuse(&reader->document, link, link->p,
                    "conditions are nested more than %d deep, or in a circle", POLICY_DEPTH_MAX);
  else if ((reader->conditions += 1 + document_about(&reader->document, link->o).count) >
           CONDITIONS_MAX + reader->document.facts.count * 2)
    document_refuse(&reader->document, link, link->p,
                    "nodes that are named more than once repeat more than %d triples",
                    CONDITIONS_MAX);
  return reader->document.status == WEIR_OK;
}

static ConditionKind take_operator(PolicyDocument *document, Term node, size_t children) {
  Facts facts = document_take(document, node, NS_PPO "hasLogicalOperator");
  const Fact *fact = facts.first;
  if (!fact)
    return CONDITION_ANY;
  if (facts.count > 1 || !children)
    document_refuse(document, fact, fact->p,
                    "a condition has one operator, over those of ppo:hasChildCondition");
  if (term_is_iri(fact->o, NS_PPO "And") || term_is_iri(fact->o, NS_PPO "Not"))
    return term_is_iri(fact->o, NS_PPO "And") ? CONDITION_ALL : CONDITION_NONE;
  if (!term_is_iri(fact->o, NS_PPO "Or"))
    document_refuse(document, fact, fact->o, "the operator is ppo:And, ppo:Or or ppo:Not, not %s",
                    document_name(document, fact->o));
  return CONDITION_ANY;
}

static Condition read_condition(Reader *reader, const Fact *link, unsigned depth) {
  PolicyDocument *document = &reader->document;
  Term node = link->o;
  Conditions parts = {0}, children = {0};
  if (!is_within_limits(reader, link, depth))
    return (Condition){0};
  /* The cheapest come first. */
  add_test(reader, node, NS_PPO "hasProperty", TAKES_IRI, CONDITION_PREDICATE, &parts);
  add_test(reader, node, NS_PPO "resourceAsSubject", TAKES_IRI, CONDITION_SUBJECT, &parts);
  add_test(reader, node, NS_PPO "resourceAsObject", TAKES_IRI, CONDITION_OBJECT, &parts);
  add_test(reader, node, NS_PPO "hasLiteral", TAKES_LITERAL, CONDITION_OBJECT, &parts);
  add_test(reader, node, NS_PPO "classAsSubject", TAKES_IRI, CONDITION_SUBJECT_CLASS, &parts);
  add_test(reader, node, NS_PPO "classAsObject", TAKES_IRI, CONDITION_OBJECT_CLASS, &parts);
  Facts links = document_take(document, node, NS_PPO "hasChildCondition");
  ConditionKind kind = take_operator(document, node, links.count);
  FACTS_EACH (child, links) {
    Condition condition = read_condition(reader, child, depth + 1);
    VEC_PUSH(children, condition);
  }
  if (children.count)
    VEC_PUSH(parts, combine(reader, kind, &children));
  document_close_node(document, node, NS_PPO "Condition");
  if (!parts.count)
    document_refuse(document, link, link->p, "this condition says nothing");
  return combine(reader, CONDITION_ALL, &parts);
}

static Condition read_statement(Reader *reader, const Fact *link, unsigned depth) {
  Conditions parts = {0};
  if (!is_within_limits(reader, link, depth))
    return (Condition){0};
  add_test(reader, link->o, NS_RDF "subject", TAKES_IRI, CONDITION_SUBJECT, &parts);
  add_test(reader, link->o, NS_RDF "predicate", TAKES_IRI, CONDITION_PREDICATE, &parts);
  add_test(reader, link->o, NS_RDF "object", TAKES_IRI | TAKES_LITERAL, CONDITION_OBJECT, &parts);
  document_close_node(&reader->document, link->o, NS_RDF "Statement");
  if (parts.count != 3)
    document_refuse(&reader->document, link, link->p,
                    "a statement needs an rdf:subject, an rdf:predicate and an rdf:object");
  return combine(reader, CONDITION_ALL, &parts);
}

static void add_alternatives(Reader *reader, Term node, const char *property,
                             Condition (*read)(Reader *, const Fact *, unsigned), Conditions *out) {
  Conditions any = {0};
  Facts links = document_take(&reader->document, node, property);
  FACTS_EACH (link, links) {
    Condition condition = read(reader, link, 1);
    VEC_PUSH(any, condition);
  }
  if (any.count)
    VEC_PUSH(*out, combine(reader, CONDITION_ANY, &any));
}

static Condition read_coverage(Reader *reader, Term node) {
  Conditions parts = {0}, ends = {0};
  add_test(reader, node, NS_PPO "appliesToResource", TAKES_IRI, CONDITION_SUBJECT, &ends);
  add_test(reader, node, NS_PPO "appliesToResource", TAKES_IRI, CONDITION_OBJECT, &ends);
  if (ends.count)
    VEC_PUSH(parts, combine(reader, CONDITION_ANY, &ends));
  add_alternatives(reader, node, NS_PPO "appliesToStatement", read_statement, &parts);
  add_alternatives(reader, node, NS_PPO "hasCondition", read_condition, &parts);
  return combine(reader, CONDITION_ALL, &parts);
}

static bool note_predicates(const Op *op, void *data) {
  Reader *reader = data;
  for (size_t i = 0; i < op->pattern_count; i++) {
    reader->policy->asks_any_predicate |= !op->patterns[i].p.term;
    VEC_PUSH(reader->asked, op->patterns[i].p.term);
  }
  /* Any quad can bring a graph into being, or a node for an empty path. */
  reader->policy->asks_any_predicate |= op->kind == OP_PATH || op->kind == OP_GRAPH;
  return false;
}

static bool reaches_outside(const Op *op, void *data) {
  (void)data;
  return op->kind == OP_SERVICE || op->kind == OP_STREAM;
}

/* Returns NULL, or why it is refused. */
static const char *query_refusal(const Statement *query) {
  if (query->kind != STATEMENT_ASK)
    return "is not an ASK";
  if (query->dataset.stream_count || op_any(query->where, reaches_outside, NULL))
    return "may read only the store, with no STREAM or SERVICE";
  if (op_flags(query->where) & BUILTIN_VOLATILE)
    return "may depend only on the store, not on NOW() or on chance";
  bool names_agent = false, has_variables = false;
  for (size_t i = 0; i < query->variable_count; i++) {
    has_variables |= query->variables[i].kind == VAR_NAMED;
    names_agent |= strcmp(query->variables[i].name, "agent") == 0;
  }
  return has_variables && !names_agent
             ? "does not mention ?agent, so it would admit everyone once anyone matched"
             : NULL;
}

/* It is parsed as it is written, and as it will be asked. */
static void check_query(Reader *reader, const Fact *fact, const char *text) {
  Dict *dict = reader->policy->dict;
  Script *written = NULL, *bound = NULL;
  WeirError error;
  WeirSource source = {.file = "query", .text = text, .length = strlen(text)};
  WeirStatus status = script_parse(&source, &(ParseOptions){.grammar = GRAMMAR_QUERY, .dict = dict},
                                   &written, &error);
  const char *refusal = status == WEIR_OK ? query_refusal(written->statements.items[0]) : NULL;
  if (refusal)
    document_refuse(&reader->document, fact, fact->p, "this query %s", refusal);
  else if (status != WEIR_OK ||
           policy_parse_query(text, ANONYMOUS_AGENT, dict, &bound, &error) != WEIR_OK)
    document_refuse(&reader->document, fact, fact->p, "in this query, at %u:%u: %s", error.line,
                    error.column, error.message);
  else
    op_any(bound->statements.items[0]->where, note_predicates, reader);
  script_free(written);
  script_free(bound);
}

static uint32_t add_query(Reader *reader, const Fact *fact) {
  PolicyDocument *document = &reader->document;
  Policy *policy = reader->policy;
  bool is_text = term_datatype(fact->o) == TYPE_STRING && term_has_entry(fact->o) &&
                 strlen(term_entry(fact->o)->text) == term_entry(fact->o)->length;
  const char *text = is_text ? term_entry(fact->o)->text : "";
  for (uint32_t i = 0; i < policy->queries.count; i++)
    if (strcmp(policy->queries.items[i], text) == 0)
      return i;
  if (!is_text)
    document_refuse(document, fact, fact->p, "ppo:hasAccessQuery takes a string");
  else if (policy->queries.count == POLICY_QUERIES_MAX)
    document_refuse(document, fact, fact->p, "a policy has at most %d different queries",
                    POLICY_QUERIES_MAX);
  else
    check_query(reader, fact, text);
  VEC_PUSH(policy->queries, arena_text(&policy->arena, text, strlen(text)));
  return (uint32_t)policy->queries.count - 1;
}

static AccessSpace read_space(Reader *reader, const Fact *link) {
  PolicyDocument *document = &reader->document;
  if (!is_within_limits(reader, link, 0))
    return (AccessSpace){0};
  Facts texts = document_take(document, link->o, NS_PPO "hasAccessQuery");
  uint32_t *queries = ARENA_ARRAY(&reader->policy->arena, uint32_t, texts.count);
  for (size_t i = 0; i < texts.count && document->status == WEIR_OK; i++)
    queries[i] = add_query(reader, &texts.first[i]);
  AccessSpace space = {take_set(reader, link->o, NS_PPO "hasAccessAgent", TAKES_IRI), queries,
                       texts.count};
  document_close_node(document, link->o, NS_PPO "AccessSpace");
  if (!space.agents.count && !space.query_count)
    document_refuse(document, link, link->p,
                    "an access space needs a ppo:hasAccessAgent or a ppo:hasAccessQuery");
  return space;
}

static unsigned take_privileges(PolicyDocument *document, Term node, const char *property) {
  static const struct {
    const char *iri;
    unsigned privileges;
  } known[] = {{NS_ACL "Read", MAY_READ},
               {NS_ACL "Write", MAY_CREATE | MAY_DELETE},
               {NS_ACL "Append", MAY_CREATE},
               {NS_PPO "Create", MAY_CREATE},
               {NS_PPO "Delete", MAY_DELETE}};
  unsigned privileges = 0;
  Facts facts = document_take(document, node, property);
  FACTS_EACH (fact, facts) {
    size_t i = 0;
    while (i < COUNT_OF(known) && !term_is_iri(fact->o, known[i].iri))
      i++;
    if (i == COUNT_OF(known))
      document_refuse(document, fact, fact->o,
                      "weir does not enforce %s; it has acl:Read, acl:Write, acl:Append, "
                      "ppo:Create and ppo:Delete",
                      document_name(document, fact->o));
    else
      privileges |= known[i].privileges;
  }
  return privileges;
}

static double take_priority(PolicyDocument *document, Term node) {
  Facts facts = document_take(document, node, NS_PPO "hasPriority");
  double priority = 0;
  if (facts.first &&
      (facts.count > 1 || !term_to_double(facts.first->o, &priority) || isnan(priority)))
    document_refuse(document, facts.first, facts.first->p, "ppo:hasPriority takes one number");
  return priority;
}

static TermSet take_graphs(Reader *reader, Term node) {
  Terms graphs = {0};
  take_values(reader, node, NS_PPO "appliesToNamedGraph", TAKES_IRI, &graphs);
  take_values(reader, node, NS_PPO "appliesToContext", TAKES_IRI, &graphs);
  VEC_EACH (graph, graphs)
    *graph = term_is_iri(*graph, NS_WEIR "defaultGraph") ? TERM_DEFAULT_GRAPH : *graph;
  return make_set(reader->policy, &graphs);
}

static void read_preference(Reader *reader, const Fact *typing) {
  PolicyDocument *document = &reader->document;
  Term node = typing->s;
  Preference preference = {.priority = take_priority(document, node)};
  preference.graphs = take_graphs(reader, node);
  preference.streams = take_set(reader, node, NS_WEIR "appliesToStream", TAKES_IRI);
  preference.condition = read_coverage(reader, node);
  Facts links = document_take(document, node, NS_PPO "hasAccessSpace");
  AccessSpace *spaces = ARENA_ARRAY(&reader->policy->arena, AccessSpace, links.count);
  for (size_t i = 0; i < links.count; i++)
    spaces[i] = read_space(reader, &links.first[i]);
  preference.spaces = spaces;
  preference.space_count = links.count;
  unsigned granted = take_privileges(document, node, NS_PPO "hasAccess");
  unsigned denied = take_privileges(document, node, NS_PPO "hasNoAccess");
  document_close_node(document, node, NS_PPO "PrivacyPreference");
  if (!granted && !denied)
    document_refuse(document, typing, typing->o,
                    "a preference needs a ppo:hasAccess or a ppo:hasNoAccess");
  if (!links.count)
    document_refuse(document, typing, typing->o,
                    "a preference needs a ppo:hasAccessSpace; that of everyone has the agent "
                    "foaf:Agent");
  for (int is_denial = 0; is_denial < 2; is_denial++) {
    preference.is_denial = is_denial;
    preference.privileges = is_denial ? denied : granted;
    if (preference.privileges)
      VEC_PUSH(reader->policy->preferences, preference);
  }
}

static int strongest_first(const void *first, const void *second, void *context) {
  (void)context;
  const Preference *a = first, *b = second;
  if (a->priority != b->priority)
    return a->priority > b->priority ? -1 : 1;
  return b->is_denial - a->is_denial;
}

static void read_preferences(Reader *reader) {
  PolicyDocument *document = &reader->document;
  Policy *policy = reader->policy;
  VEC_EACH (fact, document->facts)
    if (document->status == WEIR_OK && fact->p == policy->type &&
        term_is_iri(fact->o, NS_PPO "PrivacyPreference"))
      read_preference(reader, fact);
  VEC_EACH (fact, document->facts)
    if (!fact->is_taken && term_is_iri(fact->p, NS_PPO "hasAccessSpace"))
      document_refuse(document, fact, fact->p,
                      "the subject of ppo:hasAccessSpace must have the type ppo:PrivacyPreference");
  document_close(document);
  if (document->facts.count && !policy->preferences.count)
    document_refuse(document, document->facts.items, 0,
                    "there is no ppo:PrivacyPreference here; ppo: is <" NS_PPO ">");
  sort_items(policy->preferences.items, policy->preferences.count, sizeof(Preference),
             strongest_first, NULL);
}

WeirStatus policy_read(const WeirSource *source, WeirSyntax syntax, Dict *dict, Policy **out,
                       WeirError *error) {
  Policy *policy = MEM_NEW(Policy);
  policy->dict = dict;
  policy->type = own_iri(policy, NS_RDF "type");
  policy->anyone = own_iri(policy, "http://xmlns.com/foaf/0.1/Agent");
  policy->anyone_named = own_iri(policy, NS_ACL "AuthenticatedAgent");
  policy->anonymous = own_iri(policy, ANONYMOUS_AGENT);
  policy->own_streams[0] = own_iri(policy, NS_WEIR "provenance");
  policy->own_streams[1] = own_iri(policy, NS_WEIR "late");
  Reader reader = {.policy = policy};
  if (document_read(&reader.document, source, syntax, dict, error) == WEIR_OK)
    read_preferences(&reader);
  policy->classes = make_set(policy, &reader.classes);
  policy->asked = make_set(policy, &reader.asked);
  document_free(&reader.document);
  *out = reader.document.status == WEIR_OK ? policy : NULL;
  if (!*out)
    policy_free(policy);
  return reader.document.status;
}
