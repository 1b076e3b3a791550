# @param limit number = 30  The highest quiet value
PREFIX sosa: <http://www.w3.org/ns/sosa/>
SELECT ?sensor ?value {
  STREAM weir:input [RANGE 1h] { ?reading sosa:madeBySensor ?sensor ; sosa:hasSimpleResult ?value }
  FILTER(?value > $limit)
}
