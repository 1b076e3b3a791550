#include "tests/tools/policy/reference.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "engine/embed.h"

#define NAMESPACE "urn:x:"

static const char *const classes[CLASSES] = {"C", "D"};

unsigned random_below(uint64_t *state, unsigned bound) {
  return (unsigned)(hash_mix(*state += UINT64_C(0x9e3779b97f4a7c15)) % bound);
}

/* Once in `rarity` times, some of `count` things; else none. */
static unsigned perhaps(uint64_t *state, unsigned rarity, unsigned count) {
  return random_below(state, rarity) ? 0 : 1 + random_below(state, (1U << count) - 1);
}

static Clause make_clause(uint64_t *state) {
  Clause clause = {0};
  while (!(clause.subjects | clause.predicates | clause.objects | clause.subject_classes |
           clause.object_classes)) {
    clause.subjects = perhaps(state, 6, NODES);
    clause.predicates = perhaps(state, 3, PREDICATES);
    clause.objects = perhaps(state, 8, NODES);
    clause.subject_classes = perhaps(state, 4, CLASSES);
    clause.object_classes = perhaps(state, 8, CLASSES);
  }
  clause.is_negated = random_below(state, 5) == 0;
  return clause;
}

/* Most begin with a wide grant, so that queries still have answers. */
Reference reference_make(const Vocabulary *words, uint64_t *state, bool has_queries) {
  Reference reference = {.words = words, .count = 2 + random_below(state, 2 * ITEMS_MAX - 1)};
  for (size_t i = random_below(state, 3) != 0; i < reference.count; i++) {
    Wish *wish = &reference.wishes[i];
    wish->is_denial = random_below(state, 2);
    wish->priority = random_below(state, 4) ? 0 : (int)random_below(state, 3) - 1;
    wish->graphs = perhaps(state, 4, 2);
    wish->streams = perhaps(state, 4, 2);
    wish->resources = perhaps(state, 8, NODES);
    wish->agents = perhaps(state, 2, AGENTS);
    wish->needs_link = has_queries && random_below(state, 3) == 0;
    wish->clause_count = random_below(state, 8) ? 1 + random_below(state, 5) / 4 : 0;
    for (size_t at = 0; at < wish->clause_count; at++)
      wish->clauses[at] = make_clause(state);
  }
  return reference;
}

static void write_set(Buffer *out, const char *property, const char *const *names, unsigned count,
                      unsigned set) {
  for (unsigned i = 0; i < count; i++)
    if (set >> i & 1)
      buffer_printf(out, "%s :%s ; ", property, names[i]);
}

static void write_clause(Buffer *out, const Vocabulary *words, const Clause *clause) {
  buffer_add_string(out, "ppo:hasCondition [ ");
  if (clause->is_negated)
    buffer_add_string(out, "ppo:hasLogicalOperator ppo:Not ; ppo:hasChildCondition [ ");
  write_set(out, "ppo:resourceAsSubject", words->nodes, NODES, clause->subjects);
  write_set(out, "ppo:hasProperty", words->predicates, PREDICATES, clause->predicates);
  write_set(out, "ppo:resourceAsObject", words->nodes, NODES, clause->objects);
  write_set(out, "ppo:classAsSubject", classes, CLASSES, clause->subject_classes);
  write_set(out, "ppo:classAsObject", classes, CLASSES, clause->object_classes);
  buffer_add_string(out, clause->is_negated ? "] ] ; " : "] ; ");
}

void reference_write(const Reference *reference, Buffer *out) {
  const Vocabulary *words = reference->words;
  buffer_add_string(out, "PREFIX : <" NAMESPACE "> PREFIX ppo: <http://vocab.deri.ie/ppo#> "
                         "PREFIX acl: <http://www.w3.org/ns/auth/acl#>\n");
  for (const Wish *wish = reference->wishes; wish < reference->wishes + reference->count; wish++) {
    buffer_printf(out,
                  "[] a ppo:PrivacyPreference ; ppo:has%sAccess acl:Read ; ppo:hasPriority %d ; ",
                  wish->is_denial ? "No" : "", wish->priority);
    if (wish->graphs & 1)
      buffer_add_string(out, "ppo:appliesToNamedGraph <urn:weir:defaultGraph> ; ");
    if (wish->graphs & 2)
      buffer_printf(out, "ppo:appliesToNamedGraph :%s ; ", words->graph);
    write_set(out, "<urn:weir:appliesToStream>", words->streams, 2, wish->streams);
    write_set(out, "ppo:appliesToResource", words->nodes, NODES, wish->resources);
    for (size_t i = 0; i < wish->clause_count; i++)
      write_clause(out, words, &wish->clauses[i]);
    buffer_add_string(out, "ppo:hasAccessSpace [ ");
    write_set(out, "ppo:hasAccessAgent", words->nodes, NODES, wish->agents);
    if (wish->needs_link)
      buffer_printf(out, "ppo:hasAccessQuery 'ASK { ?agent <" NAMESPACE "%s> ?o }' ",
                    words->predicates[0]);
    else if (!wish->agents)
      buffer_add_string(out, "ppo:hasAccessAgent <http://xmlns.com/foaf/0.1/Agent> ");
    buffer_add_string(out, "] .\n");
  }
}

