/* Provenance that others post. A document is checked whole before any of it is recorded.
 *
 * An account belongs to the agent who first wrote in it. Blank nodes follow from the document's
 * text, so posting it again adds nothing. */
#include "base/error.h"
#include "base/hash.h"
#include "engine/provenance/hooks.h"
#include "engine/provenance/journal.h"
#include "rdf/calendar.h"

typedef struct {
  WeirTime start, end;
  uint32_t causes; /* not yet set aside, while cycles are looked for */
} Subject;

typedef struct {
  WeirEngine *engine;
  const Posting *posting;
  Receipt *receipt;
  WeirError *error;
  Term agent, own_account, account;
  Quads quads;
  Table subjects; /* from an account and a node to its Subject */
} Post;

static WeirStatus collect(void *data, const Quad *quad) {
  Post *post = data;
  if (post->quads.count == POSTED_QUADS_MAX)
    return error_set(
        post->error, WEIR_LIMIT,
        "a document of provenance has at most %d triples (fixed limit posted-provenance)",
        POSTED_QUADS_MAX);
  VEC_PUSH(post->quads, *quad);
  if (!quad->g || quad->g == TERM_DEFAULT_GRAPH)
    VEC_LAST(post->quads).g = post->account;
  return WEIR_OK;
}

typedef struct {
  size_t wanted;
  WeirStatus status;
} Countdown;

static WeirStatus count_down(void *data, const Quad *quad) {
  (void)quad;
  Countdown *countdown = data;
  return countdown->wanted-- ? WEIR_OK : (countdown->status = WEIR_STOPPED);
}

/* Readers do not say where a quad stood, but the shortest start of the text that yields it ends
 * just behind it. */
static size_t end_of_quad(const Post *post, size_t index) {
  const Posting *posting = post->posting;
  size_t low = 0, high = posting->length;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    Countdown countdown = {.wanted = index};
    LoadOptions options = {posting->syntax,    posting->name, posting->base, 0,
                           dict_new_private(), count_down,    &countdown,    NULL};
    load_text(posting->text, middle, &options, &(WeirError){0});
    dict_free(options.dict);
    if (countdown.status == WEIR_STOPPED)
      high = middle;
    else
      low = middle + 1;
  }
  return low ? low - 1 : 0;
}

PRINTF_LIKE(3, 4) static WeirStatus refuse(Post *post, const Quad *quad, const char *format, ...) {
  const Posting *posting = post->posting;
  va_list arguments;
  va_start(arguments, format);
  error_vset(post->error, WEIR_BAD_INPUT, format, arguments);
  va_end(arguments);
  error_locate(post->error, posting->name, posting->text, posting->length,
               end_of_quad(post, (size_t)(quad - post->quads.items)));
  return WEIR_BAD_INPUT;
}

static const char *text_of(Term term) {
  return term_has_entry(term) ? term_entry(term)->text : "";
}

static WeirStatus check_account(Post *post, const Quad *quad) {
  const Table *owners = &post->engine->provenance->owners;
  if (term_kind(quad->g) != WEIR_IRI)
    return refuse(post, quad, "a named graph is an account, and needs an IRI");
  uint32_t id = table_find(owners, &quad->g);
  bool is_reserved = strncmp(text_of(quad->g), NS_WEIR, strlen(NS_WEIR)) == 0;
  if (id ? *(Term *)table_payload(owners, id) == post->agent
         : !is_reserved || quad->g == post->own_account)
    return WEIR_OK;
  refuse(post, quad, "the account <%.200s> %s", text_of(quad->g),
         id ? "belongs to another agent" : "is in the engine's namespace");
  return post->error->status = WEIR_FORBIDDEN;
}

static bool is_word(Term predicate, Word word, int spelling) {
  const char *iri = word_spelling(word, spelling);
  return iri && strcmp(text_of(predicate), iri) == 0;
}

