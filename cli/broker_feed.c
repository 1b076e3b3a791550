#include "cli/broker_feed.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "connect/broker.h"
#include "connect/line_file.h"
#include "connect/threads.h"
#include "connect/url_label.h"

struct BrokerFeed {
  Broker *broker;
  char *label;
  int descriptor;
  pthread_t thread;
  bool has_thread;
  _Atomic bool is_closed;
  WeirError failure;
};

static size_t open_feeds;

static bool on_message(void *data, const BrokerMessage *message) {
  BrokerFeed *feed = data;
  return write_patiently(feed->descriptor, message->bytes, message->length, &feed->is_closed) &&
         write_patiently(feed->descriptor, "\n", 1, &feed->is_closed);
}

static void *receive(void *data) {
  BrokerFeed *feed = data;
  while (!feed->is_closed && broker_turn(feed->broker, &feed->failure) == WEIR_OK)
    continue;
  error_place(&feed->failure, feed->label, 0, 0);
  (void)close(feed->descriptor);
  feed->descriptor = -1;
  return NULL;
}

static WeirStatus start(BrokerFeed *feed, const char *url, int *descriptor, WeirError *error) {
  const char *refusal = broker_url_refusal(url, true);
  int ends[2];
  if (refusal || pipe(ends) != 0)
    return error_set(error, WEIR_IO, "%s", refusal ? refusal : strerror(errno));
  feed->descriptor = ends[1];
  (void)fcntl(ends[0], F_SETFL, O_NONBLOCK);
  (void)fcntl(ends[1], F_SETFL, O_NONBLOCK);
  feed->broker = broker_open(
      &(BrokerOptions){
          .url = url, .sink = on_message, .data = feed, .is_cancelled = &feed->is_closed},
      error);
  feed->has_thread = feed->broker && thread_start(&feed->thread, "weir-connect", receive, feed);
  if (feed->has_thread) {
    *descriptor = ends[0];
    return WEIR_OK;
  }
  (void)close(ends[0]);
  return feed->broker ? error_set(error, WEIR_IO, "cannot start a thread") : WEIR_IO;
}

BrokerFeed *broker_feed_open(const char *url, int *descriptor, WeirError *error) {
  if (!open_feeds++)
    brokers_start();
  BrokerFeed *feed = MEM_NEW(BrokerFeed);
  feed->label = url_label(url);
  feed->descriptor = -1;
  if (start(feed, url, descriptor, error) == WEIR_OK)
    return feed;
  error_place(error, feed->label, 0, 0);
  broker_feed_close(feed);
  return NULL;
}

const WeirError *broker_feed_failure(BrokerFeed *feed) {
  if (feed->has_thread)
    pthread_join(feed->thread, NULL);
  feed->has_thread = false;
  return &feed->failure;
}

void broker_feed_close(BrokerFeed *feed) {
  if (!feed)
    return;
  feed->is_closed = true;
  broker_feed_failure(feed);
  broker_close(feed->broker);
  if (feed->descriptor >= 0)
    (void)close(feed->descriptor);
  mem_free(feed->label);
  mem_free(feed);
  if (!--open_feeds)
    brokers_stop();
}
