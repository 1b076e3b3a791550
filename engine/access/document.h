/* A policy's triples, for reading it: found by subject and predicate, and each with its place.
 *
 * The reader takes what it enforces. Whatever is left over and could have been meant as a rule is
 * refused, so a policy is never applied in part. */
#ifndef WEIR_ENGINE_ACCESS_DOCUMENT_H
#define WEIR_ENGINE_ACCESS_DOCUMENT_H

#include "base/buffer.h"
#include "engine/access/policy.h"

#define NS_PPO "http://vocab.deri.ie/ppo#"
#define NS_ACL "http://www.w3.org/ns/auth/acl#"

typedef struct {
  Term s, p, o;
  unsigned line; /* where its statement starts; 0 if unknown */
  bool is_taken;
} Fact;

typedef struct {
  Fact *first;
  size_t count;
} Facts;

#define FACTS_EACH(fact, facts)                                                                    \
  for (Fact *fact = (facts).first; fact && fact < (facts).first + (facts).count; fact++)

typedef struct {
  const WeirSource *source;
  Dict *dict;
  VEC(Fact) facts; /* in order of subject and predicate */
  unsigned line;
  WeirStatus status; /* of the first refusal */
  WeirError *error;
  Buffer name;
} PolicyDocument;

/* It is to be freed either way. */
WeirStatus document_read(PolicyDocument *document, const WeirSource *source, WeirSyntax syntax,
                         Dict *dict, WeirError *error);
void document_free(PolicyDocument *document);

/* All that is said of a subject. */
Facts document_about(const PolicyDocument *document, Term subject);

/* The subject's values of a property, which count as enforced from now on. */
Facts document_take(PolicyDocument *document, Term subject, const char *property);

/* The place is that of `culprit`, a term of the fact. Only the first refusal counts. */
PRINTF_LIKE(4, 5)
void document_refuse(PolicyDocument *document, const Fact *fact, Term culprit, const char *format,
                     ...);

/* As a person would write it, until the next call. */
const char *document_name(PolicyDocument *document, Term term);

/* Refuses what is said of a preference or one of its parts, and has not been taken. Labels,
 * comments and Dublin Core pass, and so does a type that is `type` or of another vocabulary. */
void document_close_node(PolicyDocument *document, Term node, const char *type);

/* Refuses each term of access control that has not been taken. */
void document_close(PolicyDocument *document);

#endif
