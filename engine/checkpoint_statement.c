#include "engine/checkpoint_statement.h"

#include "engine/service.h"
#include "rete/chain.h"
#include "rete/schedule.h"

static WeirEngine *engine_of(const WeirStatement *statement) {
  return statement->program->engine;
}

void statement_put_births(const WeirStatement *statement, RecordWriter *writer) {
  put_count(writer, statement->number);
  put_bytes(writer, statement->algebra->name, strlen(statement->algebra->name));
  put_count(writer, statement->compiled.births.count);
  VEC_EACH (birth, statement->compiled.births) {
    put_count(writer, birth->events);
    put_count(writer, birth->past);
  }
}

static void start_birth(void *data, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  WeirStatement *statement = data;
  const Channel *channel = network_channel(engine_of(statement)->network, source->stream.term);
  VEC_PUSH(statement->given_births, (Birth){.events = channel->events});
}

void statement_start_births(WeirStatement *statement, uint64_t past) {
  statement_each_source(statement->algebra, start_birth, statement);
  VEC_EACH (birth, statement->given_births)
    birth->past = past;
}

void statement_get_births(WeirStatement *statement, RecordReader *reader) {
  statement_start_births(statement, 0);
  statement->number = get_count(reader);
  /* Random values follow from it, and it may have been numbered among those it came with. */
  RecordBytes name = get_bytes(reader);
  ((Statement *)statement->algebra)->name = arena_text(&statement->arena, name.bytes, name.length);
  if (get_count(reader) != statement->given_births.count)
    record_damaged(reader);
  VEC_EACH (birth, statement->given_births) {
    birth->events = get_count(reader);
    birth->past = get_count(reader);
  }
}

/* NULL unless it is of that block and in the network. */
static WindowNode *window_of(const WeirStatement *statement, const SteppedWindow *stepped,
                             size_t block) {
  const Table *nodes = &engine_of(statement)->network->nodes;
  uint32_t id =
      table_find(nodes, (const uint64_t[]){stepped->digest.lasting, stepped->digest.exact});
  return id && stepped->block == block ? node_as_window(*(Node **)table_payload(nodes, id)) : NULL;
}

/* The windows of one block count alike, and the last, which tells of its closes, has every lane. */
void statement_put_lanes(const WeirStatement *statement, RecordWriter *writer) {
  for (size_t block = 0; block < statement->compiled.births.count; block++) {
    const WindowNode *last = NULL;
    VEC_EACH (stepped, statement->compiled.stepped) {
      const WindowNode *window = window_of(statement, stepped, block);
      last = window ? window : last;
    }
    put_count(writer, last ? last->lanes.count : 0);
    if (!last)
      continue;
    TABLE_EACH (id, &last->lanes) {
      put_term(writer, window_lane_at(last, id)->channel->stream);
      put_signed(writer, window_lane_at(last, id)->counted);
    }
  }
}

void statement_get_lanes(WeirStatement *statement, RecordReader *reader) {
  for (size_t block = 0; block < statement->compiled.births.count; block++) {
    for (size_t left = get_length(reader); left; left--) {
      Channel *channel = network_channel(engine_of(statement)->network, get_term(reader));
      int64_t counted = get_signed(reader);
      if (!channel->timeline) {
        record_damaged(reader);
        return;
      }
      VEC_EACH (stepped, statement->compiled.stepped) {
        WindowNode *window = window_of(statement, stepped, block);
        if (window)
          window_lane(window, channel, &(Term){0})->counted = counted;
      }
    }
  }
}

/* The planner's own variables have none. */
static const char *name_of(const WeirStatement *statement, Var var) {
  return var < statement->algebra->variable_count ? statement->algebra->variables[var].name : "";
}

static void put_names(const WeirStatement *statement, const Var *vars, size_t count,
                      RecordWriter *writer) {
  put_count(writer, count);
  for (size_t i = 0; i < count; i++)
    put_bytes(writer, name_of(statement, vars[i]), strlen(name_of(statement, vars[i])));
}

/* Sets `from` to the stored column of each variable, or COLUMN_NONE. Equal names pair up in order.
 * Returns the number of stored columns. */
static size_t get_names(const WeirStatement *statement, const Var *vars, size_t count,
                        RecordReader *reader, uint32_t *from) {
  size_t stored = get_length(reader);
  if (stored + 1 + STAMP_WIDTH > ROW_WIDTH_MAX)
    stored = record_damaged(reader);
  for (size_t i = 0; i < count; i++)
    from[i] = COLUMN_NONE;
  for (uint32_t column = 0; column < stored; column++) {
    RecordBytes name = get_bytes(reader);
    for (size_t i = 0; i < count; i++) {
      const char *own = name_of(statement, vars[i]);
      if (from[i] == COLUMN_NONE && strlen(own) == name.length &&
          memcmp(own, name.bytes, name.length) == 0) {
        from[i] = column;
        break;
      }
    }
  }
  return stored;
}

/* Inputs first, as a stamp's rows may hold the values of one below it. Those that are renewed at
 * every reading remember nothing. */
