# @summary Reports an A that is followed by a B within a time.
# @input $input = weir:input  Occurrences, each with a class and a key
# @output $output = $instance/output  An atomic event for each such pair, with the time of A as weir:since
# @param first iri  The class of A
# @param then iri  The class of B, which has the same key and a later time
# @param within duration  B comes less than this long after A
# @param key iri = sosa:madeBySensor  Leads from an occurrence to what it is about
# @param condition iri = weir:Sequence  Names the condition in the output
# @example --rules sequence --set first=http://example.org/Smoke --set then=http://example.org/Heat
# @example --set within=30s sequence.trig
PREFIX prov: <http://www.w3.org/ns/prov#>
PREFIX sosa: <http://www.w3.org/ns/sosa/>

INSERT {
  STREAM $output {
    [] a weir:Atomic ; weir:condition $condition ; weir:about ?about ;
      weir:since ?since ; weir:at ?time ; prov:wasDerivedFrom ?a , ?b
  }
}
WHERE {
  STREAM $input [RANGE $within] { GRAPH ?e { ?a a $first ; $key ?about } }
  STREAM $input [RANGE $within] { GRAPH ?f { ?b a $then ; $key ?about } }
  BIND(weir:time(?e) AS ?since)
  BIND(weir:time(?f) AS ?time)
  FILTER(?since < ?time)
}
