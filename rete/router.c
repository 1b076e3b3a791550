#include "rete/router.h"

#include <string.h>

#include "rete/lens.h"

void channel_init(Channel *channel, Term stream) {
  *channel = (Channel){.stream = stream};
  table_init(&channel->routes, 1, sizeof(Route));
}

void channel_free(Channel *channel) {
  table_free(&channel->routes);
  VEC_FREE(channel->always);
  VEC_FREE(channel->expected);
}

Route *channel_look_up(const Channel *channel, Term predicate) {
  uint32_t id = table_find(&channel->routes, &predicate);
  return id ? table_payload(&channel->routes, id) : NULL;
}

static Selector *selector_for(Route *route, const Trigger *trigger) {
  return trigger->tests_subject ? &route->by_subject : &route->by_object;
}

size_t channel_crowd(const Channel *channel, const Trigger *trigger) {
  Route *route = channel_look_up(channel, trigger->predicate);
  return route ? selector_crowd(selector_for(route, trigger), trigger->criterion.term) : 0;
}

void channel_find(Channel *channel, const Event *event, Targets *out) {
  VEC_EACH (listener, channel->always)
    VEC_PUSH(*out, *listener);
  for (size_t i = 0; channel->routes.count && i < event->count; i++) {
    Route *route = channel_route(channel, event->triples[i].p);
    if (route)
      route_find(route, &event->triples[i], out);
  }
}

static Route *join_route(Channel *channel, Term predicate) {
  bool created = false;
  Route *route =
      table_payload(&channel->routes, table_insert(&channel->routes, &predicate, &created));
  route->readers++;
  return route;
}

static void leave_route(Channel *channel, Term predicate) {
  uint32_t id = table_find(&channel->routes, &predicate);
  Route *route = table_payload(&channel->routes, id);
  if (--route->readers)
    return;
  selector_free(&route->by_subject);
  selector_free(&route->by_object);
  table_remove(&channel->routes, id);
}

static void arm(Listener *listener, Channel *channel, const Trigger *trigger) {
  if (trigger->predicate)
    selector_add(selector_for(join_route(channel, trigger->predicate), trigger),
                 &trigger->criterion, listener);
  else
    VEC_PUSH(channel->always, listener);
}

static void disarm(Listener *listener, Channel *channel, const Trigger *trigger) {
  if (!trigger->predicate) {
    VEC_REMOVE(channel->always, listener);
    return;
  }
  selector_remove(selector_for(channel_look_up(channel, trigger->predicate), trigger),
                  &trigger->criterion, listener);
  leave_route(channel, trigger->predicate);
}

void listener_add_trigger(Listener *listener, Trigger trigger) {
  Channel *channel = listener->channels.items[0];
  memset(channel->cache, 0, sizeof channel->cache);
  arm(listener, channel, &trigger);
  VEC_PUSH(listener->triggers, trigger);
}

void listener_remove_trigger(Listener *listener, Trigger trigger) {
  Channel *channel = listener->channels.items[0];
  memset(channel->cache, 0, sizeof channel->cache);
  disarm(listener, channel, &trigger);
  Trigger *own = listener->triggers.items;
  while (own->criterion.term != trigger.criterion.term)
    own++;
  *own = VEC_POP(listener->triggers);
}

void listener_attach(Listener *listener, Channel *channel) {
  if (((const Node *)listener->owner)->lens)
    lens_cover(listener);
  VEC_PUSH(listener->channels, channel);
  memset(channel->cache, 0, sizeof channel->cache);
  channel->listeners++;
  channel->name_readers += listener->needs.name;
  channel->meta_readers += listener->needs.meta;
  VEC_EACH (predicate, listener->needs.predicates) {
    if (*predicate)
      join_route(channel, *predicate);
    else
      channel->all_readers++;
  }
  VEC_EACH (trigger, listener->triggers)
    arm(listener, channel, trigger);
}

static void detach(Listener *listener, Channel *channel) {
  memset(channel->cache, 0, sizeof channel->cache);
  channel->expected.count = 0;
  channel->listeners--;
  channel->name_readers -= listener->needs.name;
  channel->meta_readers -= listener->needs.meta;
  VEC_EACH (trigger, listener->triggers)
    disarm(listener, channel, trigger);
  VEC_EACH (predicate, listener->needs.predicates) {
    if (*predicate)
      leave_route(channel, *predicate);
    else
      channel->all_readers--;
  }
}

void listener_free(Listener *listener) {
  VEC_EACH (channel, listener->channels)
    detach(listener, *channel);
  VEC_FREE(listener->channels);
  VEC_FREE(listener->triggers);
  VEC_FREE(listener->needs.predicates);
}
