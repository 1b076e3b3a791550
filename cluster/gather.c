/* From the partitions' answers to the engine's reports.
 *
 * Each answer is in order, so they are merged by the moments of their entries. The entries of one
 * divided statement at one moment are the pieces of one report. */
#include "base/error.h"
#include "base/heap.h"
#include "cluster/cluster_state.h"
#include "engine/query.h"

typedef struct {
  const Crew *crew;
  Buffer bytes;
  RecordReader reader;
  uint64_t kind; /* of the entry that is next, and */
  TickMoment moment;
} Answer;

typedef struct {
  Cluster *cluster;
  VEC(Answer) answers;
  VEC(Answer *) heap; /* of those that have an entry, with the earliest on top */
  Rows pieces, rows;
} Gathering;

/* NULL if it has been removed. */
static Remote *remote_at(const Cluster *cluster, const TickMoment *moment) {
  uint32_t id = table_find(&cluster->remotes, &(uint64_t){(uint64_t)moment->words[AT_STATEMENT]});
  return id ? *(Remote **)table_payload(&cluster->remotes, id) : NULL;
}

static void read_breaks(const Cluster *cluster, RecordReader *reader) {
  for (size_t left = get_length(reader); left; left--) {
    TickMoment moment = {0};
    get_moment(reader, &moment);
    Remote *remote = remote_at(cluster, &moment);
    if (remote && (!remote->is_broken || moment_compare(&moment, &remote->broken_at) < 0)) {
      remote->is_broken = true;
      remote->broken_at = moment;
    }
  }
}

static bool begin(Gathering *self, bool waits) {
  Cluster *cluster = self->cluster;
  if (!cluster->unanswered.count || !dispatch_has_answers(cluster->dispatch, waits))
    return false;
  WeirClock *clock = cluster->unanswered.items[0];
  memmove((void *)cluster->unanswered.items, (void *)(cluster->unanswered.items + 1),
          --cluster->unanswered.count * sizeof(WeirClock *));
  cluster->is_gathering = true;
  cluster->latest_answer = WEIR_NO_TIME;
  clock->remote_due = WEIR_NEVER;
  VEC_EACH (crew, cluster->crews) {
    for (unsigned i = 0; i < (*crew)->shares.count; i++) {
      size_t offset = 0;
      Answer answer = {*crew, .bytes = dispatch_take_answer((*crew)->team, i, &offset)};
      answer.reader = record_reader(answer.bytes.bytes + offset, answer.bytes.length - offset,
                                    cluster->engine->dict);
      WeirTime now = get_signed(&answer.reader), due = get_signed(&answer.reader);
      cluster->latest_answer = now > cluster->latest_answer ? now : cluster->latest_answer;
      clock->remote_due = due < clock->remote_due ? due : clock->remote_due;
      read_breaks(cluster, &answer.reader);
      VEC_PUSH(self->answers, answer);
    }
  }
  return true;
}

static void end(Gathering *self) {
  VEC_EACH (answer, self->answers) {
    if (answer->reader.is_damaged)
      error_set(dispatch_failure(self->cluster->dispatch), WEIR_BAD_INPUT,
                "a worker's answer is malformed");
    record_reader_free(&answer->reader);
    buffer_free(&answer->bytes);
  }
  VEC_FREE(self->answers);
  VEC_FREE(self->heap);
  rows_free(&self->pieces);
  rows_free(&self->rows);
  self->cluster->is_gathering = false;
}

static bool precedes(const Answer *a, const Answer *b) {
  int order = moment_compare(&a->moment, &b->moment);
  return order ? order < 0 : a < b;
}

/* Puts it in the heap, if it has another entry. */
static void read_ahead(Gathering *self, Answer *answer) {
  if (!record_has_more(&answer->reader))
    return;
  answer->kind = get_count(&answer->reader);
  get_moment(&answer->reader, &answer->moment);
  HEAP_PUSH(self->heap, answer, precedes);
}

static Answer *take_earliest(Gathering *self) {
  Answer *top = self->heap.items[0];
  HEAP_DROP_FIRST(self->heap, precedes);
  return top;
}

static uint32_t width_of(const Remote *remote, bool has_sort_keys) {
  const WeirStatement *statement = remote->member->statement;
  if (remote->combiner)
    return (uint32_t)combiner_width(remote->combiner);
  if (statement->is_graph)
    return 4;
  return (uint32_t)(has_sort_keys ? statement->compiled.order.width : statement->compiled.visible);
}

