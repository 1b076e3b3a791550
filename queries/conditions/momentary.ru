# @summary Reports a condition that is over as soon as it starts: its exit predicate is "true".
# @input $entrance  Where the entrance predicate holds: weir:about a key, perhaps with a weir:value
# @output $output = $instance/output  An atomic event each time, with the value
# @param condition iri  Names the condition in the output
# @example --rules momentary --set condition=http://example.org/Knock --set entrance=weir:input
# @example momentary.trig

INSERT {
  STREAM $output {
    [] a weir:Atomic ; weir:condition $condition ; weir:about ?key ;
      weir:at ?time ; weir:value ?v
  }
}
WHERE {
  STREAM $entrance { GRAPH ?e { ?x weir:about ?key OPTIONAL { ?x weir:value ?v } } }
  BIND(weir:time(?e) AS ?time)
}
