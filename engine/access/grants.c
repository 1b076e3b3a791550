/* Most triples are decided by their place and predicate alone, and those verdicts are cached. Only
 * the rest are put to the conditions. */
#include "engine/access/grants.h"

#include <string.h>

#include "base/error.h"
#include "base/table.h"
#include "rdf/operator_streams.h"
#include "rdf/write.h"
#include "store/cursor.h"

enum { VERDICT_BITS = 7, TYPES_SEARCHED = 8 };

/* The policy retains the terms that it names, and all others get the same verdict. So an entry
 * stays right whichever term comes to have its address. */
typedef struct {
  Term place, predicate;
  unsigned question; /* the privilege, and whether the place is a stream */
  Extent extent;
  size_t first; /* of EXTENT_SOME: the first preference that may decide */
} Verdict;

struct Grants {
  Policy *policy;
  const Store *store;
  VEC(const Preference *) preferences;
  Buffer own_streams; /* how those between the agent's operators start */
  Verdict verdicts[1 << VERDICT_BITS][2];
  VEC(Triple) shown;
  Event part;

  /* The triples that are judged together. What they say of classes is found on first use. */
  const Triple *triples;
  const Quad *quads;
  size_t count;
  bool has_own_types;
  VEC(Triple) own_types;
  Table own_type_index;     /* of subject and class, if they are many */
  Term probed, probed_type; /* the last term that was looked up, and its one class or 0 */
};

/* A query that fails admits nobody to a grant, and everybody to a denial. */
typedef enum { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES, ANSWER_FAILED } Answer;

/* Work is counted and not timed, so that a log replays to the same grants on any machine. The
 * evaluator polls once in 128 steps. */
enum { ASK_POLLS_MAX = 5000000 / 128, ASK_BYTES_MAX = 256 << 20 };

static bool has_asked_enough(void *polls) {
  return ++*(size_t *)polls > ASK_POLLS_MAX;
}

static Answer ask(const Policy *policy, uint32_t query, const char *agent, const Store *store) {
  Script *script = NULL;
  WeirError error;
  bool holds = false;
  WeirStatus status =
      policy_parse_query(policy->queries.items[query], agent, policy->dict, &script, &error);
  size_t polls = 0;
  EvalOptions options = {.store = store,
                         .dict = policy->dict,
                         .should_stop = has_asked_enough,
                         .memory_limit = ASK_BYTES_MAX,
                         .data = &polls};
  if (status == WEIR_OK)
    status = eval_ask(script->statements.items[0], &options, &holds, &error);
  script_free(script);
  return status != WEIR_OK ? ANSWER_FAILED : holds ? ANSWER_YES : ANSWER_NO;
}

static bool is_among(const Policy *policy, const TermSet *agents, Term agent) {
  return !agents->count || termset_has(agents, agent) || termset_has(agents, policy->anyone) ||
         (agent != policy->anonymous && termset_has(agents, policy->anyone_named));
}

static bool is_for(const Grants *grants, const Preference *preference, Term agent,
                   Answer *answers) {
  for (size_t i = 0; i < preference->space_count; i++) {
    const AccessSpace *space = &preference->spaces[i];
    if (!is_among(grants->policy, &space->agents, agent))
      continue;
    bool holds = !space->query_count;
    for (size_t at = 0; !holds && at < space->query_count; at++) {
      Answer *answer = &answers[space->queries[at]];
      if (*answer == ANSWER_UNKNOWN)
        *answer = ask(grants->policy, space->queries[at], term_entry(agent)->text, grants->store);
      holds = *answer == ANSWER_YES || (*answer == ANSWER_FAILED && preference->is_denial);
    }
    if (holds)
      return true;
  }
  return false;
}

Grants *grants_new(Policy *policy, const char *agent, const Store *store) {
  Grants *grants = MEM_NEW(Grants);
  grants->policy = policy_share(policy);
  grants->store = store;
  table_init(&grants->own_type_index, 2, 0);
  operator_streams_of(&grants->own_streams, agent);
  Term name = dict_iri_string(policy->dict, agent);
  Answer *answers = mem_zalloc(policy->queries.count + 1, sizeof *answers);
  VEC_EACH (preference, policy->preferences)
    if (is_for(grants, preference, name, answers))
      VEC_PUSH(grants->preferences, preference);
  mem_free(answers);
  return grants;
}

void grants_free(Grants *grants) {
  if (!grants)
    return;
  policy_free(grants->policy);
  VEC_FREE(grants->preferences);
  buffer_free(&grants->own_streams);
  VEC_FREE(grants->shown);
  VEC_FREE(grants->own_types);
  table_free(&grants->own_type_index);
  mem_free(grants);
}

