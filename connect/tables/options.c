#include "connect/tables/options.h"

#include <string.h>
#include <strings.h>

const char *date_order_name(DateOrder order) {
  return order == DATES_DMY ? "dmy" : order == DATES_MDY ? "mdy" : "ymd";
}

const char *date_order_take(void *order, const char *value) {
  for (DateOrder each = DATES_DMY; each <= DATES_YMD; each++) {
    if (strcasecmp(value, date_order_name(each)) == 0) {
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
