# @summary Gives each sensor's count, least, greatest and mean value for every period.
# @input $input = weir:input  Readings
# @output $output = $instance/output  A weir:Summary for each sensor that was heard in the period
# @param period duration = 1m  Periods start at its multiples, counted from the Unix epoch
# @param key iri = sosa:madeBySensor  Leads from a reading to what it is about
# @param value iri = sosa:hasSimpleResult  Leads from a reading to its value
# @example --rules statistics statistics.trig
PREFIX sosa: <http://www.w3.org/ns/sosa/>

INSERT {
  STREAM $output {
    [] a weir:Summary ; weir:about ?sensor ;
      weir:count ?count ; weir:min ?min ; weir:max ?max ; weir:mean ?mean
  }
}
WHERE {
  SELECT ?sensor (COUNT(*) AS ?count) (MIN(?v) AS ?min) (MAX(?v) AS ?max) (AVG(?v) AS ?mean)
  WHERE {
    STREAM $input [RANGE $period TUMBLING] { GRAPH ?e { ?reading $key ?sensor ; $value ?v } }
    FILTER(isNumeric(?v))
  }
  GROUP BY ?sensor
}
