# @summary Keeps a lasting condition, from one stream that starts it and one that ends it.
# @input $entrance  Where the entrance predicate holds: weir:about a key, perhaps with a weir:value
# @input $exit  Where the exit predicate holds, in the same form
# @output $output = $instance/output  An ingress or an egress, with the value, when the state changes
# @param condition iri  Names the condition in the output
# @param state graph = $instance/state  Holds "KEY weir:holds CONDITION" while the condition lasts
# @output $state
# @example --rules condition --set condition=http://example.org/Flooded
# @example --set entrance=http://example.org/wet --set exit=http://example.org/dry
# @example --rules condition.predicates.rq condition.trig

INSERT {
  GRAPH $state { ?key weir:holds $condition }
  STREAM $output {
    [] a weir:Ingress ; weir:condition $condition ; weir:about ?key ; weir:at ?time ; weir:value ?v
  }
}
WHERE {
  {
    SELECT ?key (MAX(?value) AS ?v)
    WHERE { STREAM $entrance { ?x weir:about ?key OPTIONAL { ?x weir:value ?value } } }
    GROUP BY ?key
  }
  FILTER NOT EXISTS { GRAPH $state { ?key weir:holds $condition } }
  BIND(NOW() AS ?time)
} ;

DELETE { GRAPH $state { ?key weir:holds $condition } }
INSERT {
  STREAM $output {
    [] a weir:Egress ; weir:condition $condition ; weir:about ?key ; weir:at ?time ; weir:value ?v
  }
}
WHERE {
  {
    SELECT ?key (MAX(?value) AS ?v)
    WHERE { STREAM $exit { ?x weir:about ?key OPTIONAL { ?x weir:value ?value } } }
    GROUP BY ?key
  }
  GRAPH $state { ?key weir:holds $condition }
  BIND(NOW() AS ?time)
}