void reference_install(const Reference *reference, WeirEngine *engine) {
  Buffer text = {0};
  reference_write(reference, &text);
  Policy *policy = NULL;
  WeirError error;
  WeirSource source = {.file = "policy", .text = text.bytes, .length = text.length};
  if (policy_read(&source, WEIR_TURTLE, engine_dict(engine), &policy, &error) != WEIR_OK) {
    (void)fprintf(stderr, "%s\n%s\n", buffer_string(&text), error.message);
    abort();
  }
  engine_set_policy(engine, policy);
  buffer_free(&text);
}

/* The set that holds just the term's number among the names, or else the empty one. */
static unsigned bit_of(Term term, const char *const *names, unsigned count) {
  for (unsigned i = 0; term_kind(term) == WEIR_IRI && i < count; i++)
    if (strncmp(term_entry(term)->text, NAMESPACE, strlen(NAMESPACE)) == 0 &&
        strcmp(term_entry(term)->text + strlen(NAMESPACE), names[i]) == 0)
      return 1U << i;
  return 0;
}

void world_learn(World *world, const Vocabulary *words, const Quad *quad) {
  unsigned node = bit_of(quad->s, words->nodes, NODES);
  if (!node)
    return;
  if (strcmp(term_entry(quad->p)->text, NS_RDF "type") == 0)
    world->classes[__builtin_ctz(node)] |= bit_of(quad->o, classes, CLASSES);
  if (bit_of(quad->p, words->predicates, 1) && quad->g == TERM_DEFAULT_GRAPH)
    world->is_linked[__builtin_ctz(node)] = true;
}

static bool fits(unsigned stated, unsigned actual) {
  return !stated || (stated & actual);
}

static bool clause_holds(const Clause *clause, const Vocabulary *words, const World *world,
                         const Quad *quad) {
  unsigned s = bit_of(quad->s, words->nodes, NODES), o = bit_of(quad->o, words->nodes, NODES);
  return clause->is_negated !=
         (fits(clause->subjects, s) && fits(clause->objects, o) &&
          fits(clause->predicates, bit_of(quad->p, words->predicates, PREDICATES)) &&
          fits(clause->subject_classes, s ? world->classes[__builtin_ctz(s)] : 0) &&
          fits(clause->object_classes, o ? world->classes[__builtin_ctz(o)] : 0));
}

static bool wish_applies(const Wish *wish, const Vocabulary *words, const World *world,
                         unsigned agent, Term stream, const Quad *quad) {
  unsigned graph = (quad->g == TERM_DEFAULT_GRAPH) | bit_of(quad->g, &words->graph, 1) << 1;
  bool is_there =
      (!wish->graphs && !wish->streams) ||
      (stream ? wish->streams & bit_of(stream, words->streams, 2) : wish->graphs & graph);
  bool holds = !wish->clause_count;
  for (size_t i = 0; i < wish->clause_count; i++)
    holds |= clause_holds(&wish->clauses[i], words, world, quad);
  return is_there && holds && fits(wish->agents, 1U << agent) &&
         (!wish->needs_link || world->is_linked[agent]) &&
         fits(wish->resources,
              bit_of(quad->s, words->nodes, NODES) | bit_of(quad->o, words->nodes, NODES));
}

bool reference_shows(const Reference *reference, const World *world, unsigned agent, Term stream,
                     const Quad *quad) {
  int best[2] = {-100, -100}; /* of grants, and of denials */
  for (const Wish *wish = reference->wishes; wish < reference->wishes + reference->count; wish++)
    if (wish_applies(wish, reference->words, world, agent, stream, quad) &&
        wish->priority > best[wish->is_denial])
      best[wish->is_denial] = wish->priority;
  return best[0] > best[1];
}
