#include "cli/limit_options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/limit.h"

#define MEBIBYTE (UINT64_C(1) << 20)
#define STACK_BYTES (16 * MEBIBYTE)

enum { LINE_BYTES = 512 };

const char *limit_take(const char *name, const char *value) {
  static WeirError error;
  return weir_limit_set(name, value, &error) == WEIR_OK ? NULL : error.message;
}

static const char *take_limit(void *unused, const char *setting) {
  (void)unused;
  size_t length = strcspn(setting, "=");
  if (!setting[length])
    return "expected NAME=VALUE, as in term-size=128M";
  char *name = mem_text(setting, length);
  const char *refusal = limit_take(name, setting + length + 1);
  mem_free(name);
  return refusal;
}

const Option limit_option = {
    "--limit", "NAME=VALUE", "change a limit that an error has named", take_limit, 0, 0};

static uint64_t lesser(uint64_t a, uint64_t b) {
  return a && a < b ? a : b;
}

/* The least that the group, or one above it, allows. */
static uint64_t least_above(char *group, const char *root, const char *file) {
  char path[LINE_BYTES + 64], number[32];
  uint64_t least = WEIR_NO_LIMIT;
  for (char *cut = group + strcspn(group, "\n"); cut; cut = strrchr(group, '/')) {
    *cut = '\0';
    (void)snprintf(path, sizeof path, "%s%s/%s", root, group, file);
    FILE *setting = fopen(path, "r");
    if (setting && fgets(number, sizeof number, setting))
      least = lesser(strtoull(number, NULL, 10), least);
    if (setting)
      (void)fclose(setting);
  }
  return least;
}

/* What the process's control groups allow, in either version of them. */
static uint64_t group_memory(void) {
  static const char second[] = "0::", first[] = ":memory:";
  char line[LINE_BYTES];
  uint64_t least = WEIR_NO_LIMIT;
  FILE *groups = fopen("/proc/self/cgroup", "r");
  while (groups && fgets(line, sizeof line, groups)) {
    char *controller = strstr(line, first);
    if (strncmp(line, second, strlen(second)) == 0)
      least = lesser(least_above(line + strlen(second), "/sys/fs/cgroup", "memory.max"), least);
    else if (controller)
      least = lesser(
          least_above(controller + strlen(first), "/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
          least);
  }
  if (groups)
    (void)fclose(groups);
  return least;
}

static uint64_t resource_limit(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur
                                                                             : WEIR_NO_LIMIT;
}

/* The deepest statement that the limits allow needs as much as a server's threads have. */
static void widen_stack(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= STACK_BYTES)
    return;
  limit.rlim_cur = (rlim_t)lesser(limit.rlim_max, STACK_BYTES);
  (void)setrlimit(RLIMIT_STACK, &limit);
}

/* What an emitted event may take while it waits, with four triples and the room to sort them. */
enum { EMITTED_EVENT_BYTES = 512 };

/* Of an address space, libraries and stacks take a share, and an array may double before the limit
 * is looked at. Of real memory, the unused half of such an array takes none. */
void limits_fit_machine(void) {
  long pages = sysconf(_SC_PHYS_PAGES);
  uint64_t real =
      lesser(pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : 0, group_memory());
  uint64_t space = lesser(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA));
  uint64_t memory = lesser(real / 8 * 7, space / 2) / MEBIBYTE;
  limit_set(LIMIT_MEMORY, memory * MEBIBYTE);
  limit_set(LIMIT_QUERY_MEMORY, memory / 3 * MEBIBYTE);
  /* With a database, `memory` does not stop an input that has begun. */
  limit_set(LIMIT_EMITTED_EVENTS,
            lesser(limit_of(LIMIT_EMITTED_EVENTS), memory * MEBIBYTE / EMITTED_EVENT_BYTES));
  widen_stack();
#ifdef M_ARENA_MAX
  /* Each further arena of malloc would take 64 MiB of the address space. */
  if (space < real)
    mallopt(M_ARENA_MAX, 1);
#endif
}