bool grants_equal(const Grants *a, const Grants *b) {
  if (!a || !b)
    return a == b;
  size_t count = a->preferences.count;
  return a->policy == b->policy && count == b->preferences.count &&
         (!count || memcmp((const void *)a->preferences.items, (const void *)b->preferences.items,
                           count * sizeof(Preference *)) == 0);
}

static bool names_class(const Condition *condition, Term class) {
  for (size_t i = 0; i < condition->part_count; i++)
    if (names_class(&condition->parts[i], class))
      return true;
  return condition->kind >= CONDITION_SUBJECT_CLASS && termset_has(&condition->terms, class);
}

bool grants_depend_on(const Grants *grants, Term class) {
  VEC_EACH (preference, grants->preferences)
    if (names_class(&(*preference)->condition, class))
      return true;
  return false;
}

static bool covers(const Policy *policy, const Preference *preference, Privilege privilege,
                   Place place) {
  if (!(preference->privileges & privilege))
    return false;
  if (preference->graphs.count || preference->streams.count)
    return place.stream ? termset_has(&preference->streams, place.stream)
                        : termset_has(&preference->graphs, place.graph);
  return preference->is_denial ||
         (place.stream != policy->own_streams[0] && place.stream != policy->own_streams[1]);
}

/* Of the triples with this predicate, or with any. */
static Extent condition_extent(const Condition *condition, Term predicate) {
  if (condition->kind == CONDITION_PREDICATE && predicate)
    return termset_has(&condition->terms, predicate) ? EXTENT_ALL : EXTENT_NONE;
  if (condition->kind > CONDITION_NONE)
    return EXTENT_SOME;
  Extent least = EXTENT_ALL, greatest = EXTENT_NONE;
  for (size_t i = 0; i < condition->part_count; i++) {
    Extent extent = condition_extent(&condition->parts[i], predicate);
    least = extent < least ? extent : least;
    greatest = extent > greatest ? extent : greatest;
  }
  if (condition->kind == CONDITION_NONE)
    return (Extent)(EXTENT_ALL - greatest);
  return condition->kind == CONDITION_ALL ? least : greatest;
}

static void find_extent(const Grants *grants, Privilege privilege, Place place, Verdict *verdict) {
  bool may_grant = false, may_deny = false;
  Extent extent = EXTENT_NONE;
  for (size_t i = 0; extent != EXTENT_ALL && i < grants->preferences.count; i++) {
    const Preference *preference = grants->preferences.items[i];
    if (!covers(grants->policy, preference, privilege, place))
      continue;
    if (!may_grant && !may_deny)
      verdict->first = i;
    extent = condition_extent(&preference->condition, verdict->predicate);
    *(preference->is_denial ? &may_deny : &may_grant) |= extent != EXTENT_NONE;
  }
  verdict->extent = !may_grant                         ? EXTENT_NONE
                    : may_deny || extent != EXTENT_ALL ? EXTENT_SOME
                                                       : EXTENT_ALL;
}

/* A key has two slots, as each event asks the same few questions, and two may share a hash. */
ALWAYS_INLINE const Verdict *verdict_on(Grants *grants, Privilege privilege, Place place,
                                        Term predicate) {
  Term where = place.graph | place.stream;
  unsigned question = 2 * privilege + (place.stream != 0);
  uint64_t mixed = (where * 31 + predicate + question) * UINT64_C(0x9e3779b97f4a7c15);
  Verdict *pair = grants->verdicts[mixed >> (64 - VERDICT_BITS)];
  for (const Verdict *known = pair; known < pair + 2; known++)
    if (LIKELY(known->predicate == predicate && known->place == where &&
               known->question == question))
      return known;
  pair[1] = pair[0];
  pair[0] = (Verdict){.place = where, .predicate = predicate, .question = question};
  find_extent(grants, privilege, place, pair);
  return pair;
}

ALWAYS_INLINE bool has_start(Term iri, const char *start, size_t length) {
  return term_has_entry(iri) && term_entry(iri)->length >= length &&
         memcmp(term_entry(iri)->text, start, length) == 0;
}

bool grants_own_stream(const Grants *grants, Term stream) {
  return has_start(stream, grants->own_streams.bytes, grants->own_streams.length);
}

/* What passes between operators was read with their text's rights, and is for that text alone. */
Extent grants_extent(Grants *grants, Privilege privilege, Place place, Term predicate) {
  if (UNLIKELY(place.stream && has_start(place.stream, OPERATOR_STREAMS, strlen(OPERATOR_STREAMS))))
    return privilege == MAY_READ && grants_own_stream(grants, place.stream) ? EXTENT_ALL
                                                                            : EXTENT_NONE;
  return verdict_on(grants, privilege, place, predicate)->extent;
}

