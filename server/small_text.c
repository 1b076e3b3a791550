#include "server/small_text.h"

WeirSource small_source(const Command *command) {
  return (WeirSource){.file = command->source,
                      .name = command->kind == COMMAND_REGISTER ? command->target : NULL,
                      .base = command->base,
                      .text = command->text.length ? command->text.bytes : "",
                      .length = command->text.length,
                      .mode = command->mode};
}

const char *small_attribute_at(const Form *fields, const char *kind, const char *stream,
                               size_t index) {
  VEC_EACH (field, *fields)
    if (starts_with(field->name, kind) && strcmp(field->name + strlen(kind), stream) == 0 &&
        !index--)
      return field->value;
  return NULL;
}

const char *small_note_attribute(Command *command, const char *kind, const char *stream,
                                 size_t index, const char *iri) {
  if (iri && !small_attribute_at(&command->dataset, kind, stream, index)) {
    Buffer name = {0};
    buffer_printf(&name, "%s%s", kind, stream);
    form_add(&command->dataset, buffer_string(&name), iri);
    buffer_free(&name);
  }
  return small_attribute_at(&command->dataset, kind, stream, index);
}

static const char *declared_at(void *fields, const char *stream, size_t index) {
  return small_attribute_at(fields, SMALL_DECLARED, stream, index);
}

static const char *seen_at(void *fields, const char *stream, size_t index) {
  return small_attribute_at(fields, SMALL_SEEN, stream, index);
}

LanguageContext small_context(const Command *command) {
  LanguageContext context = {.agent = command->acts_as,
                             .is_served = form_get(&command->dataset, SMALL_SERVED),
                             .splits_parts = form_get(&command->dataset, SMALL_PART),
                             .declared = {declared_at, (void *)&command->dataset},
                             .seen = {seen_at, (void *)&command->dataset},
                             .is_first_edition = !form_get(&command->dataset, SMALL_EDITION)};
  context.is_subscription = context.is_served && command->kind == COMMAND_SUBSCRIBE;
  VEC_EACH (field, command->dataset)
    if (starts_with(field->name, SMALL_TEXT))
      VEC_PUSH(context.library, (KnownText){.source = {.file = field->name + strlen(SMALL_TEXT),
                                                       .text = field->value,
                                                       .length = strlen(field->value)}});
  return context;
}

WeirStatus small_parse(const WeirSource *source, LanguageContext *context,
                       const ParseOptions *options, Script **out, WeirError *error) {
  Buffer text = {0};
  WeirStatus status = language_translate(source, context, &text, error);
  WeirSource native = {.file = "translation",
                       .name = source->name,
                       .text = buffer_string(&text),
                       .length = text.length,
                       .mode = source->mode};
  if (status == WEIR_OK)
    status = script_parse(&native, options, out, error);
  buffer_free(&text);
  return status;
}
