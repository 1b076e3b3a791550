#include "cluster/dispatch.h"

#include <inttypes.h>

#include "base/error.h"
#include "cluster/links.h"
#include "cluster/shelf.h"
#include "cluster/wire.h"
#include "connect/system_time.h"

#define FIRST_WORKER_WAIT (3 * WEIR_SECOND)
#define OTHER_WORKERS_WAIT (50 * WEIR_MILLISECOND)
#define PATIENCE_STEP (100 * WEIR_MILLISECOND)
#define LEASE_MARGIN (3600 * WEIR_SECOND)
#define LEASE_WAIT_MAX (10000 * LEASE_MARGIN) /* --cluster-wait may be endless */

/* A checkpoint is also due once the rounds that it would free are this large, and larger than it.
 */
enum { KEPT_BYTES_MAX = 16 << 20, ROUNDS_IN_FLIGHT_MAX = 16 };

typedef struct {
  uint64_t link;
  char name[PEER_NAME_SIZE];
} Worker;

typedef struct {
  Buffer bytes;
  size_t offset;
} Answer;

typedef struct {
  uint64_t link, assignment; /* 0 while it has no worker */
  uint64_t label;            /* of its checkpoint; 0 if that is the team's first */
  Buffer receipt;
  size_t checkpoint_bytes;
  WeirTime checkpoint_due;
  uint64_t asked_label; /* of the checkpoint to come after the round `asked_round`, or 0 */
  size_t asked_round;

  uint64_t rounds_before; /* that its checkpoint covers */
  VEC(Buffer) rounds;     /* since */
  size_t kept_bytes;
  size_t sent, heard; /* of those, in this assignment */
  size_t answered;    /* in any */
  VEC(Answer) answers;
} Slot;

struct Team {
  char *name;
  Buffer description;
  uint64_t first_label;
  VEC(Slot) slots;
};

struct Dispatch {
  ClusterOptions options;
  Shelf shelf;
  natsSubscription *lease;
  Links *links;
  VEC(Worker) workers;
  VEC(Team *) teams;
  uint64_t last_number; /* of an assignment or a label */
  bool must_place, has_warned_of_checkpoints;
  WeirTime retry_at, troubled_since; /* 0 unless a checkpoint could not be read */
  WeirError failure;
};

