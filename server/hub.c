#include "server/hub.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/attach.h"
#include "server/log.h"
#include "server/server.h"
#include "server/trail.h"

enum { CROWDED_BACKLOG_DIVISOR = 16, LONG_NOTE_BYTES = 64 << 10 };

/* A spuid spells these out, so resuming needs no record of the subscription. */
typedef struct {
  uint64_t topic;
  uint64_t wish;  /* a part of the wish's key: a changed query does not resume the old one */
  uint64_t start; /* the topic's position at sequence 0 */
  uint64_t serial;
} SpuidParts;

typedef struct {
  Outlet *outlet; /* NULL if it closed while this was pending */
  Link of_outlet, ready, of_trail;
  Trail *trail;     /* NULL while pending */
  Note *cursor;     /* the last note sent */
  uint64_t counted; /* the offset up to which notes are in the outlet's backlog */
  uint64_t start;
  char spuid[SPUID_SIZE];
  char *alias;
  Agent agent;
} Subscription;

struct Hub {
  Server *server;
  Table trails; /* by topic */
  Link changed, idle;
  uint64_t serial;
  Buffer json;
};

static Trail **trail_slot(const Hub *hub, uint32_t entry) {
  return table_payload(&hub->trails, entry);
}

static Trail *find_trail(const Hub *hub, uint64_t topic) {
  uint32_t entry = table_find(&hub->trails, &topic);
  return entry ? *trail_slot(hub, entry) : NULL;
}

static void remove_trail(Hub *hub, Trail *trail) {
  if (!trail->newest->end && hub->server->ticker)
    detach_submit(hub->server, trail->topic, trail->attaches);
  table_remove(&hub->trails, table_find(&hub->trails, &trail->topic));
  trail_free(trail);
}

/* The last note stays, to mark the place. Its text must not, once nobody can be sent it: while
 * that fills the memory, no event is taken that would bring the next note. */
static void drop_spent_text(Trail *trail) {
  if (trail->newest->length < LONG_NOTE_BYTES || trail->oldest != trail->newest)
    return;
  LINK_EACH (link, &trail->subscriptions)
    if (CONTAINER_OF(link, Subscription, of_trail)->cursor != trail->newest)
      return;
  trail_drop_text(trail);
  LINK_EACH (link, &trail->subscriptions)
    CONTAINER_OF(link, Subscription, of_trail)->cursor = trail->newest;
}

/* A trail with no subscribers lingers, unless none of them can come back. */
static void check_idle(Hub *hub, Trail *trail, bool may_resume) {
  drop_spent_text(trail);
  if (may_resume)
    trail->last_lost = steady_time();
  if (!link_is_alone(&trail->subscriptions))
    return;
  bool is_awaited =
      trail->last_lost && steady_time() - trail->last_lost < hub->server->options->limits.linger;
  if (trail->newest->end || (!trail->is_named && !is_awaited))
    remove_trail(hub, trail);
  else if (!trail->is_named)
    link_append(&hub->idle, &trail->idle);
}

static Subscription *subscription_new(Outlet *outlet, const Wish *wish) {
  Subscription *subscription = MEM_NEW(Subscription);
  subscription->outlet = outlet;
  subscription->alias = mem_string(wish->alias);
  subscription->agent = *wish->agent;
  link_init(&subscription->of_outlet);
  link_init(&subscription->ready);
  link_init(&subscription->of_trail);
  link_append(&outlet->subscriptions, &subscription->of_outlet);
  outlet->server->counters.subscriptions++;
  return subscription;
}

/* Leaves its trail, if it has one, to the caller's check_idle. */
static void subscription_free(Server *server, Subscription *subscription) {
  if (subscription->outlet && subscription->trail) {
    subscription->outlet->backlog -= subscription->counted - subscription->cursor->offset;
    trail_leave(subscription->trail, subscription->cursor);
  }
  link_remove(&subscription->of_outlet);
  link_remove(&subscription->ready);
  link_remove(&subscription->of_trail);
  server->counters.subscriptions--;
  mem_free(subscription->alias);
  mem_free(subscription);
}

