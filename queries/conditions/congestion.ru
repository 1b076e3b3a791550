# @summary Tells when a road is congested, from its mean occupancy and its mean speed.
# @input $loops = weir:input  Readings with a mob:road and a mob:occupancy
# @input $cars = weir:input  Readings with a mob:road and a mob:speed
# @output $output = $instance/output  An ingress and an egress, each with the mean speed
# @param occupied number = 2.5  Congestion starts when the mean occupancy is above this
# @param slow number = 7  and the mean speed is below this
# @param flowing number = 15  It ends when the mean speed is above this
# @param occupancy_period duration = 30s  How far back the mean occupancy reaches
# @param speed_period duration = 1m  How far back the mean speed reaches
# @param condition iri = mob:Congestion  Names the condition in the output
# @param state graph = $instance/state  Holds "ROAD weir:holds CONDITION" while it lasts
# @output $state
# @example --rules congestion congestion.trig
PREFIX mob: <urn:weir:mobility:>

INSERT {
  GRAPH $state { ?road weir:holds $condition }
  STREAM $output {
    [] a weir:Ingress ; weir:condition $condition ; weir:about ?road ; weir:at ?time ;
      weir:value ?speed
  }
}
WHERE {
  {
    {
      SELECT ?road
      WHERE {
        STREAM $loops [RANGE $occupancy_period] {
          GRAPH ?e { [] mob:road ?road ; mob:occupancy ?v }
        }
        FILTER(isNumeric(?v))
      }
      GROUP BY ?road
      HAVING (AVG(?v) > $occupied)
    }
    {
      SELECT ?road (AVG(?v) AS ?speed)
      WHERE {
        STREAM $cars [RANGE $speed_period] {
          GRAPH ?e { [] mob:road ?road ; mob:speed ?v }
        }
        FILTER(isNumeric(?v))
      }
      GROUP BY ?road
    }
    FILTER(?speed < $slow && ?speed <= $flowing)
    FILTER NOT EXISTS { GRAPH $state { ?road weir:holds $condition } }
  }
  BIND(NOW() AS ?time)
} ;

DELETE { GRAPH $state { ?road weir:holds $condition } }
INSERT {
  STREAM $output {
    [] a weir:Egress ; weir:condition $condition ; weir:about ?road ; weir:at ?time ;
      weir:value ?speed
  }
}
WHERE {
  {
    {
      SELECT ?road (AVG(?v) AS ?speed)
      WHERE {
        STREAM $cars [RANGE $speed_period] {
          GRAPH ?e { [] mob:road ?road ; mob:speed ?v }
        }
        FILTER(isNumeric(?v))
      }
      GROUP BY ?road
    }
    FILTER(?speed > $flowing)
    GRAPH $state { ?road weir:holds $condition }
  }
  BIND(NOW() AS ?time)
}
