/* bench-pace OUT IN RATE COUNT < FRAME
 *
 * Writes a WebSocket frame to the open socket OUT, COUNT times at RATE a second, whether or not
 * replies keep up. Prints the median and the 99th percentile, in microseconds, of the time from
 * each write until one frame has come on IN. Whatever comes on OUT, if that is another socket, is
 * discarded. The first tenth warms up, and is not counted. */
#define _GNU_SOURCE
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/buffer.h"
#include "connect/system_time.h"

enum { READ_SIZE = 1 << 16, SILENT_SECONDS_MAX = 30 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static void read_some(int descriptor, Buffer *input) {
  ssize_t length = read(descriptor, buffer_reserve(input, READ_SIZE), READ_SIZE);
  if (length <= 0)
    exit(1);
  input->length += (size_t)length;
}

/* Removes the whole frames, none of which may be over 64 KiB, and returns how many they were. */
static size_t take_frames(Buffer *input) {
  size_t frames = 0;
  size_t used = 0;
  for (; input->length - used >= 4; frames++) {
    const unsigned char *head = (const unsigned char *)input->bytes + used;
    size_t size = head[1] < 126 ? 2U + head[1] : 4U + head[2] * 256U + head[3];
    if (size > input->length - used)
      break;
    used += size;
  }
  memmove(input->bytes, input->bytes + used, input->length - used);
  input->length -= used;
  return frames;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
  if (argc != 5)
    return 2;
  int out = (int)strtol(argv[1], NULL, 10);
  int in = (int)strtol(argv[2], NULL, 10);
  double gap = 1e6 / strtod(argv[3], NULL);
  size_t count = strtoul(argv[4], NULL, 10);
  Buffer frame = {0};
  Buffer input = {0};
  Buffer discarded = {0};
  read_some(STDIN_FILENO, &frame);
  prctl(PR_SET_TIMERSLACK, 1UL);

  double *times = mem_zalloc(count, sizeof *times);
  double start = now();
  for (size_t sent = 0, received = 0; received < count;) {
    double wait = sent < count ? start + (double)sent * gap - now() : SILENT_SECONDS_MAX * 1e6;
    if (wait <= 0) {
      times[sent++] = now();
      if (write(out, frame.bytes, frame.length) != (ssize_t)frame.length)
        return 1;
    }
    struct timespec timeout = timespec_of(wait > 0 ? (WeirTime)wait : 0);
    struct pollfd sockets[] = {{.fd = in, .events = POLLIN}, {.fd = out, .events = POLLIN}};
    if (ppoll(sockets, in == out ? 1 : 2, &timeout, NULL) == 0 && wait >= SILENT_SECONDS_MAX * 1e6)
      return 1;
    if (sockets[0].revents) {
      read_some(in, &input);
      double arrival = now();
      for (size_t frames = take_frames(&input); frames && received < sent; frames--, received++)
        times[received] = arrival - times[received];
    }
    if (sockets[1].revents)
      read_some(out, &discarded);
    discarded.length = 0;
  }
  double *counted = times + count / 10;
  count -= count / 10;
  qsort(counted, count, sizeof *counted, compare);
  printf("%.1f %.1f\n", counted[count / 2], counted[count * 99 / 100]);
  buffer_free(&frame);
  buffer_free(&input);
  buffer_free(&discarded);
  mem_free(times);
  return 0;
}
