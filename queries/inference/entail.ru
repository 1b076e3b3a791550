# @summary Emits each event with its entailments, so that a rule about a class sees its subclasses.
# @input $input = weir:input  Events
# @input store  The schema: subclasses, subproperties, domains, ranges, inverse and symmetric properties
# @output $output = $instance/output  Every event, with the triples that follow from each of its own
# @example --rules entail --data entail.ttl entail.trig
PREFIX owl: <http://www.w3.org/2002/07/owl#>
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>

# The views work out what a triple of each property entails, so that an event needs only look-ups.
# "?p weir:along ?q" gives "?s ?q ?o", and "?p weir:against ?q" gives "?o ?q ?s".
REGISTER VIEW $instance AS
CONSTRUCT { ?p weir:along ?q } WHERE { ?p rdfs:subPropertyOf ?q } ;

REGISTER VIEW $instance AS
CONSTRUCT { ?p weir:against ?q . ?q weir:against ?p }
WHERE { { ?p owl:inverseOf ?q } UNION { ?p a owl:SymmetricProperty BIND(?p AS ?q) } } ;

REGISTER VIEW $instance AS
CONSTRUCT { ?p ?way ?r }
WHERE {
  VALUES (?first ?second ?way) {
    (weir:along weir:along weir:along) (weir:along weir:against weir:against)
    (weir:against weir:along weir:against) (weir:against weir:against weir:along)
  }
  GRAPH $instance { ?p ?first ?q . ?q ?second ?r }
} ;

REGISTER VIEW $instance AS
CONSTRUCT { ?c rdfs:subClassOf ?d } WHERE { ?c rdfs:subClassOf+ ?d } ;

REGISTER VIEW $instance AS
CONSTRUCT { ?p ?end ?d }
WHERE {
  { ?p rdfs:domain/rdfs:subClassOf* ?d BIND(rdfs:domain AS ?end) }
  UNION
  { ?p rdfs:range/rdfs:subClassOf* ?d BIND(rdfs:range AS ?end) }
  UNION
  {
    VALUES (?way ?theirs ?end) {
      (weir:along rdfs:domain rdfs:domain) (weir:along rdfs:range rdfs:range)
      (weir:against rdfs:domain rdfs:range) (weir:against rdfs:range rdfs:domain)
    }
    GRAPH $instance { ?p ?way ?q . ?q ?theirs ?d }
  }
} ;

# A triple of the template is left out where its variables are unbound.
INSERT {
  STREAM $output {
    GRAPH ?e {
      ?s ?p ?o . ?s ?along ?o . ?o ?against ?s . ?s a ?subjectClass . ?o a ?objectClass
    }
  }
}
WHERE {
  { STREAM $input { GRAPH ?e { ?s ?p ?o } } }
  UNION
  {
    STREAM $input { GRAPH ?e { ?s ?p ?o } }
    GRAPH $instance {
      { ?p weir:along ?along } UNION { ?p weir:against ?against }
      UNION { ?p rdfs:domain ?subjectClass } UNION { ?p rdfs:range ?objectClass }
      UNION { ?p weir:along rdf:type . ?o rdfs:subClassOf ?subjectClass }
    }
  }
  UNION
  {
    STREAM $input { GRAPH ?e { ?s a ?class } }
    GRAPH $instance { ?class rdfs:subClassOf ?subjectClass }
  }
}