static NodeList lasting_stamps(const WeirStatement *statement) {
  NodeList nodes = {0};
  if (statement->compiled.outlet->stamps.count)
    return nodes;
  engine_of(statement)->network->walk++;
  node_collect(&statement->compiled.outlet->node, &nodes);
  size_t kept = 0;
  VEC_EACH (node, nodes)
    if (node_is_stamp(*node))
      nodes.items[kept++] = *node;
  nodes.count = kept;
  return nodes;
}

/* Each node's are a record of their own, to be read by whichever nodes take its place. */
static void put_stamps(const WeirStatement *statement, RecordWriter *writer) {
  NodeList nodes = lasting_stamps(statement);
  put_count(writer, nodes.count);
  VEC_EACH (node, nodes) {
    const Table *stamps = stamp_table(*node);
    size_t width = stamps->key_words - 1;
    RecordWriter own = record_writer();
    put_names(statement, stamp_place(*node)->vars, width, &own);
    TABLE_EACH (id, stamps) {
      put_terms(&own, table_key(stamps, id), width);
      put_count(&own, table_key(stamps, id)[width]);
      put_terms(&own, table_payload(stamps, id), STAMP_WIDTH);
    }
    put_count(writer, stamp_place(*node)->offset);
    put_bytes(writer, own.out.bytes, own.out.length);
    record_writer_free(&own);
  }
  VEC_FREE(nodes);
}

/* A row finds its stamp by the columns that it shares with the stored rows, and the number of its
 * copy. The entries that do are added to `found`. */
static void restamp(const WeirStatement *statement, Node *node, RecordReader *reader,
                    Table *found) {
  const Table *stamps = stamp_table(node);
  size_t width = stamps->key_words - 1;
  uint32_t from[ROW_WIDTH_MAX];
  size_t stored_width = get_names(statement, stamp_place(node)->vars, width, reader, from);
  Table stored;
  table_init(&stored, width + 1, STAMP_WIDTH * sizeof(Term));
  ROW_BUFFER(row);
  ROW_BUFFER(key);
  bool is_new = false;
  while (record_has_more(reader)) {
    get_terms(reader, row, stored_width);
    row_gather(key, row, (Columns){from, width});
    key[width] = get_count(reader);
    get_terms(reader, table_payload(&stored, table_insert(&stored, key, &is_new)), STAMP_WIDTH);
  }
  TABLE_EACH (id, stamps) {
    for (size_t i = 0; i <= width; i++)
      key[i] = i < width && from[i] == COLUMN_NONE ? 0 : table_key(stamps, id)[i];
    uint32_t match = table_find(&stored, key);
    if (match)
      table_insert(found, &(uint64_t){id}, &is_new);
    if (match && is_new)
      stamp_replace(node, id, table_payload(&stored, match));
  }
  table_free(&stored);
}

typedef struct {
  size_t offset;
  RecordBytes rows;
  size_t turn; /* among those with the same offset */
} StoredStamps;

static size_t turn_of(const NodeList *nodes, size_t index) {
  size_t turn = 0;
  for (size_t i = 0; i < index; i++)
    turn += stamp_place(nodes->items[i])->offset == stamp_place(nodes->items[index])->offset;
  return turn;
}

/* Returns how many of its rows found no stamp. It tries its own counterpart first, then the others
 * of its expression, and then all. */
static size_t restore_node(const WeirStatement *statement, Node *node, size_t turn,
                           const StoredStamps *stored, size_t count, RecordReader *reader) {
  Table found;
  table_init(&found, 1, 0);
  for (int distance = 0; distance < 3; distance++) {
    for (size_t i = 0; i < count && found.count < stamp_table(node)->count; i++) {
      if (distance != (stored[i].offset != stamp_place(node)->offset ? 2 : stored[i].turn != turn))
        continue;
      RecordReader rows = record_reader(stored[i].rows.bytes, stored[i].rows.length, reader->dict);
      restamp(statement, node, &rows, &found);
      if (rows.is_damaged)
        record_damaged(reader);
      record_reader_free(&rows);
    }
  }
  size_t missing = stamp_table(node)->count - found.count;
  table_free(&found);
  return missing;
}

static void get_stamps(WeirStatement *statement, RecordReader *reader) {
  size_t count = get_length(reader), missing = 0;
  StoredStamps *stored = mem_zalloc(count + 1, sizeof *stored);
  for (size_t i = 0; i < count; i++) {
    stored[i].offset = get_count(reader);
    stored[i].rows = get_bytes(reader);
    for (size_t earlier = 0; earlier < i; earlier++)
      stored[i].turn += stored[earlier].offset == stored[i].offset;
  }
  NodeList nodes = lasting_stamps(statement);
  for (size_t i = 0; i < nodes.count; i++) {
    missing += restore_node(statement, nodes.items[i], turn_of(&nodes, i), stored, count, reader);
    network_pass(engine_of(statement)->network);
  }
  if (missing)
    engine_notify(engine_of(statement), WEIR_NOTICE_WARNING,
                  "'%s' is planned differently than it was, and %zu of its rows have new values "
                  "of NOW(), RAND(), BNODE() or UUID()",
                  statement->algebra->name, missing);
  VEC_FREE(nodes);
  mem_free(stored);
}

