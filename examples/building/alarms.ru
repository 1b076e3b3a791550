PREFIX : <http://example.org/>

# A filter: plausible temperatures go on to the stream :valid, each with its room.
# @name valid
INSERT { STREAM :valid { ?reading :room ?room ; :celsius ?celsius } }
WHERE {
  STREAM :readings { ?reading :by ?sensor ; :celsius ?celsius }
  FILTER(?celsius > -40 && ?celsius < 150)
  ?sensor :in ?room
} ;

# @name implausible
SELECT ?sensor ?celsius {
  STREAM :readings { ?reading :by ?sensor ; :celsius ?celsius }
  FILTER(?celsius <= -40 || ?celsius >= 150)
} ;

# An aggregate, for each minute.
# @name each_minute
SELECT ?room (ROUND(AVG(?celsius)) AS ?mean) (MAX(?celsius) AS ?highest) (COUNT(*) AS ?readings) {
  STREAM :valid [RANGE 1m STEP 1m] { ?reading :room ?room ; :celsius ?celsius }
} GROUP BY ?room ORDER BY ?room ;

# A pattern: this rule counts the rises in a row, and the query after it reports the third.
# @name count_rises
DELETE { ?room :latest ?before ; :rises ?earlier }
INSERT { ?room :latest ?celsius ; :rises ?rises }
WHERE {
  STREAM :valid { ?reading :room ?room ; :celsius ?celsius }
  OPTIONAL { ?room :latest ?before ; :rises ?earlier }
  BIND(IF(BOUND(?before) && ?celsius > ?before + 2, ?earlier + 1, 0) AS ?rises)
} ;

# @name heating_up
SELECT ?room ?celsius {
  STREAM :valid { ?reading :room ?room ; :celsius ?celsius }
  ?room :rises 3
} ;

# A windowed join: heat and smoke in one room, within half a minute.
# @name fire
SELECT DISTINCT ?room ?detector {
  STREAM :valid [RANGE 30s] { ?reading :room ?room ; :celsius ?celsius FILTER(?celsius > 50) }
  STREAM :readings [RANGE 30s] { ?alert :by ?detector ; :smoke true }
  ?detector :in ?room
} ;

# A pattern of absence: a thermometer that has reported before, but not for half a minute.
# @name silent
SELECT ?room {
  ?sensor a :Thermometer ; :in ?room .
  ?room :latest []
  FILTER NOT EXISTS { STREAM :readings [RANGE 30s] { ?reading :by ?sensor } }
}