static bool is_among(Term predicate, Word first, Word last, int spelling) {
  for (Word word = first; word <= last; word++)
    if (is_word(predicate, word, spelling))
      return true;
  return false;
}

static Subject *subject_of(Post *post, Term account, Term node) {
  bool is_new = false;
  uint32_t id = table_insert(&post->subjects, (const Term[]){account, node}, &is_new);
  Subject *subject = table_payload(&post->subjects, id);
  if (is_new)
    subject->start = subject->end = WEIR_NO_TIME;
  return subject;
}

static WeirStatus check_time(Post *post, const Quad *quad) {
  WeirTermText text;
  WeirTime time = 0;
  weir_term_text(quad->o, &text);
  Datatype type = term_datatype(quad->o);
  const char *name = text_of(quad->p) + strlen(NS_PROV);
  if ((type != TYPE_DATE_TIME && type != TYPE_DATE_TIME_STAMP) ||
      time_parse(text.text, text.length, 0, &time))
    return refuse(post, quad, "prov:%s takes an xsd:dateTime, not '%.80s'", name, text.text);
  Subject *subject = subject_of(post, quad->g, quad->s);
  WeirTime *place = is_among(quad->p, W_GENERATED_AT, W_STARTED_AT, SPELLING_PROV) ? &subject->start
                                                                                   : &subject->end;
  if (*place != WEIR_NO_TIME && *place != time)
    return refuse(post, quad, "<%.200s> has two values of prov:%s", text_of(quad->s), name);
  *place = time;
  if (subject->end != WEIR_NO_TIME && subject->end < subject->start)
    return refuse(post, quad, "<%.200s> ends before it starts", text_of(quad->s));
  return WEIR_OK;
}

static WeirStatus check_quad(Post *post, const Quad *quad) {
  WeirStatus status = check_account(post, quad);
  if (status != WEIR_OK)
    return status;
  if (is_among(quad->p, W_GENERATED_AT, W_INVALIDATED_AT, SPELLING_PROV))
    return check_time(post, quad);
  if (term_kind(quad->o) == WEIR_LITERAL &&
      (is_among(quad->p, W_USED, W_SPECIALIZATION_OF, SPELLING_PROV) ||
       is_among(quad->p, W_USED, W_ENDED_AT, SPELLING_OPM)))
    return refuse(post, quad, "<%s> takes a node, not a literal", text_of(quad->p));
  return WEIR_OK;
}

static bool is_derivation(const Quad *quad) {
  return is_word(quad->p, W_DERIVED_FROM, SPELLING_PROV) ||
         is_word(quad->p, W_DERIVED_FROM, SPELLING_OPM);
}

static bool take_first(void *first, const Quad *quad) {
  *(Quad *)first = *quad;
  return false;
}

/* Sets aside, again and again, the nodes that derive from no other. What is left has a cycle. */
static WeirStatus check_cycles(Post *post) {
  Store *edges = store_new(NULL);
  VEC(Quad) ready = {0};
  VEC_EACH (quad, post->quads)
    if (is_derivation(quad) && store_insert(edges, quad))
      subject_of(post, quad->g, quad->s)->causes++;
  VEC_EACH (quad, post->quads)
    if (is_derivation(quad) && !subject_of(post, quad->g, quad->o)->causes)
      VEC_PUSH(ready, (Quad){.o = quad->o, .g = quad->g});
  while (ready.count) {
    Quad pattern = VEC_POP(ready), edge;
    while (!store_scan(edges, &pattern, take_first, &edge)) {
      store_remove(edges, &edge);
      if (!--subject_of(post, edge.g, edge.s)->causes)
        VEC_PUSH(ready, (Quad){.o = edge.s, .g = edge.g});
    }
  }
  WeirStatus status = WEIR_OK;
  VEC_EACH (quad, post->quads)
    if (status == WEIR_OK && store_contains(edges, quad))
      status =
          refuse(post, quad, "the derivation of <%.200s> goes round in a circle", text_of(quad->s));
  VEC_FREE(ready);
  store_free(edges);
  return status;
}

