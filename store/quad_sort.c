/* A radix sort from the top. Each step spreads a run over the range that its terms really span,
 * so ids that share their high bits cost no passes. */
#include "store/quad_sort.h"

#include <string.h>

enum { DIGIT_BITS_MAX = 10, INSERTION_RUN = 24 };

typedef struct {
  const uint8_t *positions;
  unsigned count;
} SortOrder;

/* A quad's bucket is (term - least) >> shift. */
typedef struct {
  unsigned position, shift;
  Term least;
  size_t buckets;
} Digit;

static size_t digit_of(const Digit *digit, const Quad *quad) {
  return (quad_get(quad, digit->position) - digit->least) >> digit->shift;
}

static bool precedes(const Quad *a, const Quad *b, SortOrder order) {
  for (unsigned i = 0; i < order.count; i++)
    if (quad_get(a, order.positions[i]) != quad_get(b, order.positions[i]))
      return quad_get(a, order.positions[i]) < quad_get(b, order.positions[i]);
  return false;
}

/* `from` may be `to`. */
static void insertion_sort(const Quad *from, Quad *to, size_t count, SortOrder order) {
  for (size_t i = 0; i < count; i++) {
    Quad quad = from[i];
    size_t at = i;
    for (; at && precedes(&quad, &to[at - 1], order); at--)
      to[at] = to[at - 1];
    to[at] = quad;
  }
}

static Digit choose_digit(const Quad *quads, size_t count, unsigned position) {
  Term least = UINT64_MAX, greatest = 0;
  for (size_t i = 0; i < count; i++) {
    Term term = quad_get(&quads[i], position);
    least = term < least ? term : least;
    greatest = term > greatest ? term : greatest;
  }
  Digit digit = {.position = position, .least = least};
  size_t most = count < 1 << DIGIT_BITS_MAX ? count : 1 << DIGIT_BITS_MAX;
  while ((greatest - least) >> digit.shift >= most)
    digit.shift++;
  digit.buckets = ((greatest - least) >> digit.shift) + 1;
  return digit;
}

/* Not inlined, to keep its array out of the recursion. */
__attribute__((noinline)) static void distribute(const Quad *from, Quad *to, size_t count,
                                                 Digit digit) {
  size_t starts[(1 << DIGIT_BITS_MAX) + 1];
  memset(starts, 0, (digit.buckets + 1) * sizeof *starts);
  for (size_t i = 0; i < count; i++)
    starts[digit_of(&digit, &from[i]) + 1]++;
  for (size_t i = 1; i < digit.buckets; i++)
    starts[i] += starts[i - 1];
  for (size_t i = 0; i < count; i++)
    to[starts[digit_of(&digit, &from[i])]++] = from[i];
}

/* Sorts `run` into `home`, which is either `run` or `spare`. */
static void sort_run(Quad *run, Quad *spare, Quad *home, size_t count, SortOrder order) {
  for (; count > INSERTION_RUN && order.count; order.positions++, order.count--) {
    Digit digit = choose_digit(run, count, order.positions[0]);
    if (digit.buckets == 1)
      continue;
    distribute(run, spare, count, digit);
    for (size_t start = 0, end = 0; start < count; start = end) {
      size_t bucket = digit_of(&digit, &spare[start]);
      while (end < count && digit_of(&digit, &spare[end]) == bucket)
        end++;
      sort_run(spare + start, run + start, home + start, end - start, order);
    }
    return;
  }
  if (order.count)
    insertion_sort(run, home, count, order);
  else if (run != home)
    memcpy(home, run, count * sizeof *run);
}

void quads_sort(Quad *quads, Quad *scratch, size_t count, const uint8_t *positions,
                unsigned position_count) {
  sort_run(quads, scratch, quads, count, (SortOrder){positions, position_count});
}
