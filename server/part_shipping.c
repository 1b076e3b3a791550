/* Sending what outlets hold.
 *
 * An outlet has one shipment under way at most, so what gathers meanwhile travels as a batch. A
 * shipment leaves through the outbox, and thus only once the input behind it is on disk. It goes
 * from the tick thread to the network thread, to a sending thread, and back the same way. */
#include <inttypes.h>

#include "base/error.h"
#include "server/log.h"
#include "server/parts.h"
#include "server/server.h"
#include "server/submission.h"

enum { MESSAGE_BYTES = 256 << 10 };
#define HEARTBEAT_TIME (300 * WEIR_MILLISECOND)
#define DELAY_MIN (100 * WEIR_MILLISECOND)
#define DELAY_MAX (5 * WEIR_SECOND)

typedef struct {
  Task task;
  Server *server;
  uint64_t serial;
  char *from, *to, *url;
  uint64_t inlet;
  Webhook *webhook; /* the outlet's, on loan */
  Buffer message;
  size_t count; /* of items */
  Mark mark;
  WeirError error;
} Shipment;

static void shipment_free(Shipment *shipment) {
  webhook_free(shipment->webhook);
  buffer_free(&shipment->message);
  mem_free(shipment->from);
  mem_free(shipment->to);
  mem_free(shipment->url);
  mem_free(shipment);
}

static void note_trouble(PartOutlet *outlet, const WeirError *error) {
  bool fails = error->status != WEIR_OK;
  Buffer line;
  if (fails == !outlet->trouble && log_begin(&line, fails ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO,
                                             fails ? "link_failing" : "link_recovered")) {
    json_add_text(&line, "part", outlet->part);
    if (fails)
      json_add_text(&line, "message", error->message);
    log_end(&line);
  }
  mem_free(outlet->trouble);
  outlet->trouble = fails ? mem_string(error->message) : NULL;
  outlet->is_connected = !fails;
  outlet->delay = fails ? back_off(outlet->delay, DELAY_MIN, DELAY_MAX) : 0;
  outlet->retry_at = fails ? steady_time() + outlet->delay : 0;
}

static void settle(PartOutlet *outlet, Shipment *shipment) {
  outlet->shipment = 0;
  outlet->webhook = shipment->webhook;
  shipment->webhook = NULL;
  note_trouble(outlet, &shipment->error);
  if (!outlet->is_connected)
    return;
  outlet->told = shipment->mark;
  for (size_t i = 0; i < shipment->count; i++) {
    outlet->sent += queue_first(&outlet->queue)->kind != ITEM_END;
    queue_drop_first(&outlet->queue);
  }
}

static void come_home(Task *task, void *place) {
  State *state = place;
  Shipment *shipment = CONTAINER_OF(task, Shipment, task);
  const Part *part = parts_find(state, shipment->from);
  for (size_t i = 0; part && i < part->ports.count; i++)
    VEC_EACH (outlet, part->ports.items[i].outlets)
      if ((*outlet)->shipment == shipment->serial)
        settle(*outlet, shipment);
  shipment_free(shipment);
  parts_ship(state);
}

static void on_sent(Task *task, void *place) {
  Server *server = place;
  server->jobs--;
  if (server->is_stopping)
    shipment_free(CONTAINER_OF(task, Shipment, task));
  else
    ticker_submit(server->ticker, task, come_home);
}

static void post(Task *task, void *place) {
  (void)place;
  Shipment *shipment = CONTAINER_OF(task, Shipment, task);
  Server *server = shipment->server;
  if (!shipment->webhook) {
    Buffer url = {0};
    buffer_printf(&url, "%s/parts/%s?inlet=%" PRIu64, shipment->url, shipment->to, shipment->inlet);
    shipment->webhook = webhook_to_peer(url.bytes, &server->options->remotes, &server->is_cancelled,
                                        &shipment->error);
    buffer_free(&url);
  }
  if (shipment->webhook)
    webhook_post(shipment->webhook, &shipment->message, &shipment->error);
  mailbox_post(&server->mailbox, task, on_sent);
}

static void on_applied(Submission *submission) {
  Shipment *shipment = submission->data;
  if (submission->outcome.problem.status)
    error_set(&shipment->error, WEIR_IO, "%s", submission->outcome.problem.error.message);
  on_sent(&shipment->task, shipment->server);
}

