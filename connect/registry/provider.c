#include "connect/registry/provider.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/hash.h"
#include "connect/registry/call.h"
#include "connect/system_time.h"

enum { NOT_FOUND = 404 };
#define FAREWELL_TIME (2 * WEIR_SECOND)

/* One entry of the registry. */
typedef struct {
  char key[HEX_SIZE];
  uint64_t content; /* a hash of the text that the registry is known to have, or 0 */
  bool is_wanted;
} Copy;

struct RegistryProvider {
  const char *url, *seed;
  WeirDuration lease;
  RemoteOptions options;
  VEC(Copy) copies;
};

RegistryProvider *registry_provider_new(const char *url, const char *seed, WeirDuration lease,
                                        const RemoteOptions *options) {
  RegistryProvider *provider = MEM_NEW(RegistryProvider);
  *provider = (RegistryProvider){.url = url, .seed = seed, .lease = lease, .options = *options};
  return provider;
}

static WeirStatus call_for(const RegistryProvider *provider, const Copy *copy, RegistryCall *call,
                           WeirError *error) {
  char id[ENTRY_ID_SIZE];
  entry_id_of(id, copy->key);
  Buffer path = {0};
  buffer_printf(&path, "/entries/%s?lease=%" PRId64 "ms", id, provider->lease / WEIR_MILLISECOND);
  call->path = buffer_string(&path);
  call->key = copy->key;
  json_t *answer = NULL;
  WeirStatus status =
      registry_call(provider->url, &provider->options, call, call->body ? &answer : NULL, error);
  json_decref(answer);
  buffer_free(&path);
  return status;
}

static Copy *copy_for(RegistryProvider *provider, const char *endpoint, const ReaderToken *reader) {
  Copy wanted = {0};
  Buffer purpose = {0};
  buffer_printf(&purpose, "%s %s %s", provider->url, endpoint, reader ? reader->tag : "public");
  derive_secret(wanted.key, provider->seed, buffer_string(&purpose));
  buffer_free(&purpose);
  VEC_EACH (copy, provider->copies)
    if (strcmp(copy->key, wanted.key) == 0)
      return copy;
  VEC_PUSH(provider->copies, wanted);
  return &VEC_LAST(provider->copies);
}

static WeirStatus keep(const RegistryProvider *provider, Copy *copy, const Buffer *text,
                       const ReaderToken *reader, WeirError *error) {
  uint64_t content = hash_bytes(text->bytes, text->length, 0) | 1;
  if (copy->content == content) {
    RegistryCall renewal = {.method = "POST", .body = ""};
    WeirStatus status = call_for(provider, copy, &renewal, error);
    if (renewal.status != NOT_FOUND)
      return status;
  }
  RegistryCall put = {.method = "PUT", .body = text->bytes, .type = "application/json"};
  Buffer sealed = {0};
  if (reader) {
    buffer_printf(&sealed, "{\"tag\":\"%s\",\"sealed\":\"", reader->tag);
    entry_seal(&sealed, text, reader);
    buffer_add_string(&sealed, "\"}");
    put.body = buffer_string(&sealed);
    put.type = SEALED_TYPE;
  }
  WeirStatus status = call_for(provider, copy, &put, error);
  copy->content = status == WEIR_OK ? content : 0;
  buffer_free(&sealed);
  return status;
}

/* One that cannot be removed is forgotten all the same: its lease will end it. */
static void remove_unwanted(RegistryProvider *provider) {
  for (size_t i = provider->copies.count; i--;) {
    Copy *copy = &provider->copies.items[i];
    if (copy->is_wanted)
      continue;
    WeirError ignored;
    call_for(provider, copy, &(RegistryCall){.method = "DELETE"}, &ignored);
    *copy = VEC_POP(provider->copies);
  }
}

WeirStatus registry_provider_announce(RegistryProvider *provider, const SourceEntry *entry,
                                      const ReaderTokens *readers, WeirError *error) {
  size_t count = readers ? readers->count : 1;
  VEC_EACH (copy, provider->copies)
    copy->is_wanted = false;
  for (size_t i = 0; i < count; i++)
    copy_for(provider, entry->endpoint, readers ? &readers->items[i] : NULL)->is_wanted = true;
  remove_unwanted(provider);
  Buffer text = {0};
  registry_write_json(&text, source_entry_to_json(entry));
  WeirStatus status = WEIR_OK;
  if (text.length > ENTRY_BYTES_MAX)
    status = error_set(error, WEIR_LIMIT,
                       "the entry is larger than the limit of %d bytes (fixed limit registry)",
                       ENTRY_BYTES_MAX);
  for (size_t i = 0; status == WEIR_OK && i < count; i++) {
    const ReaderToken *reader = readers ? &readers->items[i] : NULL;
    status = keep(provider, copy_for(provider, entry->endpoint, reader), &text, reader, error);
  }
  buffer_free(&text);
  return status;
}

void registry_provider_withdraw(RegistryProvider *provider) {
  WeirTime ends = steady_time() + FAREWELL_TIME;
  WeirError ignored;
  provider->options.is_cancelled = NULL;
  VEC_EACH (copy, provider->copies) {
    provider->options.timeout = ends - steady_time();
    if (provider->options.timeout > 0)
      call_for(provider, copy, &(RegistryCall){.method = "DELETE"}, &ignored);
  }
  VEC_FREE(provider->copies);
  mem_free(provider);
}
