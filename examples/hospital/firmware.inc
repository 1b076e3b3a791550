/* Stands in for a patient's sensor: it makes up a minute of readings, and prints those that the
 * generated part lets pass. It goes after the part, in one file. On an AVR, `put` would write to
 * the radio. */
#include <stdio.h>

static void put(char byte) {
  (void)putchar(byte);
}

static void emit(const weir_result *result) {
  weir_print(result, put);
}

int main(void) {
  for (int16_t second = 0; second < 60; second++) {
    weir_reading reading = {.time = INT64_C(1577869200000) + 1000 * (int64_t)second,
                            .a_Pat_ID = 7,
                            .a_Heartbeat = (int16_t)(second == 30 ? 172 : 70 + second % 9),
                            .a_Temperature = 371};
    weir_push(&reading, emit);
  }
  return 0;
}