static void leave(Task *task, void *place) {
  Server *server = place;
  Shipment *shipment = CONTAINER_OF(task, Shipment, task);
  shipment->server = server;
  server->jobs++;
  if (server->is_stopping) {
    on_sent(task, server);
  } else if (shipment->url) {
    pool_submit(server->senders, task, post);
  } else {
    Submission *submission = submission_new(server, COMMAND_LINK_MESSAGE, &server_agent);
    Buffer inlet = {0};
    buffer_printf(&inlet, "%" PRIu64, shipment->inlet);
    submission->command.target = mem_string(shipment->to);
    submission->command.id = inlet.bytes;
    submission->command.text = shipment->message;
    shipment->message = (Buffer){0};
    submission->done = on_applied;
    submission->data = shipment;
    submit(submission);
  }
}

/* The mark must also hold for the items that stay behind, up to the end of their recording. */
static Mark mark_before(Mark mark, const Link *rest, const ItemQueue *queue) {
  for (; rest != &queue->items; rest = rest->next) {
    const Item *item = CONTAINER_OF(rest, Item, link);
    if (mark.pace != PACE_LIVE)
      return (Mark){PACE_RECORDED, item->key, item->key};
    if (item->key < mark.live)
      mark.live = mark.recorded = item->key;
  }
  return mark;
}

static void ship(const Part *part, PartOutlet *outlet) {
  State *state = part->state;
  Shipment *shipment = MEM_NEW(Shipment);
  *shipment = (Shipment){.serial = outlet->shipment = ++state->parts->shipments,
                         .from = mem_string(part->id),
                         .to = mem_string(outlet->part),
                         .url = mem_string(outlet->url),
                         .inlet = outlet->inlet,
                         .webhook = outlet->webhook};
  outlet->webhook = NULL;
  outlet->told_at = steady_time();
  RecordWriter items = record_writer(), head = record_writer();
  const Link *link = outlet->queue.items.next;
  for (; link != &outlet->queue.items && items.out.length < MESSAGE_BYTES; link = link->next) {
    put_item(&items, CONTAINER_OF(link, Item, link));
    shipment->count++;
  }
  shipment->mark = mark_before(part_mark(part), link, &outlet->queue);
  put_count(&head, LINK_FORMAT);
  put_signed(&head, outlet->epoch);
  put_mark(&head, shipment->mark);
  shipment->message = record_take(&head);
  buffer_add(&shipment->message, items.out.bytes, items.out.length);
  record_writer_free(&items);
  tasks_add(&state->outbox, &shipment->task, leave);
}

static bool has_new_mark(const Part *part, const PartOutlet *outlet) {
  Mark mark = part_mark(part);
  if (mark.pace != outlet->told.pace ||
      (mark.pace != PACE_LIVE && mark.recorded != outlet->told.recorded))
    return true;
  return mark.live != outlet->told.live && steady_time() - outlet->told_at >= HEARTBEAT_TIME;
}

static void ship_all(State *state, bool with_marks) {
  VEC_EACH (part, state->parts->all) {
    VEC_EACH (port, (*part)->ports) {
      VEC_EACH (each, port->outlets) {
        PartOutlet *outlet = *each;
        if (outlet->shipment || (outlet->retry_at && outlet->retry_at > steady_time()))
          continue;
        if (outlet->queue.count || !outlet->is_connected ||
            (with_marks && has_new_mark(*part, outlet)))
          ship(*part, outlet);
      }
    }
  }
}

void parts_ship(State *state) {
  if (state->parts->is_shipping)
    ship_all(state, false);
}

static void end_sweep(Task *task, void *place) {
  ((Server *)place)->is_sweeping_parts = false;
  mem_free(task);
}

static void sweep(Task *task, void *place) {
  State *state = place;
  state->parts->is_shipping = true;
  ship_all(state, true);
  tasks_add(&state->outbox, task, end_sweep);
}

void parts_sweep(Server *server) {
  if (!server->state->has_parts || server->is_sweeping_parts || server->is_stopping)
    return;
  server->is_sweeping_parts = true;
  ticker_submit(server->ticker, MEM_NEW(Task), sweep);
}