static void subscription_end(Subscription *subscription, bool may_resume) {
  Server *server = subscription->outlet->server;
  Trail *trail = subscription->trail;
  subscription_free(server, subscription);
  check_idle(server->hub, trail, may_resume);
}

static uint64_t sequence_of(const Subscription *subscription) {
  return subscription->cursor->position - subscription->start;
}

static Buffer *begin_json(Outlet *outlet, const char *kind) {
  Buffer *json = &outlet->server->hub->json;
  json->length = 0;
  buffer_add_char(json, '{');
  if (kind) {
    json_add_name(json, kind);
    buffer_add_char(json, '{');
  }
  return json;
}

static void add_identity(Buffer *json, const Subscription *subscription, bool has_alias) {
  json_add_name(json, "spuid");
  buffer_add_char(json, '"');
  buffer_add_string(json, subscription->spuid);
  buffer_add_char(json, '"');
  if (has_alias && subscription->alias)
    json_add_text(json, "alias", subscription->alias);
  json_add_count(json, "sequence", sequence_of(subscription));
}

static void send_json(Subscription *subscription, Buffer *json) {
  buffer_add_string(json, "}}");
  subscription->outlet->kind->send(subscription->outlet, json, subscription->spuid,
                                   sequence_of(subscription));
  if (json->capacity > CONTROL_BYTES_MAX)
    buffer_free(json);
}

static void send_problem(Outlet *outlet, const Subscription *subscription, const char *alias,
                         const Problem *problem) {
  Buffer *json = begin_json(outlet, NULL);
  problem_add_json(json, problem);
  if (subscription)
    add_identity(json, subscription, true);
  else if (alias)
    json_add_text(json, "alias", alias);
  buffer_add_char(json, '}');
  outlet->kind->refuse(outlet, json, problem);
}

void outlet_refuse(Outlet *outlet, const char *alias, const Problem *problem) {
  send_problem(outlet, NULL, alias, problem);
}

static void count_new_notes(Subscription *subscription) {
  Outlet *outlet = subscription->outlet;
  uint64_t offset = subscription->trail->newest->offset;
  if (offset == subscription->counted)
    return;
  outlet->backlog += offset - subscription->counted;
  subscription->counted = offset;
  link_append(&outlet->ready, &subscription->ready);
  outlet->kind->wake(outlet);
}

static void join(Subscription *subscription, Trail *trail, Note *cursor, SpuidParts parts) {
  subscription->trail = trail;
  subscription->cursor = cursor;
  subscription->counted = cursor->offset;
  subscription->start = parts.start;
  (void)snprintf(subscription->spuid, sizeof subscription->spuid,
                 SPUID_PREFIX "%" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%" PRIx64, parts.topic,
                 parts.wish, parts.start, parts.serial);
  link_append(&trail->subscriptions, &subscription->of_trail);
  link_remove(&trail->idle);
  count_new_notes(subscription);
}

static bool parse_spuid(const char *spuid, SpuidParts *parts) {
  if (!starts_with(spuid, SPUID_PREFIX))
    return false;
  uint64_t *fields[] = {&parts->topic, &parts->wish, &parts->start, &parts->serial};
  const char *at = spuid + strlen(SPUID_PREFIX);
  for (size_t i = 0; i < COUNT_OF(fields); i++) {
    char *end = NULL;
    *fields[i] = strtoull(at, &end, 16);
    if (end == at || *end != (i + 1 < COUNT_OF(fields) ? '-' : '\0'))
      return false;
    at = end + 1;
  }
  return true;
}

void hold_subscription(Hold *hold, const char *spuid, uint64_t sequence) {
  SpuidParts parts;
  if (parse_spuid(spuid, &parts))
    hold_move(hold, parts.topic, parts.start + sequence);
}