static void judge_together(Grants *grants, const Triple *triples, const Quad *quads, size_t count) {
  grants->triples = triples;
  grants->quads = quads;
  grants->count = count;
  grants->has_own_types = false;
  grants->probed = 0;
}

static void find_own_types(Grants *grants) {
  grants->has_own_types = true;
  grants->own_types.count = 0;
  for (size_t i = 0; i < grants->count; i++) {
    const Quad *quad = grants->quads ? &grants->quads[i] : NULL;
    Triple triple = quad ? (Triple){quad->s, quad->p, quad->o} : grants->triples[i];
    if (triple.p == grants->policy->type)
      VEC_PUSH(grants->own_types, triple);
  }
  if (grants->own_types.count <= TYPES_SEARCHED)
    return;
  table_clear(&grants->own_type_index);
  VEC_EACH (triple, grants->own_types)
    table_insert(&grants->own_type_index, (const Term[]){triple->s, triple->o}, &(bool){false});
}

static bool has_own_type(Grants *grants, Term term, const TermSet *classes) {
  if (!grants->has_own_types)
    find_own_types(grants);
  if (grants->own_types.count > TYPES_SEARCHED) {
    for (size_t i = 0; i < classes->count; i++)
      if (table_find(&grants->own_type_index, (const Term[]){term, classes->items[i]}))
        return true;
    return false;
  }
  VEC_EACH (triple, grants->own_types)
    if (triple->s == term && termset_has(classes, triple->o))
      return true;
  return false;
}

typedef struct {
  const TermSet *classes;
  Term last;
  size_t count;
} TypeSearch;

static bool passes_type(void *data, const Quad *quad) {
  TypeSearch *search = data;
  search->last = quad->o;
  search->count++;
  return !termset_has(search->classes, quad->o);
}

static bool has_stored_type(Grants *grants, Term term, const TermSet *classes) {
  if (term == grants->probed)
    return termset_has(classes, grants->probed_type);
  TypeSearch search = {classes, 0, 0};
  Term type = grants->policy->type;
  if (!store_scan(grants->store, &(Quad){term, type, 0, TERM_DEFAULT_GRAPH}, passes_type,
                  &search) ||
      !store_scan(grants->store, &(Quad){term, type, 0, 0}, passes_type, &search))
    return true;
  if (search.count <= 1) {
    grants->probed = term;
    grants->probed_type = search.last;
  }
  return false;
}

static bool is_stored_subject(const Store *store, Term term) {
  StoreCursor in_default, in_named;
  store_open(store, &(Quad){.s = term, .g = TERM_DEFAULT_GRAPH}, &in_default);
  store_open(store, &(Quad){.s = term}, &in_named);
  return store_next(&in_default, &(Quad){0}) || store_next(&in_named, &(Quad){0});
}

/* A writer must not gain a stored resource by giving it a class. So where a class is in its favour,
 * what it inserts counts only for a resource that is new. */
static bool is_instance(Grants *grants, Term term, const TermSet *classes, bool is_in_favour) {
  if (term_kind(term) == WEIR_LITERAL)
    return false;
  return (grants->count && has_own_type(grants, term, classes) &&
          !(grants->quads && is_in_favour && is_stored_subject(grants->store, term))) ||
         has_stored_type(grants, term, classes);
}

static bool holds(Grants *grants, const Condition *condition, const Triple *triple,
                  bool is_in_favour) {
  switch (condition->kind) {
  case CONDITION_SUBJECT:
    return termset_has(&condition->terms, triple->s);
  case CONDITION_PREDICATE:
    return termset_has(&condition->terms, triple->p);
  case CONDITION_OBJECT:
    return termset_has(&condition->terms, triple->o);
  case CONDITION_SUBJECT_CLASS:
    return is_instance(grants, triple->s, &condition->terms, is_in_favour);
  case CONDITION_OBJECT_CLASS:
    return is_instance(grants, triple->o, &condition->terms, is_in_favour);
  default:
    break;
  }
  bool is_all = condition->kind == CONDITION_ALL, is_none = condition->kind == CONDITION_NONE;
  for (size_t i = 0; i < condition->part_count; i++)
    if (holds(grants, &condition->parts[i], triple, is_in_favour != is_none) != is_all)
      return !is_all && !is_none;
  return is_all || is_none;
}

