#include "connect/tables/options.h"

#include <string.h>
#include <strings.h>

const char *date_order_take(void *order, const char *value) {
  static const char *const names[] = {
      [DATES_DMY] = "dmy", [DATES_MDY] = "mdy", [DATES_YMD] = "ymd"};
  for (DateOrder each = DATES_DMY; each <= DATES_YMD; each++) {
    if (strcasecmp(value, names[each]) == 0) {
      *(DateOrder *)order = each;
      return NULL;
    }
  }
  return "expected dmy, mdy or ymd";
}

const char *decimal_take(void *decimal, const char *value) {
  bool is_comma = strcmp(value, "comma") == 0;
  *(char *)decimal = is_comma ? ',' : '.';
  return is_comma || strcmp(value, "point") == 0 ? NULL : "expected point or comma";
}