static Subscription *find_subscription(Outlet *outlet, const char *spuid) {
  LINK_EACH (link, &outlet->subscriptions) {
    Subscription *subscription = CONTAINER_OF(link, Subscription, of_outlet);
    if (subscription->trail && strcmp(subscription->spuid, spuid) == 0)
      return subscription;
  }
  return NULL;
}

static uint64_t wish_part(const Attach *attach) {
  return (uint32_t)attach->key.words[0];
}

/* Under a policy, an agent follows only what is made with its own rights. */
static bool may_follow(const Server *server, const Agent *agent, const Trail *trail) {
  const char *iri = tokens_restricted(&server->tokens, agent);
  return !iri || (trail->agent && strcmp(trail->agent, iri) == 0);
}

/* `attach` is NULL if the wish names nothing but the subscription. */
static bool resume(Outlet *outlet, const Wish *wish, const Attach *attach) {
  SpuidParts parts;
  uint64_t position = 0;
  if (!parse_spuid(wish->spuid, &parts) ||
      (attach && parts.wish && parts.wish != wish_part(attach)) ||
      __builtin_add_overflow(parts.start, wish->sequence, &position))
    return false;
  Trail *trail = find_trail(outlet->server->hub, parts.topic);
  Note *cursor = trail && !trail->newest->end && may_follow(outlet->server, wish->agent, trail)
                     ? trail_seek(trail, position)
                     : NULL;
  if (!cursor)
    return false;
  Subscription *earlier = find_subscription(outlet, wish->spuid);
  if (earlier)
    subscription_free(outlet->server, earlier);
  Subscription *subscription = subscription_new(outlet, wish);
  join(subscription, trail, cursor, parts);
  Buffer *json = begin_json(outlet, "resumed");
  add_identity(json, subscription, true);
  send_json(subscription, json);
  return true;
}

static Trail *open_trail(Hub *hub, uint64_t topic, uint64_t position) {
  bool created = false;
  Trail **slot = trail_slot(hub, table_insert(&hub->trails, &topic, &created));
  if (created)
    *slot = trail_new(topic, position, &hub->server->counters.note_bytes);
  return *slot;
}

static Trail *trail_for(Hub *hub, const Attach *attach) {
  Trail *trail = open_trail(hub, attach->topic, attach->position);
  trail->attaches = attach->attaches;
  if (!trail->agent)
    trail->agent = mem_string(attach->agent);
  trail->is_named = attach->kind == ATTACH_NAMED || attach->is_sent;
  return trail;
}

static void on_attached(Task *task, void *place) {
  Server *server = place;
  Attach *attach = CONTAINER_OF(task, Attach, task);
  Subscription *subscription = attach->data;
  Outlet *outlet = subscription->outlet;
  server_check_disk(server, &attach->outcome.problem);
  Trail *trail = attach->outcome.problem.status ? NULL : trail_for(server->hub, attach);
  if (outlet)
    outlet->pending--;
  if (trail && attach->is_cut)
    problem_set(&attach->outcome.problem, HTTP_UNPROCESSABLE,
                "the result is longer than the limit of %" PRIu64 " bytes (query-memory)",
                server->options->limits.query_bytes);
  if (outlet && trail && !attach->is_cut) {
    SpuidParts parts = {attach->topic, wish_part(attach), attach->position, ++server->hub->serial};
    join(subscription, trail, trail_seek(trail, attach->position), parts);
    Buffer *json = begin_json(outlet, "notification");
    add_identity(json, subscription, true);
    if (attach->is_restart)
      json_add_flag(json, "restart", true);
    json_add_members(json, attach->outcome.json.bytes, attach->outcome.json.length);
    json_add_members(json, attach->current.bytes, attach->current.length);
    send_json(subscription, json);
  } else {
    if (outlet)
      outlet_refuse(outlet, subscription->alias, &attach->outcome.problem);
    subscription_free(server, subscription);
    if (trail)
      check_idle(server->hub, trail, false);
  }
  attach_free(attach);
  server->jobs--;
}

