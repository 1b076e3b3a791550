/* weir worker: runs partitions for the coordinators of a cluster. */
#include "cluster/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cluster_options.h"
#include "cli/commands.h"
#include "cli/database_options.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/stop.h"
#include "cluster/links.h"
#include "connect/files.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

enum { HOST_NAME_KEPT = 40 };

typedef struct {
  const char *url, *folder;
} Settings;

static const Option options[] = {
    {"--cluster", "URL", "join the workers of this NATS server", option_cluster,
     offsetof(Settings, url), 0},
    {"--db", "DIR", "keep the worker's name in this folder, to be known after a restart",
     option_database, offsetof(Settings, folder), 0},
    {0}};

static void make_name(char name[PEER_NAME_SIZE]) {
  char host[256] = "";
  (void)gethostname(host, sizeof host - 1);
  host[strspn(host, NAME_CHARACTERS)] = '\0';
  (void)snprintf(name, PEER_NAME_SIZE, "%.*s-%08" PRIx64, HOST_NAME_KEPT, *host ? host : "worker",
                 random_id() >> 32);
}

/* Reads the name that the folder has, or gives it this one. Returns a descriptor that keeps other
 * workers out while it is open, or complains and returns -1. */
static int claim_folder(const char *folder, char name[PEER_NAME_SIZE]) {
  Buffer path = {0};
  buffer_printf(&path, "%s/worker", folder);
  int file = mkdir(folder, 0777) == 0 || errno == EEXIST
                 ? open(buffer_string(&path), O_RDWR | O_CREAT | O_CLOEXEC, 0666)
                 : -1;
  if (file >= 0 && fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0) {
    complain("--db '%s': another worker is using it; each needs a folder of its own", folder);
    (void)close(file);
    buffer_free(&path);
    return -1;
  }
  char kept[PEER_NAME_SIZE] = "";
  bool is_read = file >= 0 && read(file, kept, sizeof kept - 1) >= 0;
  size_t start = strcspn(kept, NAME_CHARACTERS), length = strspn(kept + start, NAME_CHARACTERS);
  if (length)
    (void)snprintf(name, PEER_NAME_SIZE, "%.*s", (int)length, kept + start);
  bool is_kept =
      is_read && (length || (pwrite(file, name, strlen(name), 0) == (ssize_t)strlen(name) &&
                             fdatasync(file) == 0 && file_sync_name(path.bytes)));
  buffer_free(&path);
  if (is_kept)
    return file;
  complain("--db '%s': %s", folder, strerror(errno));
  if (file >= 0)
    (void)close(file);
  return -1;
}

static void announce(const char *name) {
  Output out = output_standard();
  buffer_printf(&out.text, "ready as %s\n", name);
  (void)output_flush(&out);
  buffer_free(&out.text);
}

static int work(const Settings *settings) {
  if (!settings->url) {
    complain("give the NATS server with --cluster URL; 'weir worker --help' has an example");
    return STATUS_REFUSED;
  }
  char name[PEER_NAME_SIZE];
  make_name(name);
  int claim = settings->folder ? claim_folder(settings->folder, name) : -1;
  if (settings->folder && claim < 0)
    return STATUS_REFUSED;
  stop_on_signals();
  WeirError error;
  WeirStatus status = worker_run(
      &(WorkerOptions){settings->url, name, announce, print_line, stop_is_requested}, &error);
  if (status != WEIR_OK)
    print_error(&error);
  nats_stop();
  if (claim >= 0)
    (void)close(claim);
  return status == WEIR_OK ? STATUS_OK : STATUS_REFUSED;
}

int command_worker(int argc, char **argv) {
  Settings settings = {0};
  CommandLine line = {
      .usage = "--cluster URL [OPTION]...",
      .about = "Runs parts of the statements of 'weir run --cluster' and 'weir serve --cluster',\n"
               "on one core, until SIGTERM or SIGINT. Workers may come and go at any time.\n",
      .examples = "  weir worker --cluster nats://localhost:4222 --db worker1\n",
      .groups = OPTION_GROUPS({options, &settings})};
  int status = STATUS_REFUSED;
  return options_parse(&line, argc, argv, &status) ? work(&settings) : status;
}