static ReportTimes read_piece(Answer *answer, Rows *out) {
  RecordReader *reader = &answer->reader;
  ReportTimes times = {.time = get_difference(reader, answer->moment.words[AT_TIME])};
  times.open = get_difference(reader, WEIR_NO_TIME);
  times.close = get_difference(reader, WEIR_NO_TIME);
  uint64_t added = get_count(reader), count = added + get_count(reader);
  for (uint64_t i = 0; i < count && !reader->is_damaged; i++)
    get_terms(reader, rows_add(out, i < added ? 1 : -1), out->width);
  return times;
}

/* What a rule constructs in one round is a set. */
static void publish_graph(WeirStatement *rule, Rows *quads, ReportTimes times) {
  rows_consolidate(quads);
  ROWS_EACH (quad, quads)
    quad[quads->width] = 1;
  rows_sort(quads, &(RowOrder){.width = quads->width});
  remote_publish(rule, quads, times);
}

/* Partitions give the changes of a reset, which only a query in that mode shows. */
static void publish_news(const Gathering *self, WeirStatement *query, Rows *news,
                         ReportTimes times) {
  if (self->cluster->is_resetting && query->compiled.mode != WEIR_CHANGES)
    rows_clear(news);
  else
    remote_publish_news(query, news, times);
}

static void publish(Gathering *self, const Remote *remote, ReportTimes times) {
  WeirStatement *statement = remote->member->statement;
  if (remote->member->split != SPLIT_BY_KEY) {
    remote_publish(statement, &self->pieces, times);
  } else if (statement->is_graph) {
    publish_graph(statement, &self->pieces, times);
  } else if (!remote->combiner) {
    publish_news(self, statement, &self->pieces, times);
  } else {
    self->rows.width = (uint32_t)statement->compiled.order.width;
    if (statement->compiled.outlet->kind.is_whole)
      combiner_whole(remote->combiner, &self->pieces, &self->rows);
    else
      combiner_change(remote->combiner, &self->pieces, &self->rows);
    publish_news(self, statement, &self->rows, times);
  }
}

static void take_report(Gathering *self, Answer *answer) {
  TickMoment moment = answer->moment;
  const Remote *remote = remote_at(self->cluster, &moment);
  if (!remote) {
    record_damaged(&answer->reader);
    return;
  }
  bool is_in_pieces = remote->member->split == SPLIT_BY_KEY;
  self->pieces.count = 0;
  self->pieces.width = width_of(remote, is_in_pieces);
  ReportTimes times = read_piece(answer, &self->pieces);
  bool is_whole = !answer->reader.is_damaged;
  read_ahead(self, answer);
  while (is_in_pieces && self->heap.count && self->heap.items[0]->kind == ENTRY_REPORT &&
         moment_compare(&self->heap.items[0]->moment, &moment) == 0) {
    Answer *other = take_earliest(self);
    WeirTime time = read_piece(other, &self->pieces).time;
    times.time = time > times.time ? time : times.time;
    is_whole &= !other->reader.is_damaged;
    read_ahead(self, other);
  }
  if (is_whole && (!remote->is_broken || moment_compare(&moment, &remote->broken_at) < 0))
    publish(self, remote, times);
}

static void take_error(Gathering *self, Answer *answer) {
  WeirError error;
  get_error(&answer->reader, &error);
  const Remote *broken =
      answer->kind == ENTRY_BROKEN ? remote_at(self->cluster, &answer->moment) : NULL;
  bool is_news = !broken || !broken->member->statement->is_known_broken;
  if (broken)
    broken->member->statement->is_known_broken = true;
  if (answer->kind == ENTRY_REMOVED)
    answer->crew->adoption->failure = error;
  else if (is_news)
    engine_tell(self->cluster->engine, WEIR_NOTICE_FAILURE, &error);
  read_ahead(self, answer);
}

bool gather_round(Cluster *cluster, bool waits) {
  Gathering self = {.cluster = cluster};
  if (!begin(&self, waits))
    return false;
  VEC_EACH (answer, self.answers)
    read_ahead(&self, answer);
  while (self.heap.count) {
    Answer *answer = take_earliest(&self);
    const Adoption *adoption = answer->crew->adoption;
    if (adoption->program && !adoption->failure.status)
      (answer->kind == ENTRY_REPORT ? take_report : take_error)(&self, answer);
  }
  end(&self);
  return true;
}