static bool keeps_unread_changes(const Outlet *outlet) {
  return outlet->kind.is_gated && !outlet->kind.is_whole;
}

static void put_unread(const WeirStatement *statement, RecordWriter *writer) {
  const Outlet *outlet = statement->compiled.outlet;
  put_count(writer, keeps_unread_changes(outlet));
  if (!keeps_unread_changes(outlet))
    return;
  put_names(statement, statement->compiled.vars, outlet->news.width, writer);
  put_count(writer, outlet->kept.rows.count);
  TABLE_EACH (id, &outlet->kept.rows) {
    put_signed(writer, bag_entry(&outlet->kept, id)->weight);
    put_terms(writer, bag_row(&outlet->kept, id), outlet->news.width);
  }
}

static void get_unread(WeirStatement *statement, RecordReader *reader) {
  Outlet *outlet = statement->compiled.outlet;
  if (get_count(reader) != keeps_unread_changes(outlet))
    record_damaged(reader);
  if (!keeps_unread_changes(outlet))
    return;
  uint32_t from[ROW_WIDTH_MAX] = {0};
  size_t width = get_names(statement, statement->compiled.vars, outlet->news.width, reader, from);
  ROW_BUFFER(stored);
  ROW_BUFFER(row);
  bag_clear(&outlet->kept);
  for (size_t left = get_length(reader); left; left--) {
    int64_t weight = get_signed(reader);
    get_terms(reader, stored, width);
    row_gather(row, stored, (Columns){from, outlet->news.width});
    if (weight)
      bag_add(&outlet->kept, row, weight);
  }
}

static Node *schedule_of(const WeirStatement *statement) {
  return outlet_schedule(statement->compiled.outlet);
}

/* Each begins with its clock's number from 1, and a 0 ends them. */
static void put_alarms(const WeirStatement *statement, RecordWriter *writer) {
  const WeirEngine *engine = engine_of(statement);
  for (size_t i = 0; schedule_of(statement) && i < engine->clocks.count; i++) {
    AlarmState alarm;
    if (!schedule_get_alarm(schedule_of(statement), &engine->clocks.items[i]->timeline, &alarm))
      continue;
    put_count(writer, i + 1);
    put_count(writer, alarm.was_holding);
    put_signed(writer, alarm.due);
  }
  put_count(writer, 0);
}

static void get_alarms(WeirStatement *statement, RecordReader *reader) {
  WeirEngine *engine = engine_of(statement);
  for (uint64_t clock = get_count(reader); clock; clock = get_count(reader)) {
    AlarmState alarm = {.was_holding = get_count(reader)};
    alarm.due = get_signed(reader);
    if (clock > engine->clocks.count || !schedule_of(statement))
      record_damaged(reader);
    else
      schedule_set_alarm(schedule_of(statement), &engine->clocks.items[clock - 1]->timeline, alarm);
  }
}

#define COUNTERS_OF(statement)                                                                     \
  {                                                                                                \
    &(statement)->reports, &(statement)->added, &(statement)->removed, &(statement)->firings,      \
        &(statement)->passed_over                                                                  \
  }
#define TIMES_OF(statement)                                                                        \
  { &(statement)->last_time, &(statement)->last_open, &(statement)->last_close }

void statement_put_memory(const WeirStatement *statement, RecordWriter *writer) {
  const uint64_t *counters[] = COUNTERS_OF(statement);
  const WeirTime *times[] = TIMES_OF(statement);
  for (size_t i = 0; i < COUNT_OF(counters); i++)
    put_count(writer, *counters[i]);
  for (size_t i = 0; i < COUNT_OF(times); i++)
    put_signed(writer, *times[i]);
  put_count(writer, statement->last_count);
  put_count(writer, statement->last_rows.count);
  put_terms(writer, statement->last_rows.items, statement->last_rows.count);
  services_put(statement, writer);
  put_stamps(statement, writer);
  put_unread(statement, writer);
  put_alarms(statement, writer);
}

void statement_get_memory(WeirStatement *statement, RecordReader *reader) {
  uint64_t *counters[] = COUNTERS_OF(statement);
  WeirTime *times[] = TIMES_OF(statement);
  for (size_t i = 0; i < COUNT_OF(counters); i++)
    *counters[i] = get_count(reader);
  for (size_t i = 0; i < COUNT_OF(times); i++)
    *times[i] = get_time(reader);
  statement->last_count = get_count(reader);
  for (size_t left = get_length(reader); left; left--)
    VEC_PUSH(statement->last_rows, get_term(reader));
  terms_retain(statement->last_rows.items, statement->last_rows.count);
  if (statement->last_count * statement->compiled.visible != statement->last_rows.count)
    record_damaged(reader);
  services_get(statement, reader);
  get_stamps(statement, reader);
  get_unread(statement, reader);
  get_alarms(statement, reader);
  if (statement->compiled.outlet->kind.reader != READER_VIEW)
    rows_clear(&statement->compiled.outlet->news);
}
