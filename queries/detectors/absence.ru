# @summary Reports an A that no B follows within a time, at the moment when that time is up.
# @input $input = weir:input  Occurrences, each with a class and a key
# @output $output = $instance/output  An atomic event for each such A, with its time as weir:since
# @param first iri  The class of A
# @param then iri  The class of B, which has the same key, and the same time or a later one
# @param within duration  B is due less than this long after A
# @param key iri = sosa:madeBySensor  Leads from an occurrence to what it is about
# @param condition iri = weir:Absence  Names the condition in the output
# @example --rules absence --set first=http://example.org/Opened --set then=http://example.org/Shut
# @example --set within=30s --until 2026-01-01T08:05:00Z absence.trig
PREFIX prov: <http://www.w3.org/ns/prov#>
PREFIX sosa: <http://www.w3.org/ns/sosa/>

# An A waits, unless its B is here already.
INSERT { GRAPH $instance { [] weir:origin ?a ; weir:about ?about ; weir:since ?since } }
WHERE {
  STREAM $input [RANGE $within] { GRAPH ?e { ?a a $first ; $key ?about } }
  BIND(weir:time(?e) AS ?since)
  FILTER NOT EXISTS {
    STREAM $input [RANGE $within] { GRAPH ?f { ?b a $then ; $key ?about } }
    FILTER(weir:time(?f) >= ?since)
  }
} ;

# A B in time ends the wait.
DELETE { GRAPH $instance { ?wait weir:origin ?a ; weir:about ?about ; weir:since ?since } }
WHERE {
  STREAM $input { GRAPH ?f { ?b a $then ; $key ?about } }
  GRAPH $instance { ?wait weir:about ?about ; weir:origin ?a ; weir:since ?since }
  FILTER(weir:time(?f) >= ?since)
} ;

# An A that leaves the window while it waits has had no B.
DELETE { GRAPH $instance { ?wait weir:origin ?a ; weir:about ?about ; weir:since ?since } }
INSERT {
  STREAM $output {
    [] a weir:Atomic ; weir:condition $condition ; weir:about ?about ;
      weir:since ?since ; weir:at ?due ; prov:wasDerivedFrom ?a
  }
}
WHERE {
  GRAPH $instance { ?wait weir:origin ?a ; weir:about ?about ; weir:since ?since }
  MINUS {
    STREAM $input [RANGE $within] { GRAPH ?e { ?a a $first ; $key ?about } }
    BIND(weir:time(?e) AS ?since)
  }
  BIND(?since + $within AS ?due)
}