static bool admit(Server *server, const Wish *wish, Problem *problem) {
  if (!tokens_permit(&server->tokens, wish->agent, RIGHT_READ, problem))
    return false;
  if (server->is_stopping)
    return problem_set(problem, HTTP_UNAVAILABLE, "the server is stopping");
  uint64_t limit = server->options->limits.subscriptions;
  return server->counters.subscriptions < limit ||
         problem_set(problem, HTTP_UNAVAILABLE,
                     "the server is at its limit of %" PRIu64 " subscriptions", limit);
}

void outlet_subscribe(Outlet *outlet, const Wish *wish) {
  Server *server = outlet->server;
  Problem problem;
  bool only_resumes = wish->spuid && !wish->sparql && !wish->query && !wish->stream && !wish->topic;
  Attach *attach = NULL;
  if (!admit(server, wish, &problem) ||
      (!only_resumes && !(attach = attach_new(wish, server->options, &problem)))) {
    outlet_refuse(outlet, wish->alias, &problem);
  } else if (wish->spuid && resume(outlet, wish, attach)) {
    attach_free(attach);
  } else if (!attach) {
    problem_set(&problem, HTTP_GONE, "the subscription cannot be resumed; subscribe afresh");
    outlet_refuse(outlet, wish->alias, &problem);
  } else {
    attach->done = on_attached;
    attach->data = subscription_new(outlet, wish);
    attach->is_restart = wish->spuid;
    attach->command.scope = server_new_scope(server);
    outlet->pending++;
    server->jobs++;
    ticker_submit(server->ticker, &attach->task, attach_run);
  }
}

void outlet_unsubscribe(Outlet *outlet, const char *spuid, const char *alias) {
  Subscription *subscription = find_subscription(outlet, spuid);
  if (!subscription) {
    Problem problem;
    problem_set(&problem, HTTP_NOT_FOUND, "this socket has no subscription '%s'", spuid);
    outlet_refuse(outlet, alias, &problem);
    return;
  }
  Buffer *json = begin_json(outlet, "unsubscribed");
  json_add_text(json, "spuid", spuid);
  buffer_add_string(json, "}}");
  outlet->kind->send(outlet, json, NULL, 0);
  subscription_end(subscription, false);
}

bool outlet_pull(Outlet *outlet) {
  if (link_is_alone(&outlet->ready))
    return false;
  Subscription *subscription = CONTAINER_OF(outlet->ready.next, Subscription, ready);
  const Note *note = subscription->cursor->next;
  if (note->end) {
    send_problem(outlet, subscription, NULL, note->end);
    subscription_end(subscription, false);
    return true;
  }
  outlet->backlog -= note->offset - subscription->cursor->offset;
  trail_step(subscription->trail, &subscription->cursor);
  link_remove(&subscription->ready);
  if (note->offset < subscription->counted)
    link_append(&outlet->ready, &subscription->ready);
  Buffer *json = begin_json(outlet, "notification");
  add_identity(json, subscription, false);
  json_add_members(json, note->text, note->length);
  send_json(subscription, json);
  drop_spent_text(subscription->trail);
  outlet->server->counters.notifications++;
  return true;
}

void outlet_open(Outlet *outlet, const OutletKind *kind, Server *server) {
  *outlet = (Outlet){.kind = kind, .server = server};
  link_init(&outlet->subscriptions);
  link_init(&outlet->ready);
}

void outlet_close(Outlet *outlet) {
  LINK_EACH (link, &outlet->subscriptions) {
    Subscription *subscription = CONTAINER_OF(link, Subscription, of_outlet);
    if (subscription->trail) {
      subscription_end(subscription, true);
    } else {
      link_remove(link);
      subscription->outlet = NULL;
    }
  }
}

