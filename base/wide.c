#include "base/wide.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/table.h"

struct KeptWide {
  int count, exponent, capacity;
  bool negative;
  uint64_t limbs[];
};

/* Sets the magnitude from limbs that may have zeros at either end, and may be the value's own. */
static void assign(Wide *out, const uint64_t *limbs, int count, int exponent) {
  while (count && !limbs[count - 1])
    count--;
  for (; count && !*limbs; count--, exponent++)
    limbs++;
  words_copy(out->limbs, limbs, (size_t)count);
  out->count = count;
  out->exponent = count ? exponent : 0;
  out->negative = out->negative && count;
}

static int top(const Wide *value) {
  return value->exponent + value->count;
}

static uint64_t limb_at(const Wide *value, int place) {
  return place >= value->exponent && place < top(value) ? value->limbs[place - value->exponent] : 0;
}

static void from_magnitude(Wide *out, Uint128 magnitude, bool negative, int exponent) {
  const uint64_t limbs[] = {(uint64_t)magnitude, (uint64_t)(magnitude >> 64)};
  out->negative = negative;
  assign(out, limbs, 2, exponent);
}

void wide_from_integer(Wide *out, Int128 value) {
  from_magnitude(out, value < 0 ? -(Uint128)value : (Uint128)value, value < 0, 0);
}

void wide_from_double(Wide *out, double finite) {
  int power = 0;
  uint64_t mantissa = (uint64_t)(frexp(fabs(finite), &power) * 0x1p53);
  power -= 53;
  int shift = power & 63;
  from_magnitude(out, (Uint128)mantissa << shift, finite < 0, (power - shift) / 64);
}

static bool is_smaller(const Wide *a, const Wide *b, int low, int high) {
  for (int place = high - 1; place >= low; place--)
    if (limb_at(a, place) != limb_at(b, place))
      return limb_at(a, place) < limb_at(b, place);
  return false;
}

void wide_add(Wide *sum, const Wide *addend) {
  int low = sum->exponent < addend->exponent ? sum->exponent : addend->exponent;
  int count = (top(sum) > top(addend) ? top(sum) : top(addend)) - low + 1;
  assert(count > 0 && count <= WIDE_LIMBS);
  bool subtracts = sum->negative != addend->negative;
  bool swaps = subtracts && is_smaller(sum, addend, low, low + count);
  const Wide *first = swaps ? addend : sum;
  const Wide *second = swaps ? sum : addend;
  uint64_t limbs[WIDE_LIMBS];
  Int128 carry = 0;
  for (int i = 0; i < count; i++) {
    Int128 other = limb_at(second, low + i);
    carry += limb_at(first, low + i) + (subtracts ? -other : other);
    limbs[i] = (uint64_t)carry;
    carry >>= 64;
  }
  sum->negative = first->negative;
  assign(sum, limbs, count, low);
}

void wide_multiply(Wide *product, const Wide *a, const Wide *b) {
  int count = a->count + b->count;
  assert(count <= WIDE_LIMBS);
  memset(product->limbs, 0, (size_t)count * sizeof(uint64_t));
  for (int i = 0; i < a->count; i++) {
    Uint128 carry = 0;
    for (int j = 0; j < b->count; j++) {
      carry += (Uint128)a->limbs[i] * b->limbs[j] + product->limbs[i + j];
      product->limbs[i + j] = (uint64_t)carry;
      carry >>= 64;
    }
    product->limbs[i + b->count] = (uint64_t)carry;
  }
  product->negative = a->negative != b->negative;
  assign(product, product->limbs, count, a->exponent + b->exponent);
}

void wide_scale(Wide *value, int64_t factor) {
  uint64_t magnitude = factor < 0 ? -(uint64_t)factor : (uint64_t)factor;
  value->negative = value->count && value->negative != (factor < 0);
  if (magnitude == 1)
    return;
  assert(value->count < WIDE_LIMBS);
  Uint128 carry = 0;
  for (int i = 0; i < value->count; i++) {
    carry += (Uint128)value->limbs[i] * magnitude;
    value->limbs[i] = (uint64_t)carry;
    carry >>= 64;
  }
  value->limbs[value->count] = (uint64_t)carry;
  assign(value, value->limbs, value->count + 1, value->exponent);
}

bool wide_divide(Wide *value, uint64_t divisor, int lowest) {
  int count = top(value) - lowest;
  assert(lowest <= value->exponent && count >= 0 && count <= WIDE_LIMBS);
  uint64_t limbs[WIDE_LIMBS];
  Uint128 rest = 0;
  for (int i = count - 1; i >= 0; i--) {
    rest = rest << 64 | limb_at(value, lowest + i);
    limbs[i] = (uint64_t)(rest / divisor);
    rest %= divisor;
  }
  assign(value, limbs, count, lowest);
  return rest != 0;
}

bool wide_to_integer(const Wide *value, Int128 *out) {
  if (top(value) > 2 || limb_at(value, 1) >> 63)
    return false;
  Int128 magnitude = (Int128)limb_at(value, 1) << 64 | limb_at(value, 0);
  *out = value->negative ? -magnitude : magnitude;
  return true;
}

double wide_to_double(const Wide *value, bool was_cut) {
  if (!value->count)
    return 0;
  /* At least 65 bits are kept, so the lowest can stand for all that lie below it. */
  int low = top(value) - 2;
  Uint128 leading = (Uint128)limb_at(value, low + 1) << 64 | limb_at(value, low);
  double magnitude = ldexp((double)(leading | (was_cut || value->count > 2)), low * 64);
  return value->negative ? -magnitude : magnitude;
}

void wide_load(Wide *out, const KeptWide *kept) {
  out->negative = kept && kept->negative;
  if (kept)
    assign(out, kept->limbs, kept->count, kept->exponent);
  else
    out->count = out->exponent = 0;
}

void wide_keep(KeptWide **kept, const Wide *value) {
  if (!*kept || (*kept)->capacity < value->count) {
    int capacity = value->count + 1;
    *kept = mem_resize(*kept, 1, sizeof(KeptWide) + (size_t)capacity * sizeof(uint64_t));
    (*kept)->capacity = capacity;
  }
  (*kept)->count = value->count;
  (*kept)->exponent = value->exponent;
  (*kept)->negative = value->negative;
  words_copy((*kept)->limbs, value->limbs, (size_t)value->count);
}

void wide_accumulate(KeptWide **kept, const Wide *addend) {
  Wide sum;
  wide_load(&sum, *kept);
  wide_add(&sum, addend);
  wide_keep(kept, &sum);
}