static bool decide(Grants *grants, Privilege privilege, Place place, const Triple *triple,
                   size_t first) {
  for (size_t i = first; i < grants->preferences.count; i++) {
    const Preference *preference = grants->preferences.items[i];
    if ((i == first || covers(grants->policy, preference, privilege, place)) &&
        holds(grants, &preference->condition, triple, !preference->is_denial))
      return !preference->is_denial;
  }
  return false;
}

ALWAYS_INLINE bool allows(Grants *grants, Privilege privilege, Place place, const Triple *triple) {
  const Verdict *verdict = verdict_on(grants, privilege, place, triple->p);
  return verdict->extent == EXTENT_ALL ||
         (verdict->extent == EXTENT_SOME &&
          decide(grants, privilege, place, triple, verdict->first));
}

static bool allows_quad(Grants *grants, Privilege privilege, const Quad *quad) {
  return allows(grants, privilege, (Place){.graph = quad->g}, &(Triple){quad->s, quad->p, quad->o});
}

bool grants_show_quad(Grants *grants, const Quad *quad) {
  judge_together(grants, NULL, NULL, 0);
  return allows_quad(grants, MAY_READ, quad);
}

static bool shows(void *grants, const Quad *quad) {
  return grants_show_quad(grants, quad);
}

Store *grants_restrict(Grants *grants) {
  return store_restrict(grants->store, shows, grants);
}

static size_t copy_shown(Grants *grants, Place place, const Triple *from, size_t count,
                         Triple *to) {
  size_t shown = 0;
  for (size_t i = 0; i < count; i++)
    if (allows(grants, MAY_READ, place, &from[i]))
      to[shown++] = from[i];
  return shown;
}

const Event *grants_see(Grants *grants, const Event *event) {
  Place place = {.stream = event->stream};
  Extent extent = grants_extent(grants, MAY_READ, place, 0);
  if (extent != EXTENT_SOME)
    return extent == EXTENT_ALL ? event : NULL;
  judge_together(grants, event->triples, NULL, event->count);
  VEC_RESERVE(grants->shown, event->count + event->meta_count + 1);
  Triple *shown = grants->shown.items;
  size_t count = copy_shown(grants, place, event->triples, event->count, shown);
  if (!count)
    return NULL;
  size_t meta_count = copy_shown(grants, place, event->meta, event->meta_count, shown + count);
  if (count == event->count && meta_count == event->meta_count)
    return event;
  grants->part =
      (Event){event->name, event->stream, event->time, shown, count, shown + count, meta_count};
  return &grants->part;
}

const Event *grants_see_event(void *grants, const Event *event) {
  return grants_see(grants, event);
}

static WeirStatus forbid(WeirError *error, const char *deed, const Quad *quad) {
  Buffer text = {0};
  write_quad(&text, quad);
  error_set(error, WEIR_FORBIDDEN, "the policy does not let this agent %s %.*s", deed,
            (int)text.length - (int)strlen(" .\n"), text.bytes);
  buffer_free(&text);
  return WEIR_FORBIDDEN;
}

/* The triple that gives an event its time needs no right of its own. */
static bool is_time(const Triple *meta) {
  return term_datatype(meta->o) == TYPE_DATE_TIME &&
         strcmp(term_entry(meta->p)->text, NS_PROV "generatedAtTime") == 0;
}

WeirStatus grants_check_event(Grants *grants, const Event *event, WeirError *error) {
  Place place = {.stream = event->stream};
  Extent extent = grants_extent(grants, MAY_CREATE, place, 0);
  if (extent == EXTENT_NONE)
    return error_set(error, WEIR_FORBIDDEN, "the policy does not let this agent publish on <%s>",
                     term_entry(event->stream)->text);
  judge_together(grants, event->triples, NULL, event->count);
  for (size_t i = 0; extent == EXTENT_SOME && i < event->count + event->meta_count; i++) {
    const Triple *triple = i < event->count ? &event->triples[i] : &event->meta[i - event->count];
    if (!allows(grants, MAY_CREATE, place, triple) && (i < event->count || !is_time(triple)))
      return forbid(error, "publish", &(Quad){triple->s, triple->p, triple->o, 0});
  }
  return WEIR_OK;
}

WeirStatus grants_check_changes(Grants *grants, const Quad *removed, size_t removed_count,
                                const Quad *added, size_t added_count, WeirError *error) {
  judge_together(grants, NULL, NULL, 0);
  for (size_t i = 0; i < removed_count; i++)
    if (!allows_quad(grants, MAY_DELETE, &removed[i]))
      return forbid(error, "delete", &removed[i]);
  judge_together(grants, NULL, added, added_count);
  for (size_t i = 0; i < added_count; i++)
    if (!allows_quad(grants, MAY_CREATE, &added[i]))
      return forbid(error, "insert", &added[i]);
  return WEIR_OK;
}