static WeirStatus check(Post *post) {
  WeirStatus status = WEIR_OK;
  size_t total = post->engine->provenance->posted.count;
  for (size_t i = 0; status == WEIR_OK && i < post->quads.count; i++) {
    const Quad *quad = &post->quads.items[i];
    status = check_quad(post, quad);
    total += !table_find(&post->engine->provenance->posted,
                         (const Term[]){quad->s, quad->p, quad->o, quad->g});
  }
  if (status == WEIR_OK && total > ACCOUNT_QUADS_MAX)
    return error_set(
        post->error, WEIR_LIMIT,
        "posted accounts hold at most %d triples in all (fixed limit posted-provenance)",
        ACCOUNT_QUADS_MAX);
  return status == WEIR_OK ? check_cycles(post) : status;
}

static void open_accounts(Post *post, Scribe *scribe) {
  Table *owners = &post->engine->provenance->owners;
  VEC_EACH (quad, post->quads) {
    bool is_new = false;
    *(Term *)table_payload(owners, table_insert(owners, &quad->g, &is_new)) = post->agent;
    if (!is_new)
      continue;
    say_type(scribe, quad->g, W_BUNDLE);
    say_type(scribe, quad->g, W_ENTITY);
    say(scribe, quad->g, W_ATTRIBUTED_TO, post->agent);
    say(scribe, quad->g, W_OWNER, post->agent);
  }
  journal_add_draft(post->engine, 0);
}

/* What is said of a node holds from its start, and its end from then. */
static WeirTime date_of(Post *post, const Quad *quad) {
  const Subject *subject = subject_of(post, quad->g, quad->s);
  if (is_among(quad->p, W_ENDED_AT, W_INVALIDATED_AT, SPELLING_PROV))
    return subject->end;
  return subject->start != WEIR_NO_TIME ? subject->start : post->posting->time;
}

static void record(Post *post) {
  Provenance *provenance = post->engine->provenance;
  VEC_EACH (quad, post->quads) {
    bool is_new = false;
    table_insert(&provenance->posted, (const Term[]){quad->s, quad->p, quad->o, quad->g}, &is_new);
    if (is_new)
      VEC_PUSH(provenance->draft, (DatedQuad){*quad, date_of(post, quad)});
  }
  post->receipt->quads = post->quads.count;
  post->receipt->recorded = provenance->draft.count;
}

WeirStatus provenance_post(WeirEngine *engine, const Posting *posting, Receipt *receipt,
                           WeirError *error) {
  Provenance *provenance = engine->provenance;
  Post post = {engine, posting, receipt, .error = error};
  Scribe scribe;
  *receipt = (Receipt){0};
  table_init(&post.subjects, 2, sizeof(Subject));
  journal_open(engine, &scribe);
  post.agent = journal_agent(engine, &scribe);
  post.own_account = provenance->agent
                         ? scribe_named(&scribe, NS_WEIR "account:", provenance->agent)
                         : dict_iri_string(scribe.dict, NS_WEIR "anonymousAccount");
  post.account =
      posting->account ? dict_iri_string(scribe.dict, posting->account) : post.own_account;
  uint64_t scope = hash_bytes(posting->text, posting->length, term_content_hash(post.account));
  LoadOptions options = {posting->syntax, posting->name, posting->base, scope,
                         scribe.dict,     collect,       &post,         NULL};
  WeirStatus status = load_text(posting->text, posting->length, &options, error);
  if (status == WEIR_OK)
    status = check(&post);
  if (status == WEIR_OK) {
    open_accounts(&post, &scribe);
    record(&post);
  }
  journal_close(engine, &scribe, 0);
  VEC_FREE(post.quads);
  table_free(&post.subjects);
  provenance_announce(engine);
  return status;
}