void hub_receive(Task *task, void *server) {
  Hub *hub = ((Server *)server)->hub;
  Note *note = CONTAINER_OF(task, Note, task);
  Trail *trail = find_trail(hub, note->topic);
  if (note->is_start) {
    Trail *started = open_trail(hub, note->topic, note->position);
    started->is_named = true;
    if (note->length && !started->agent)
      started->agent = mem_text(note->text, note->length);
  }
  if (!trail || note->is_start || hub->server->has_lost_disk) {
    note_free(note);
    return;
  }
  trail_append(trail, note, &hub->server->holds);
  link_append(&hub->changed, &trail->changed);
}

/* Judged before the new notes are counted: one burst, however large, drops nobody. */
static bool check_pace(const Hub *hub, const Subscription *subscription, Problem *problem) {
  uint64_t limit = hub->server->options->limits.backlog_bytes;
  if (trail_is_crowded(subscription->trail))
    limit /= CROWDED_BACKLOG_DIVISOR;
  if (subscription->outlet->backlog <= limit || link_is_alone(&subscription->ready))
    return true;
  problem_set(problem, HTTP_TOO_SLOW,
              "the subscription is dropped: more than %" PRIu64
              " bytes were waiting to be read (limit backlog-size)",
              limit);
  hub->server->counters.dropped++;
  log_text(LOG_LEVEL_WARNING, "subscriber_dropped", "spuid", subscription->spuid);
  return false;
}

static bool check_right(const Hub *hub, const Subscription *subscription, Problem *problem) {
  return tokens_permit(&hub->server->tokens, &subscription->agent, RIGHT_READ, problem) &&
         (may_follow(hub->server, &subscription->agent, subscription->trail) ||
          problem_set(problem, HTTP_GONE, "a policy has been loaded; subscribe afresh"));
}

/* Drops the subscriptions that fail the check, and wakes the others. May free the trail. */
static void review(Hub *hub, Trail *trail,
                   bool (*check)(const Hub *, const Subscription *, Problem *)) {
  bool any_dropped = false;
  LINK_EACH (link, &trail->subscriptions) {
    Subscription *subscription = CONTAINER_OF(link, Subscription, of_trail);
    Problem problem;
    if (check(hub, subscription, &problem)) {
      count_new_notes(subscription);
      continue;
    }
    send_problem(subscription->outlet, subscription, NULL, &problem);
    subscription_free(hub->server, subscription);
    any_dropped = true;
  }
  check_idle(hub, trail, any_dropped);
}

void hub_settle(Hub *hub) {
  LINK_EACH (link, &hub->changed) {
    link_remove(link);
    review(hub, CONTAINER_OF(link, Trail, changed), check_pace);
  }
}

void hub_sweep(Hub *hub) {
  const Holds *holds = &hub->server->holds;
  for (size_t i = 0; i < holds->count; i++) {
    Trail *trail = find_trail(hub, holds->items[i].topic);
    if (!trail)
      continue;
    trail_trim(trail, holds);
    drop_spent_text(trail);
  }
  LINK_EACH (link, &hub->idle)
    check_idle(hub, CONTAINER_OF(link, Trail, idle), false);
}

void hub_check_rights(Hub *hub) {
  VEC(Trail *) trails = {0};
  TABLE_EACH (entry, &hub->trails)
    VEC_PUSH(trails, *trail_slot(hub, entry));
  VEC_EACH (trail, trails)
    review(hub, *trail, check_right);
  VEC_FREE(trails);
}

Hub *hub_new(Server *server) {
  Hub *hub = MEM_NEW(Hub);
  hub->server = server;
  hub->serial = (uint32_t)random_word(); /* a spuid may outlast the process */
  table_init(&hub->trails, 1, sizeof(Trail *));
  link_init(&hub->changed);
  link_init(&hub->idle);
  return hub;
}

void hub_free(Hub *hub) {
  TABLE_EACH (entry, &hub->trails)
    trail_free(*trail_slot(hub, entry));
  table_free(&hub->trails);
  buffer_free(&hub->json);
  mem_free(hub);
}
