# @summary Reports a reading that lies far from the moving mean of those before it.
# @input $input = weir:input  Readings
# @output $output = $instance/output  An atomic event with the value and the weir:mean
# @param period duration = 10m  How far back the mean reaches
# @param deviations number = 3  An outlier is more than this many standard deviations away
# @param margin number = 0  It is also more than this far away, which matters for a steady sensor
# @param least integer = 5  How many readings the mean needs; two or more
# @param key iri = sosa:madeBySensor  Leads from a reading to what it is about
# @param value iri = sosa:hasSimpleResult  Leads from a reading to its value
# @param condition iri = weir:Outlier  Names the condition in the output
# @param readings stream = $instance/readings  Private
# @example --rules outlier --set period=1m --set least=3 outlier.trig
PREFIX sosa: <http://www.w3.org/ns/sosa/>

# A reading joins the history in a later tick, so it is not part of the mean that judges it. NaN and
# the infinities would spoil the mean for a whole period.
INSERT { STREAM $readings { [] weir:about ?sensor ; weir:value ?v } }
WHERE {
  STREAM $input { ?reading $key ?sensor ; $value ?v }
  FILTER(isNumeric(?v) && ?v - ?v = 0)
} ;

INSERT {
  STREAM $output {
    [] a weir:Atomic ; weir:condition $condition ; weir:about ?sensor ;
      weir:at ?time ; weir:value ?v ; weir:mean ?mean
  }
}
WHERE {
  STREAM $input {
    GRAPH ?e { ?reading $key ?sensor ; $value ?v OPTIONAL { ?reading sosa:resultTime ?own } }
  }
  {
    SELECT ?sensor (AVG(?old) AS ?mean) (weir:stddev(?old) AS ?spread) (COUNT(*) AS ?count)
    WHERE { STREAM $readings [RANGE $period] { [] weir:about ?sensor ; weir:value ?old } }
    GROUP BY ?sensor
  }
  FILTER(?count >= $least && ABS(?v - ?mean) > $deviations * ?spread && ABS(?v - ?mean) > $margin)
  BIND(COALESCE(?own, weir:time(?e)) AS ?time)
}
