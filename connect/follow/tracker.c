/* A key's `due` is when it must be looked at again: at once if it is 0, and not while a watcher
 * has it in hand. */
#include "connect/follow/tracker.h"

#include "base/sort.h"
#include "engine/inspect.h"

enum { UNWANTED_ENDPOINTS_KEPT = 16 }; /* of a statement that is read at each event */
#define RETRY_AFTER WEIR_SECOND
#define SWEEP_PERIOD (250 * WEIR_MILLISECOND)
#define KEYS_PER_MILLISECOND 100 /* a sweep of a large cache is due less often */

typedef enum { TO_FORGET, NO_ENDPOINT, UNBOUND, NO_ROOM, NO_SOLUTION, VERDICTS } Verdict;

typedef struct {
  Follower *follower;
  Tracker *tracker;
  WeirTime now;
  KeyIds judged[VERDICTS];
} Review;

static bool is_lookup(const Tracker *tracker) {
  return tracker->node->op->manner.kind == SERVICE_LOOKED_UP;
}

static Watcher **watcher_at(const Tracker *tracker, uint32_t id) {
  return table_payload(&tracker->watchers, id);
}

static Watcher *watcher_for(Review *review, Term endpoint, const char *cursor) {
  Follower *follower = review->follower;
  Tracker *tracker = review->tracker;
  uint32_t id = table_find(&tracker->watchers, &endpoint);
  if (id)
    return *watcher_at(tracker, id);
  Watcher *watcher =
      follower->watcher_count < WATCHERS_MAX
          ? watcher_start(&follower->exchange, &tracker->address, tracker->node, endpoint, cursor)
          : NULL;
  if (!watcher)
    return NULL;
  bool is_new = false;
  *watcher_at(tracker, table_insert(&tracker->watchers, &endpoint, &is_new)) = watcher;
  term_retain(endpoint);
  follower->watcher_count++;
  return watcher;
}

static void dismiss(Follower *follower, const Tracker *tracker, uint32_t id, bool unsubscribes) {
  watcher_cancel(*watcher_at(tracker, id), unsubscribes);
  VEC_PUSH(follower->leaving, *watcher_at(tracker, id));
  term_release(follower->dict, *table_key(&tracker->watchers, id));
  follower->watcher_count--;
}

void tracker_free(Follower *follower, Tracker *tracker, bool unsubscribes) {
  TABLE_EACH (id, &tracker->watchers)
    dismiss(follower, tracker, id, unsubscribes);
  table_free(&tracker->watchers);
  mem_free(tracker);
}

/* VERDICTS if the key is one to send. No endpoint has a blank node of ours. */
static Verdict judge(const ServiceNode *node, const Term *key) {
  Verdict verdict = VERDICTS;
  if (term_kind(key[0]) != WEIR_IRI)
    return NO_ENDPOINT;
  for (size_t i = 1; i < node->key_width; i++) {
    if (!key[i])
      return UNBOUND;
    if (term_kind(key[i]) == WEIR_BLANK || !service_can_spell(key[i]))
      verdict = NO_SOLUTION;
  }
  return verdict;
}

static void ask(Review *review, uint32_t id) {
  const ServiceNode *node = review->tracker->node;
  ServiceKey *key = service_key_at(node, id);
  const Term *terms = table_key(&node->keys, id);
  Verdict verdict = judge(node, terms);
  Watcher *watcher = verdict == VERDICTS ? watcher_for(review, terms[0], key->cursor) : NULL;
  bool is_taken = watcher && (!is_lookup(review->tracker) || watcher_look_up(watcher, id, terms));
  key->due = is_taken ? WEIR_NEVER : review->now + RETRY_AFTER;
  if (!watcher && !key->is_hopeless && !(verdict == NO_SOLUTION && key->is_answered))
    VEC_PUSH(review->judged[verdict == VERDICTS ? NO_ROOM : verdict], id);
}

void tracker_note_answer(const Tracker *tracker, const Message *message, WeirTime now) {
  WeirDuration period = message->watcher->manner.period;
  VEC_EACH (id, message->keys)
    service_key_at(tracker->node, *id)->due =
        now + (message->is_failure && RETRY_AFTER < period ? RETRY_AFTER : period);
}

static int compare_use(const void *first, const void *second, void *node) {
  uint64_t a = service_key_at(node, *(const uint32_t *)first)->turn;
  uint64_t b = service_key_at(node, *(const uint32_t *)second)->turn;
  return (a < b) - (a > b);
}

static size_t unwanted_keys_kept(const Tracker *tracker) {
  if (is_lookup(tracker))
    return tracker->node->op->manner.cache;
  const ServiceManner *manner = &tracker->node->op->manner;
  return tracker->services->is_per_event && manner->role == SERVICE_ALONE ? UNWANTED_ENDPOINTS_KEPT
                                                                          : 0;
}

