#include "cli/fleet.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/setup.h"
#include "connect/files.h"

const Option fleet_options[] = {
    {"--token-file", "FILE", "read the token from a file, and not from $WEIR_TOKEN", option_text,
     offsetof(Fleet, token_file), 0},
    {"--ca-file", "FILE", "trust these certificates (PEM)", option_text, offsetof(Fleet, ca_file),
     0},
    {"--timeout", "DURATION", "wait this long for a node, or for a link (30s)", option_time_limit,
     offsetof(Fleet, timeout), 0},
    {0}};

Fleet fleet_defaults(void) {
  return (Fleet){.timeout = 30 * WEIR_SECOND, .lock = -1};
}

void fleet_lock(Fleet *fleet, const char *catalogue_path) {
  fleet->lock = catalogue_path ? open(catalogue_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
  if (fleet->lock < 0 || flock(fleet->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
    return;
  caution("waiting for another weir that is using %s", catalogue_path);
  (void)flock(fleet->lock, LOCK_EX);
}

bool fleet_start(Fleet *fleet, Catalogue *catalogue) {
  fleet->catalogue = catalogue;
  fleet->nodes = mem_zalloc(catalogue->sites.count + 1, sizeof(FleetNode));
  fleet->client = (Client){
      .server = "http://localhost", .token_file = fleet->token_file, .ca_file = fleet->ca_file};
  return client_start(&fleet->client);
}

void fleet_free(Fleet *fleet) {
  for (size_t i = 0; fleet->nodes && i < fleet->catalogue->sites.count; i++) {
    json_decref(fleet->nodes[i].parts);
    buffer_free(&fleet->nodes[i].failure);
  }
  mem_free(fleet->nodes);
  client_free(&fleet->client);
  if (fleet->lock >= 0)
    (void)close(fleet->lock);
}

/* It is replaced in one step, so a crash leaves the old ledger or the new. */
bool fleet_save_ledger(const Fleet *fleet) {
  const char *path = fleet->catalogue->ledger_path;
  Buffer text = {0}, draft = {0};
  ledger_write(fleet->catalogue, &text);
  buffer_printf(&draft, "%s.part", path);
  FILE *file = fopen(buffer_string(&draft), "w");
  bool is_saved = file && fwrite(text.bytes, 1, text.length, file) == text.length &&
                  fflush(file) == 0 && fsync(fileno(file)) == 0;
  is_saved = file && fclose(file) == 0 && is_saved && rename(draft.bytes, path) == 0 &&
             file_sync_name(path);
  if (!is_saved)
    complain("cannot write %s: %s", path, strerror(errno));
  if (!is_saved && file)
    (void)remove(draft.bytes);
  buffer_free(&text);
  buffer_free(&draft);
  return is_saved;
}

static void note_failure(Fleet *fleet, const Site *site) {
  Client *client = &fleet->client;
  Buffer *failure = &fleet->nodes[site->index].failure;
  json_t *problem = json_loadb(buffer_string(&client->answer), client->answer.length, 0, NULL);
  const char *description = json_string_value(json_object_get(problem, "error_description"));
  failure->length = 0;
  buffer_printf(failure, "the node '%s' at %s ", site->name, site->url);
  if (!client->status)
    buffer_printf(failure, "cannot be reached: %s", client->failure);
  else if (description)
    buffer_printf(failure, "refuses: %s", description);
  else
    buffer_printf(failure, "does not answer as a weir does (status %ld)", client->status);
  json_decref(problem);
}

long fleet_call(Fleet *fleet, const Site *site, const char *method, const char *part,
                const char *outlet, const Buffer *body) {
  Client *client = &fleet->client;
  if (!site->url) {
    fleet->nodes[site->index].failure.length = 0;
    buffer_printf(&fleet->nodes[site->index].failure,
                  "the node '%s' has no place:url in the catalogue", site->name);
    return 0;
  }
  client->root.length = 0;
  buffer_printf(&client->root, "%s/parts%s", site->url, part ? "/" : "");
  Form parameters = {0};
  if (outlet)
    form_add(&parameters, "outlet", outlet);
  Call call = {part ? part : "",
               &parameters,
               body ? "application/json" : NULL,
               body,
               .method = method,
               .timeout = fleet->timeout};
  if (!client_call(client, &call))
    note_failure(fleet, site);
  form_free(&parameters);
  return client->status;
}

bool fleet_ask(Fleet *fleet, const Site *site, bool again) {
  FleetNode *node = &fleet->nodes[site->index];
  if (node->was_asked && !again)
    return node->parts;
  node->was_asked = true;
  json_decref(node->parts);
  node->parts = NULL;
  if (fleet_call(fleet, site, "GET", NULL, NULL, NULL) / 100 != 2)
    return false;
  Buffer *answer = &fleet->client.answer;
  json_t *listing = json_loadb(buffer_string(answer), answer->length, 0, NULL);
  json_t *parts = json_object_get(listing, "parts");
  node->parts = json_is_array(parts) ? json_incref(parts) : NULL;
  json_decref(listing);
  if (!node->parts)
    note_failure(fleet, site);
  return node->parts;
}

const char *fleet_failure(Fleet *fleet, const Site *site) {
  return buffer_string(&fleet->nodes[site->index].failure);
}

static bool is_about(const json_t *object, const char *id) {
  const char *own = json_string_value(json_object_get(object, "part"));
  return own && strcmp(own, id) == 0;
}

const json_t *fleet_part(const Fleet *fleet, const Site *site, const char *id) {
  const json_t *parts = fleet->nodes[site->index].parts;
  for (size_t i = 0; i < json_array_size(parts); i++)
    if (is_about(json_array_get(parts, i), id))
      return json_array_get(parts, i);
  return NULL;
}

const json_t *listed_outlet(const json_t *part, const char *to, size_t *index) {
  const json_t *outputs = json_object_get(part, "outputs");
  size_t seen = 0;
  for (size_t i = 0; i < json_array_size(outputs); i++) {
    const json_t *outlets = json_object_get(json_array_get(outputs, i), "outlets");
    for (size_t j = 0; j < json_array_size(outlets); j++) {
      if (seen++ < *index || !is_about(json_array_get(outlets, j), to))
        continue;
      *index = seen;
      return json_array_get(outlets, j);
    }
  }
  return NULL;
}
