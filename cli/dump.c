#include "cli/dump.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sort.h"
#include "base/vec.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "connect/files.h"
#include "rdf/order.h"
#include "rdf/write.h"

typedef VEC(Quad) Quads;

typedef struct {
  const Store *store;
  const char *base;
} Dump;

bool dump_is_possible(const char *path) {
  struct stat file;
  int failure = 0;
  if (strcmp(path, "-") == 0)
    return true;
  if (stat(path, &file) == 0) {
    failure = S_ISDIR(file.st_mode) ? EISDIR : access(path, W_OK) ? errno : 0;
  } else {
    char *copy = mem_string(path);
    failure = errno != ENOENT || !*path || access(dirname(copy), W_OK) ? errno : 0;
    mem_free(copy);
  }
  if (failure)
    complain("cannot write %s: %s", path, strerror(failure));
  return !failure && output_spares_database(path);
}

static bool collect(void *quads, const Quad *quad) {
  VEC_PUSH(*(Quads *)quads, *quad);
  return true;
}

static int compare_quads(const void *left, const void *right, void *data) {
  (void)data;
  const Quad *a = left;
  const Quad *b = right;
  if (a->g != b->g)
    return term_compare(a->g, b->g);
  if (a->s != b->s)
    return term_compare(a->s, b->s);
  return a->p != b->p ? term_compare(a->p, b->p) : term_compare(a->o, b->o);
}

/* Sorted, as the store's own order follows addresses and differs from run to run. */
static void write_graphs(const Dump *dump, Term graph, Output *out) {
  Quads quads = {0};
  store_scan(dump->store, &(Quad){.g = graph}, collect, &quads);
  Dict *resolved = dict_new_private();
  VEC_EACH (quad, quads)
    *quad = (Quad){
        dict_resolve(resolved, quad->s, dump->base), dict_resolve(resolved, quad->p, dump->base),
        dict_resolve(resolved, quad->o, dump->base), dict_resolve(resolved, quad->g, dump->base)};
  sort_items(quads.items, quads.count, sizeof(Quad), compare_quads, NULL);
  for (size_t i = 0; i < quads.count && output_spill(out); i++)
    write_quad(&out->text, &quads.items[i]);
  dict_free(resolved);
  VEC_FREE(quads);
}

static int write_store(const Dump *dump, Output *out) {
  write_graphs(dump, TERM_DEFAULT_GRAPH, out);
  write_graphs(dump, 0, out);
  return output_close(out, STATUS_OK);
}

static int overwrite(const Dump *dump, const char *path) {
  Output out;
  return output_open(&out, path) ? write_store(dump, &out) : STATUS_FAILED;
}

static int replace(const Dump *dump, const char *path, mode_t mode) {
  Buffer draft = {0};
  buffer_printf(&draft, "%s.XXXXXX", path);
  Output out = output_to(mkstemp(draft.bytes), path);
  int status = STATUS_OK;
  if (out.descriptor < 0) {
    status = overwrite(dump, path); /* the file may be writable though its folder is not */
  } else {
    (void)fchmod(out.descriptor, mode);
    int kept = dup(out.descriptor); /* a power cut must not leave the name on an empty file */
    status = write_store(dump, &out);
    if (status == STATUS_OK &&
        (fsync(kept) != 0 || rename(draft.bytes, path) != 0 || !file_sync_name(path))) {
      complain("cannot write %s: %s", path, strerror(errno));
      status = STATUS_FAILED;
    }
    (void)close(kept);
    if (status != STATUS_OK)
      (void)unlink(draft.bytes);
  }
  buffer_free(&draft);
  return status;
}

int dump_store(const Store *store, const char *base, const char *path, int status) {
  const Dump *dump = &(Dump){store, base};
  struct stat file;
  bool is_regular = strcmp(path, "-") != 0 && lstat(path, &file) == 0 && S_ISREG(file.st_mode);
  int written = is_regular ? replace(dump, path, file.st_mode) : overwrite(dump, path);
  return written == STATUS_OK ? status : written;
}

int dump_granted(const Store *store, Grants *grants, const char *base, const char *path,
                 int status) {
  Store *visible = grants ? grants_restrict(grants) : NULL;
  status = dump_store(visible ? visible : store, base, path, status);
  store_free(visible);
  grants_free(grants);
  return status;
}
