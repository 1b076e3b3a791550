# @summary Keeps the RDFS entailments of the default graph in it, for as long as they follow.
# @input store  The default graph
# @output store  The default graph
# @param trivial boolean = false  Also what holds of anything: rdf:Property and rdfs:Resource as types
# @example --rules rdfs --data rdfs.ttl --query rdfs.rq rdfs.trig
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>

# The rules have the names that RDF 1.1 Semantics gives them.

# @name rdfs2
REGISTER VIEW DEFAULT AS CONSTRUCT { ?s a ?c } WHERE { ?p rdfs:domain ?c . ?s ?p ?o } ;

# @name rdfs3
REGISTER VIEW DEFAULT AS
CONSTRUCT { ?o a ?c } WHERE { ?p rdfs:range ?c . ?s ?p ?o FILTER(!isLiteral(?o)) } ;

# @name rdfs5
REGISTER VIEW DEFAULT AS
CONSTRUCT { ?p rdfs:subPropertyOf ?r }
WHERE { ?p rdfs:subPropertyOf ?q . ?q rdfs:subPropertyOf ?r } ;

# @name rdfs6
REGISTER VIEW DEFAULT AS
CONSTRUCT { ?p rdfs:subPropertyOf ?p }
WHERE {
  { ?p a rdf:Property } UNION { ?p rdfs:subPropertyOf [] } UNION { [] rdfs:subPropertyOf ?p }
} ;

# @name rdfs7
REGISTER VIEW DEFAULT AS
CONSTRUCT { ?s ?q ?o } WHERE { ?p rdfs:subPropertyOf ?q FILTER(?p != ?q) ?s ?p ?o } ;

# @name rdfs9
REGISTER VIEW DEFAULT AS
CONSTRUCT { ?s a ?d } WHERE { ?c rdfs:subClassOf ?d FILTER(?c != ?d) ?s a ?c } ;

# @name rdfs10
REGISTER VIEW DEFAULT AS
CONSTRUCT { ?c rdfs:subClassOf ?c }
WHERE {
  { ?c a rdfs:Class } UNION { ?c rdfs:subClassOf [] } UNION { [] rdfs:subClassOf ?c }
  UNION { [] a ?c } UNION { [] rdfs:domain ?c } UNION { [] rdfs:range ?c }
} ;

# @name rdfs11
REGISTER VIEW DEFAULT AS
CONSTRUCT { ?c rdfs:subClassOf ?e } WHERE { ?c rdfs:subClassOf ?d . ?d rdfs:subClassOf ?e } ;

# @name rdfs12
REGISTER VIEW DEFAULT AS
CONSTRUCT { ?p rdfs:subPropertyOf rdfs:member } WHERE { ?p a rdfs:ContainerMembershipProperty } ;

# @name rdfs13
REGISTER VIEW DEFAULT AS
CONSTRUCT { ?d rdfs:subClassOf rdfs:Literal } WHERE { ?d a rdfs:Datatype } ;

# @name rdfs4
REGISTER VIEW DEFAULT AS
CONSTRUCT { ?s a rdfs:Resource . ?p a rdf:Property . ?o a rdfs:Resource . ?nth a ?member }
WHERE {
  ?s ?p ?o
  FILTER($trivial)
  BIND(IF(REGEX(STR(?p), "^http://www[.]w3[.]org/1999/02/22-rdf-syntax-ns#_[1-9][0-9]*$"),
          ?p, ?unbound) AS ?nth)
  BIND(rdfs:ContainerMembershipProperty AS ?member)
} ;

# @name rdfs8
REGISTER VIEW DEFAULT AS
CONSTRUCT { ?c a rdfs:Class ; rdfs:subClassOf rdfs:Resource }
WHERE { ?c rdfs:subClassOf ?c FILTER($trivial) }