#define SLOTS_EACH(slot, dispatch)                                                                 \
  VEC_EACH (slot##_team, (dispatch)->teams)                                                        \
    VEC_EACH (slot, (*slot##_team)->slots)

PRINTF_LIKE(2, 3) static void warn(const Dispatch *self, const char *format, ...) {
  WeirError warning;
  va_list arguments;
  va_start(arguments, format);
  error_vset(&warning, WEIR_OK, format, arguments);
  va_end(arguments);
  self->options.on_warning(warning.message);
}

static RecordWriter start_message(MessageKind kind, const Slot *slot) {
  RecordWriter writer = record_writer();
  put_count(&writer, kind);
  put_count(&writer, slot->assignment);
  return writer;
}

static void send_message(const Dispatch *self, const Slot *slot, RecordWriter *writer) {
  links_send(self->links, slot->link, &writer->out);
  record_writer_free(writer);
}

static bool is_checkpoint_due(const Slot *slot) {
  return !slot->asked_label && slot->sent + 1 == slot->rounds.count &&
         (steady_time() >= slot->checkpoint_due ||
          (slot->kept_bytes > KEPT_BYTES_MAX && slot->kept_bytes > slot->checkpoint_bytes));
}

static void send_rounds(Dispatch *self, Slot *slot) {
  while (slot->link && slot->sent < slot->rounds.count &&
         slot->sent - slot->heard < ROUNDS_IN_FLIGHT_MAX) {
    bool asks = is_checkpoint_due(slot);
    if (asks) {
      slot->asked_label = ++self->last_number;
      slot->asked_round = slot->sent;
    }
    const Buffer *round = &slot->rounds.items[slot->sent++];
    RecordWriter writer = start_message(MESSAGE_ROUND, slot);
    put_count(&writer, asks ? slot->asked_label : 0);
    put_bytes(&writer, round->bytes, round->length);
    send_message(self, slot, &writer);
  }
}

static void unassign(Dispatch *self, Slot *slot) {
  if (slot->link) {
    RecordWriter writer = start_message(MESSAGE_DROP, slot);
    send_message(self, slot, &writer);
  }
  if (slot->asked_label)
    shelf_discard(self->shelf, slot->asked_label);
  slot->link = slot->assignment = slot->asked_label = 0;
  slot->sent = slot->heard = 0;
  self->must_place = true;
}

static void assign(Dispatch *self, const Team *team, Slot *slot, uint64_t link) {
  unassign(self, slot);
  slot->link = link;
  slot->assignment = ++self->last_number;
  size_t index = (size_t)(slot - team->slots.items);
  Buffer label = {0};
  buffer_printf(&label, "partition %zu of %zu of '%s'", index + 1, team->slots.count, team->name);
  RecordWriter writer = start_message(MESSAGE_START, slot);
  put_bytes(&writer, label.bytes, label.length);
  put_count(&writer, self->shelf.job);
  put_count(&writer, slot->rounds_before);
  put_bytes(&writer, slot->receipt.bytes, slot->receipt.length);
  put_count(&writer, index);
  put_bytes(&writer, team->description.bytes, team->description.length);
  send_message(self, slot, &writer);
  buffer_free(&label);
  send_rounds(self, slot);
}

static size_t load_of(const Team *team, uint64_t link) {
  size_t load = 0;
  VEC_EACH (slot, team->slots)
    load += slot->link == link;
  return load;
}

/* The worker with the least of this team, and of those, with the least of all. */
static uint64_t idlest_for(const Dispatch *self, const Team *team) {
  uint64_t best = 0, least = UINT64_MAX;
  VEC_EACH (worker, self->workers) {
    uint64_t load = (uint64_t)load_of(team, worker->link) << 32;
    for (size_t i = 0; load < least && i < self->teams.count; i++)
      load += load_of(self->teams.items[i], worker->link);
    best = load < least ? worker->link : best;
    least = load < least ? load : least;
  }
  return best;
}

static void place(Dispatch *self) {
  if (!self->must_place || !self->workers.count || steady_time() < self->retry_at)
    return;
  SLOTS_EACH(slot, self)
  if (!slot->link)
    assign(self, *slot_team, slot, idlest_for(self, *slot_team));
  SLOTS_EACH(slot, self) {
    uint64_t idlest = idlest_for(self, *slot_team);
    if (load_of(*slot_team, slot->link) > load_of(*slot_team, idlest) + 1)
      assign(self, *slot_team, slot, idlest);
  }
  self->must_place = false;
}

static void lose_worker(Dispatch *self, const LinkNews *news) {
  size_t moved = 0;
  for (size_t i = self->workers.count; i--;)
    if (self->workers.items[i].link == news->link)
      self->workers.items[i] = VEC_POP(self->workers);
  SLOTS_EACH(slot, self) {
    if (slot->link == news->link) {
      unassign(self, slot);
      moved++;
    }
  }
  if (moved)
    warn(self, "lost touch with the worker %s: %zu partition%s will resume from a checkpoint",
         news->name, moved, moved == 1 ? "" : "s");
}

static void take_checkpoint(Dispatch *self, Slot *slot, RecordBytes receipt) {
  if (slot->label)
    shelf_discard(self->shelf, slot->label);
  slot->label = slot->asked_label;
  slot->receipt.length = 0;
  buffer_add(&slot->receipt, receipt.bytes, receipt.length);
  RecordReader reader = record_reader(receipt.bytes, receipt.length, NULL);
  slot->checkpoint_bytes = get_count(&reader);
  size_t covered = slot->heard;
  for (size_t i = 0; i < covered; i++) {
    slot->kept_bytes -= slot->rounds.items[i].length;
    buffer_free(&slot->rounds.items[i]);
  }
  slot->rounds.count -= covered;
  memmove(slot->rounds.items, slot->rounds.items + covered, slot->rounds.count * sizeof(Buffer));
  slot->rounds_before += covered;
  slot->sent -= covered;
  slot->answered -= covered;
  slot->heard = 0;
}

/* The next is tried after the interval, or when twice as much is kept. */
static void miss_checkpoint(Dispatch *self, Slot *slot, const char *why) {
  shelf_discard(self->shelf, slot->asked_label);
  slot->checkpoint_bytes = 2 * slot->kept_bytes;
  if (why && !self->has_warned_of_checkpoints)
    warn(self, "%s; the events since the last one are kept in memory meanwhile", why);
  self->has_warned_of_checkpoints |= why != NULL;
}

static void take_done(Dispatch *self, Slot *slot, RecordReader *reader, Buffer *message) {
  RecordBytes receipt = get_bytes(reader);
  char *why_none = get_string(reader);
  bool was_asked = slot->asked_label && slot->asked_round == slot->heard;
  self->troubled_since = 0;
  if (slot->heard++ == slot->answered) {
    slot->answered++;
    VEC_PUSH(slot->answers, (Answer){*message, (size_t)(reader->at - message->bytes)});
    *message = (Buffer){0};
  }
  if (was_asked && receipt.length)
    take_checkpoint(self, slot, receipt);
  else if (was_asked)
    miss_checkpoint(self, slot, why_none);
  if (was_asked) {
    slot->asked_label = 0;
    slot->checkpoint_due = steady_time() + self->options.checkpoint_interval;
  }
  mem_free(why_none);
  send_rounds(self, slot);
}

static void take_message(Dispatch *self, Slot *slot, uint64_t kind, RecordReader *reader,
                         LinkNews *news) {
  if (kind == MESSAGE_DONE && slot->heard < slot->sent) {
    take_done(self, slot, reader, &news->message);
    return;
  }
  WeirError why;
  get_error(reader, &why);
  WeirTime now = steady_time();
  self->troubled_since = self->troubled_since ? self->troubled_since : now;
  self->retry_at = now + PATIENCE_STEP;
  unassign(self, slot);
  if (kind != MESSAGE_AGAIN || now - self->troubled_since > self->options.wait)
    error_set(&self->failure, WEIR_IO, "the worker %s cannot go on: %s", news->name, why.message);
}

static bool take_news(Dispatch *self, WeirTime deadline) {
  LinkNews news;
  if (!links_next(self->links, deadline, &news))
    return false;
  if (news.kind == LINK_UP) {
    VEC_PUSH(self->workers, (Worker){.link = news.link});
    memcpy(VEC_LAST(self->workers).name, news.name, sizeof news.name);
    self->must_place = true;
  } else if (news.kind == LINK_DOWN) {
    lose_worker(self, &news);
  } else if (news.kind == LINK_STRANGER) {
    warn(self, "the worker %s runs another version of weir, and is not used", news.name);
  } else {
    RecordReader reader = record_reader(news.message.bytes, news.message.length, NULL);
    uint64_t kind = get_count(&reader), assignment = get_count(&reader);
    SLOTS_EACH(slot, self)
    if (slot->link == news.link && slot->assignment == assignment)
      take_message(self, slot, kind, &reader, &news);
  }
  buffer_free(&news.message);
  return true;
}

static void take_all_news(Dispatch *self) {
  while (take_news(self, 0)) {
  }
  place(self);
}

static bool should_stop(const Dispatch *self) {
  return self->options.should_stop && self->options.should_stop();
}

static bool wait_for_workers(Dispatch *self, size_t count, WeirDuration wait) {
  WeirTime deadline = steady_time() + wait;
  while (self->workers.count < count && steady_time() < deadline && !should_stop(self))
    take_news(self, steady_time() + (wait < PATIENCE_STEP ? wait : PATIENCE_STEP));
  return self->workers.count >= count;
}

static bool all_have_answers(const Dispatch *self) {
  SLOTS_EACH(slot, self)
  if (!slot->answers.count)
    return false;
  return true;
}

bool dispatch_has_answers(Dispatch *dispatch, bool waits) {
  take_all_news(dispatch);
  while (waits && !dispatch->failure.status && !all_have_answers(dispatch)) {
    if (!wait_for_workers(dispatch, 1, dispatch->options.wait))
      error_set(&dispatch->failure, WEIR_IO, "%s, and the wait for it is over (--cluster-wait)",
                natsConnection_Status(dispatch->shelf.connection) == NATS_CONN_STATUS_CONNECTED
                    ? "no worker is left to take over"
                    : "the NATS server has gone");
    place(dispatch);
    take_news(dispatch, steady_time() + PATIENCE_STEP);
    take_all_news(dispatch);
  }
  return !dispatch->failure.status && all_have_answers(dispatch);
}

Buffer dispatch_take_answer(Team *team, unsigned index, size_t *offset) {
  Slot *slot = &team->slots.items[index];
  Answer first = slot->answers.items[0];
  memmove(slot->answers.items, slot->answers.items + 1, --slot->answers.count * sizeof first);
  *offset = first.offset;
  return first.bytes;
}

void dispatch_round(Dispatch *dispatch, Team *team, unsigned index, Buffer round) {
  Slot *slot = &team->slots.items[index];
  VEC_PUSH(slot->rounds, round);
  slot->kept_bytes += round.length;
  send_rounds(dispatch, slot);
}

Team *dispatch_add(Dispatch *dispatch, const char *name, unsigned count, Buffer description,
                   Buffer checkpoint, WeirError *error) {
  Team *team = MEM_NEW(Team);
  *team = (Team){mem_string(name), description, .first_label = ++dispatch->last_number};
  VEC_PUSH(dispatch->teams, team);
  Buffer receipt = {0};
  WeirStatus status = shelf_put(dispatch->shelf, team->first_label, &checkpoint, &receipt, error);
  for (unsigned i = 0; status == WEIR_OK && i < count; i++) {
    VEC_PUSH(team->slots,
             (Slot){.checkpoint_bytes = checkpoint.length,
                    .checkpoint_due = steady_time() + dispatch->options.checkpoint_interval});
    buffer_add(&VEC_LAST(team->slots).receipt, receipt.bytes, receipt.length);
  }
  buffer_free(&receipt);
  buffer_free(&checkpoint);
  if (status != WEIR_OK) {
    dispatch_remove(dispatch, team);
    return NULL;
  }
  dispatch->must_place = true;
  take_all_news(dispatch);
  return team;
}

static void team_free(Team *team) {
  VEC_EACH (slot, team->slots) {
    VEC_EACH (round, slot->rounds)
      buffer_free(round);
    VEC_EACH (answer, slot->answers)
      buffer_free(&answer->bytes);
    VEC_FREE(slot->rounds);
    VEC_FREE(slot->answers);
    buffer_free(&slot->receipt);
  }
  VEC_FREE(team->slots);
  buffer_free(&team->description);
  mem_free(team->name);
  mem_free(team);
}

void dispatch_remove(Dispatch *dispatch, Team *team) {
  VEC_EACH (slot, team->slots) {
    unassign(dispatch, slot);
    if (slot->label)
      shelf_discard(dispatch->shelf, slot->label);
  }
  shelf_discard(dispatch->shelf, team->first_label);
  VEC_REMOVE(dispatch->teams, team);
  team_free(team);
}

size_t dispatch_worker_count(Dispatch *dispatch) {
  take_all_news(dispatch);
  return dispatch->workers.count;
}

WeirError *dispatch_failure(Dispatch *dispatch) {
  return &dispatch->failure;
}

static WeirStatus find_workers(Dispatch *self, WeirError *error) {
  size_t wanted = self->options.workers;
  WeirDuration wait = self->options.wait;
  if (wait_for_workers(self, wanted ? wanted : 1,
                       wanted || wait < FIRST_WORKER_WAIT ? wait : FIRST_WORKER_WAIT)) {
    wait_for_workers(self, SIZE_MAX, wanted ? 0 : OTHER_WORKERS_WAIT);
    return WEIR_OK;
  }
  if (self->workers.count)
    return error_set(error, WEIR_IO, "only %zu of the %zu workers answered", self->workers.count,
                     wanted);
  return error_set(error, WEIR_IO,
                   "no worker answered on the NATS server: start one with 'weir worker --cluster "
                   "URL'");
}

static WeirStatus open_shelf(Dispatch *self, Shelf shelf, WeirError *error) {
  WeirDuration wait = self->options.wait < LEASE_WAIT_MAX ? self->options.wait : LEASE_WAIT_MAX;
  shelves_delete_abandoned(shelf.connection);
  WeirStatus status = shelf_create(shelf, wait + LEASE_MARGIN, &self->lease, error);
  if (status == WEIR_OK)
    self->shelf = shelf;
  return status;
}

Dispatch *dispatch_open(const ClusterOptions *options, WeirError *error) {
  Dispatch *self = MEM_NEW(Dispatch);
  self->options = *options;
  NatsChoices choices = {.name = "weir coordinator", .reconnects = true, .sends_at_once = true};
  Shelf shelf = {nats_connect(options->url, &choices, error), random_id()};
  self->shelf.connection = shelf.connection;
  self->links = shelf.connection ? links_open(shelf.connection, NULL, error) : NULL;
  if (self->links && find_workers(self, error) == WEIR_OK &&
      open_shelf(self, shelf, error) == WEIR_OK)
    return self;
  dispatch_close(self);
  return NULL;
}

void dispatch_close(Dispatch *dispatch) {
  if (!dispatch)
    return;
  links_close(dispatch->links);
  WeirError error;
  if (dispatch->shelf.job && shelf_delete(dispatch->shelf, &error) != WEIR_OK)
    warn(dispatch, "%s", error.message);
  natsSubscription_Destroy(dispatch->lease);
  natsConnection_Destroy(dispatch->shelf.connection);
  VEC_EACH (team, dispatch->teams)
    team_free(*team);
  VEC_FREE(dispatch->teams);
  VEC_FREE(dispatch->workers);
  mem_free(dispatch);
}
