/* A shadow: the events that one window holds, for lineage to search.
 *
 * The network's windows keep only the rows that a statement needs, and forget their events. A
 * shadow follows the same rules of entry and expiry, and keeps each event's origin with those of
 * its triples that the block can match. Every change goes in the network's undo log. */
#ifndef WEIR_ENGINE_PROVENANCE_SHADOW_H
#define WEIR_ENGINE_PROVENANCE_SHADOW_H

#include "engine/provenance/record.h"
#include "engine/provenance/roster.h"
#include "engine/state.h"

/* An entity that others may derive from. */
typedef struct {
  Term name; /* as in a record */
  uint64_t number;
  WeirTime time;
} Origin;

enum { ORIGIN_WORDS = sizeof(Origin) / sizeof(uint64_t) };

typedef struct Shadow Shadow;
typedef struct ShadowLane ShadowLane;

enum { BY_SUBJECT, BY_OBJECT, FACT_INDEXES };

/* One triple of one member. Equal ones of a stream form a list, whose newest alone is indexed. */
typedef struct Fact {
  Triple triple; /* with no predicate, it stands for the name of the event */
  Member *member;
  struct Fact *older, *newer;
  struct {
    struct Fact *previous, *next;
    uint32_t bucket;
  } links[FACT_INDEXES];
} Fact;

typedef struct {
  Fact *first;
  size_t count;
} Bucket;

/* An event in a lane. It retains its terms. */
struct Member {
  Origin origin;
  Event event;
  ShadowLane *lane; /* NULL for the event of the tick */
  Member *previous, *next;
  int64_t stamp;           /* its time or, in a count window, its number */
  WeirTime enters, leaves; /* the closes of a stepped time window */
  uint64_t visit;
  bool is_live;
  size_t fact_count;
  Fact facts[];
};

typedef struct {
  Member *first, *last;
} MemberList;

/* As in the network: one for each stream, and for each key of a partition or pattern of TRIPLES. */
struct ShadowLane {
  Shadow *shadow;
  Channel *channel;
  uint32_t id; /* of its key: the stream, and then the values or the pattern's number */
  MemberList live, pending; /* in order of stamps */
  int64_t counted;
  uint64_t counted_event;
};

/* A statement's STREAM block, or a FROM STREAM, which has no pattern. */
typedef struct {
  const Statement *statement;
  const StreamSource *source;
  const Op *pattern;
} Block;

typedef VEC(Member *) Members;
typedef VEC(Shadow *) Shadows;

struct Shadow {
  WeirEngine *engine;
  VEC(Block) users; /* with equal windows and patterns */
  uint64_t signature;
  Window window; /* its keys are not read */
  Term stream;   /* 0 for every one */
  VEC(Term) predicates;
  bool keeps_all_triples, indexes_names;
  uint64_t first_number; /* no earlier event is in it */
  bool misses_events;    /* the window is older, and may still hold events from before */

  Table lanes; /* to a ShadowLane * */
  ShadowLane *last_lane;
  Table buckets[FACT_INDEXES]; /* from a predicate and a subject, or an object */
  size_t live_count;

  /* While no two of its events have had one subject, no fact has a twin, and each index is made
   * only when it is first searched. */
  bool has_no_repeats;
  bool has_index[FACT_INDEXES];
  Rosters rosters;
};

/* Takes the block as its first user. */
Shadow *shadow_new(WeirEngine *engine, Block block, uint64_t first_number);
void shadow_free(Shadow *shadow);

/* Covers all that decides which events and triples it would hold, its birth aside. */
uint64_t shadow_signature(Block block);

/* Made on first use. */
ShadowLane *shadow_lane(Shadow *shadow, Channel *channel, const Term *key);

void shadow_enter(Shadow *shadow, Channel *channel, const Member *present);

/* Brings a time window up to its clocks. */
void shadow_sync(Shadow *shadow);
void shadow_reset(Shadow *shadow, const Timeline *timeline);

#define SHADOW_LANES_EACH(lane, shadow)                                                            \
  for (ShadowLane *lane = shadow_lane_at(shadow, 1); (lane);                                       \
       (lane) = shadow_lane_at(shadow, (lane)->id + 1))

/* Those in view, the oldest of each lane first. */
#define SHADOW_MEMBERS_EACH(member, shadow)                                                        \
  SHADOW_LANES_EACH (member##_lane, shadow)                                                        \
    for (Member *member = member##_lane->live.first; (member); (member) = (member)->next)

static inline ShadowLane *shadow_lane_at(const Shadow *shadow, uint32_t id) {
  return id <= shadow->lanes.count ? *(ShadowLane **)table_payload(&shadow->lanes, id) : NULL;
}

void shadow_make_index(Shadow *shadow, int index);

static inline Bucket shadow_bucket(Shadow *shadow, int index, Term predicate, Term term) {
  if (UNLIKELY(!shadow->has_index[index]))
    shadow_make_index(shadow, index);
  const Table *buckets = &shadow->buckets[index];
  uint32_t id = table_find(buckets, (const Term[]){predicate, term});
  return id ? *(Bucket *)table_payload(buckets, id) : (Bucket){0};
}

/* What follows is for the kinds of window. */

/* A pending member, with the event's triples that may match. If `only` is not NULL, no other one
 * is indexed. */
Member *member_add(ShadowLane *lane, const Member *present, int64_t stamp, const Triple *only);
void member_show(Member *member);

/* It is freed when the transaction is sure to stand. */
void member_drop(Member *member);
void member_free(Dict *dict, Member *member);

#endif