static void dismiss_unused(Review *review) {
  Tracker *tracker = review->tracker;
  KeyIds unused = {0};
  TABLE_EACH (id, &tracker->watchers)
    if (!(*watcher_at(tracker, id))->is_in_use)
      VEC_PUSH(unused, id);
  VEC_EACH (id, unused) {
    dismiss(review->follower, tracker, *id, true);
    table_remove(&tracker->watchers, *id);
  }
  VEC_FREE(unused);
}

static void keep_watcher(const Tracker *tracker, uint32_t key) {
  uint32_t id = table_find(&tracker->watchers, table_key(&tracker->node->keys, key));
  if (id)
    (*watcher_at(tracker, id))->is_in_use = true;
}

static void sweep(Review *review) {
  Tracker *tracker = review->tracker;
  ServiceNode *node = tracker->node;
  KeyIds spare = {0};
  TABLE_EACH (id, &tracker->watchers)
    (*watcher_at(tracker, id))->is_in_use = is_lookup(tracker) && node->op->name.term;
  TABLE_EACH (id, &node->keys) {
    const ServiceKey *key = service_key_at(node, id);
    bool is_stale = key->due <= review->now;
    bool is_on_its_way = is_lookup(tracker) && key->due == WEIR_NEVER;
    if (service_key_is_needed(tracker->services, key) || is_on_its_way) {
      /* The events that wait do not have their answers renewed, or they might never leave. */
      if (is_stale && (key->demand > 0 || !key->is_answered || !is_lookup(tracker)))
        ask(review, id);
      keep_watcher(tracker, id);
    } else if (is_stale) {
      VEC_PUSH(review->judged[TO_FORGET], id);
    } else {
      VEC_PUSH(spare, id);
    }
  }
  size_t kept = unwanted_keys_kept(tracker);
  if (spare.count > kept)
    sort_items(spare.items, spare.count, sizeof(uint32_t), compare_use, node);
  for (size_t i = 0; i < spare.count; i++) {
    if (i < kept)
      keep_watcher(tracker, spare.items[i]);
    else
      VEC_PUSH(review->judged[TO_FORGET], spare.items[i]);
  }
  VEC_FREE(spare);
  dismiss_unused(review);
  tracker->sweep_due =
      review->now + SWEEP_PERIOD + node->keys.count / KEYS_PER_MILLISECOND * WEIR_MILLISECOND;
  /* Its watcher has gone. If it is wanted again before it is forgotten, it needs another. */
  VEC_EACH (id, review->judged[TO_FORGET])
    service_key_at(node, *id)->due = tracker->sweep_due = 0;
}

static void explain(const ServiceNode *node, const Statement *statement, Verdict verdict,
                    Buffer *out) {
  if (verdict == NO_ENDPOINT)
    buffer_printf(out, "?%s names no endpoint, as it is unbound or is not an IRI",
                  statement->variables[node->op->name.var].name);
  else if (verdict == UNBOUND)
    buffer_add_string(out, "a variable that [LOOKUP] sends is unbound");
  else if (verdict == NO_ROOM)
    buffer_printf(out, "no more than %d endpoints can be followed at once", WATCHERS_MAX);
}

static Buffer write_verdict(const Review *review, Verdict verdict) {
  const Tracker *tracker = review->tracker;
  const ServiceNode *node = tracker->node;
  VEC(Term) keys = {0};
  VEC_EACH (id, review->judged[verdict])
    for (size_t i = 0; i < node->key_width; i++)
      VEC_PUSH(keys, table_key(&node->keys, *id)[i]);
  Buffer why = {0};
  explain(node, statement_algebra(tracker->services->statement), verdict, &why);
  AnswerKind kind = verdict == TO_FORGET     ? ANSWER_FORGET
                    : verdict == NO_SOLUTION ? ANSWER_WHOLE
                                             : ANSWER_HOPELESS;
  RecordWriter writer = record_writer();
  answer_put_head(&writer, &tracker->address, kind, why.length ? buffer_string(&why) : NULL,
                  keys.items, review->judged[verdict].count);
  buffer_free(&why);
  VEC_FREE(keys);
  return record_take(&writer);
}

void tracker_review(Follower *follower, Tracker *tracker, WeirTime now, Records *out) {
  ServiceNode *node = tracker->node;
  Review review = {follower, tracker, now, {{0}}};
  bool has_fresh = node->fresh.count;
  VEC_EACH (id, node->fresh)
    ask(&review, *id);
  node->fresh.count = 0;
  if (node->has_unwanted || now >= tracker->sweep_due)
    sweep(&review);
  else if (!has_fresh)
    return;
  node->has_unwanted = false;
  TABLE_EACH (id, &tracker->watchers)
    pthread_cond_signal(&(*watcher_at(tracker, id))->changed);
  /* Forgetting comes last, as the others would add the key again. */
  for (Verdict verdict = VERDICTS; verdict--;) {
    if (review.judged[verdict].count)
      VEC_PUSH(*out, write_verdict(&review, verdict));
    VEC_FREE(review.judged[verdict]);
  }
}