static bool ask(Gathering *self, WireStep kind, uint64_t argument) {
  rounds_send_step(self->cluster, self->cluster->engine->clocks.items[0], kind, 0, argument);
  return begin(self, true);
}

static bool ask_for_rows(Gathering *self, const Remote *remote, Rows *out) {
  if (!ask(self, WIRE_CONTENTS, remote->member->statement->number))
    return false;
  VEC_EACH (answer, self->answers)
    for (size_t left = get_length(&answer->reader); left; left--)
      get_terms(&answer->reader, rows_add(out, get_signed(&answer->reader)), out->width);
  return true;
}

void gather_contents(Cluster *cluster, const Remote *remote, Rows *out) {
  Gathering self = {.cluster = cluster, .pieces.width = width_of(remote, true)};
  if (!ask_for_rows(&self, remote, remote->combiner ? &self.pieces : out))
    return;
  if (remote->combiner)
    combiner_whole(remote->combiner, &self.pieces, out);
  end(&self);
}

void gather_first_partials(Cluster *cluster, const Remote *remote) {
  const WeirStatement *query = remote->member->statement;
  const Compiled *compiled = &query->compiled;
  Gathering self = {.cluster = cluster,
                    .pieces.width = width_of(remote, true),
                    .rows.width = (uint32_t)compiled->order.width};
  if (!remote->combiner || compiled->outlet->kind.is_whole || !windows_have_had_events(query) ||
      !ask_for_rows(&self, remote, &self.pieces))
    return;
  combiner_change(remote->combiner, &self.pieces, &self.rows);
  end(&self);
}

typedef struct {
  const Store *other;
  Quads *missing;
} Comparison;

static bool note_if_missing(void *data, const Quad *quad) {
  const Comparison *comparison = data;
  if (!store_contains(comparison->other, quad))
    VEC_PUSH(*comparison->missing, *quad);
  return true;
}

static void subtract(const Store *store, const Store *other, Quads *out) {
  store_scan(store, &(Quad){.g = TERM_DEFAULT_GRAPH}, note_if_missing, &(Comparison){other, out});
  store_scan(store, &(Quad){0}, note_if_missing, &(Comparison){other, out});
}

/* Every partition started from the engine's store, and no two may change the same quad. */
static void find_changes(const Store *first, RecordReader *reader, Quads *deletes, Quads *inserts) {
  Quads quads = {0};
  get_quads(reader, &quads);
  Store *last = store_new(NULL);
  store_insert_all(last, quads.items, quads.count);
  subtract(first, last, deletes);
  subtract(last, first, inserts);
  store_free(last);
  VEC_FREE(quads);
}

typedef struct {
  uint64_t *counter, *total; /* a statement's, and the engine's */
  uint64_t growth;
} Count;

typedef VEC(Count) Counts;

/* A partition's counters started at the engine's too. */
static void read_count(RecordReader *reader, uint64_t *counter, uint64_t *total, Counts *out) {
  VEC_PUSH(*out, (Count){counter, total, get_count(reader) - *counter});
}

void gather_state(Cluster *cluster, bool with_store) {
  WeirEngine *engine = cluster->engine;
  WeirStats *stats = &engine->stats;
  Gathering self = {.cluster = cluster};
  if (!ask(&self, WIRE_STATE, with_store))
    return;
  Counts counts = {0};
  Quads deletes = {0}, inserts = {0};
  uint64_t emitted = cluster->emitted_at_start, rolled_back = 0;
  VEC_EACH (answer, self.answers) {
    const Part *part = answer->crew->part;
    emitted += get_count(&answer->reader) - cluster->emitted_at_start;
    rolled_back += get_count(&answer->reader);
    VEC_EACH (member, part->members) {
      WeirStatement *statement = (*member)->statement;
      read_count(&answer->reader, &statement->firings, &stats->firings, &counts);
      read_count(&answer->reader, &statement->passed_over, &stats->passed_over, &counts);
    }
    if (with_store && part->writes)
      find_changes(engine->store, &answer->reader, &deletes, &inserts);
  }
  stats->emitted = emitted;
  stats->rolled_back = rolled_back;
  VEC_EACH (count, counts) {
    *count->counter += count->growth;
    *count->total += count->growth;
  }
  VEC_EACH (quad, deletes)
    store_remove(engine->store, quad);
  store_insert_all(engine->store, inserts.items, inserts.count);
  VEC_FREE(counts);
  VEC_FREE(deletes);
  VEC_FREE(inserts);
  end(&self);
}
