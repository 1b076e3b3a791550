#include "server/loads.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>

#include "base/error.h"
#include "connect/remote.h"
#include "rdf/iri.h"
#include "server/following.h"
#include "server/media.h"
#include "server/unpack.h"

static WeirStatus fetch_remote(Document *document, const RemoteOptions *options, WeirError *error) {
  RemoteDocument fetched = {0};
  WeirStatus status = remote_fetch(document->name, options, &fetched, error);
  if (status == WEIR_OK) {
    document->base = mem_string(fetched.url);
    document->text = fetched.body;
    fetched.body = (Buffer){0};
    if (!media_syntax(fetched.type, &document->syntax) || document->syntax == WEIR_SYNTAX_GUESS)
      document->syntax = syntax_of_path(fetched.url);
  }
  remote_document_free(&fetched);
  return status;
}

static WeirStatus fetch_local(Document *document, size_t bytes_max, WeirError *error) {
  Buffer path = {0};
  bool is_local = iri_to_path(&path, document->name);
  FILE *file = is_local ? fopen(buffer_string(&path), "rb") : NULL;
  Buffer *text = &document->text;
  while (file && !feof(file) && !ferror(file))
    text->length += fread(buffer_reserve(text, BUFSIZ), 1, BUFSIZ, file);
  Problem problem = {0};
  if (!is_local)
    error_set(&problem.error, WEIR_IO, "LOAD reads only local files here, and <%s> is none",
              document->name);
  else if (!file || ferror(file))
    error_set(&problem.error, WEIR_IO, "cannot read %s: %s", path.bytes, strerror(errno));
  else
    unpack(text, bytes_max, &problem);
  if (file)
    (void)fclose(file);
  buffer_free(&path);
  document->base = mem_string(document->name);
  document->syntax = syntax_of_path(document->name);
  *error = problem.error;
  return error->status;
}

static void fetch_document(Command *command, const char *iri, const RemoteOptions *options,
                           bool is_offline) {
  VEC_EACH (document, command->documents)
    if (strcmp(document->name, iri) == 0)
      return;
  Document document = {.name = mem_string(iri)};
  WeirError error;
  WeirStatus status = is_offline ? fetch_local(&document, options->bytes_max, &error)
                                 : fetch_remote(&document, options, &error);
  if (status != WEIR_OK) {
    document.failure = mem_string(error.message);
    document.is_forbidden = status == WEIR_FORBIDDEN;
  }
  VEC_PUSH(command->documents, document);
}

bool command_takes_loads(const Command *command) {
  return command->kind == COMMAND_UPDATE || command->kind == COMMAND_REGISTER;
}

static bool holds_word(const Buffer *text, const char *word) {
  size_t length = strlen(word);
  for (size_t i = 0; i + length <= text->length; i++)
    if ((text->bytes[i] | ' ') == *word && strncasecmp(text->bytes + i, word, length) == 0)
      return true;
  return false;
}

bool command_may_fetch(const Command *command) {
  return (command_takes_loads(command) && holds_word(&command->text, "load")) ||
         (command->kind == COMMAND_UPDATE && holds_word(&command->text, "service"));
}

void command_fetch(Command *command, const ServerOptions *options,
                   const _Atomic bool *is_cancelled) {
  if (!command_may_fetch(command))
    return;
  RemoteOptions remote = {.allowed = options->remotes.allowed,
                          .allowed_count = options->remotes.allowed_count,
                          .authorities = options->remotes.authorities,
                          .accept = "text/turtle, application/trig, application/n-quads, "
                                    "application/n-triples, application/rdf+xml;q=0.9, */*;q=0.1",
                          .bytes_max = options->limits.message_bytes,
                          .timeout = options->limits.query_time,
                          .is_cancelled = is_cancelled};
  Dict *dict = dict_new_private();
  Script *script = NULL;
  Problem ignored; /* it is found again when the command is applied */
  if (command_parse(command, options, dict, &script, &ignored)) {
    VEC_EACH (each, script->statements)
      if ((*each)->kind == STATEMENT_LOAD && command->documents.count < LOADS_MAX)
        fetch_document(command, term_entry((*each)->from.name)->text, &remote, options->is_offline);
    RemoteOptions endpoints = options->remotes;
    endpoints.is_cancelled = is_cancelled;
    if (command->kind == COMMAND_UPDATE)
      update_fetch_services(command, script, &endpoints);
    script_free(script);
  }
  dict_free(dict);
}
