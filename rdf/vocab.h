/* The namespaces that weir itself knows. */
#ifndef WEIR_RDF_VOCAB_H
#define WEIR_RDF_VOCAB_H

#define NS_RDF "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
#define NS_RDFS "http://www.w3.org/2000/01/rdf-schema#"
#define NS_XSD "http://www.w3.org/2001/XMLSchema#"
#define NS_PROV "http://www.w3.org/ns/prov#"
#define NS_SOSA "http://www.w3.org/ns/sosa/"
#define NS_EP "http://www.ontologydesignpatterns.org/cp/owl/eventprocessing.owl#"
#define NS_MATH "http://www.w3.org/2005/xpath-functions/math#"
#define NS_WEIR "urn:weir:"

#endif
