# Writes three minutes of a building's readings as TriG. Someone burns toast in the office, the
# office thermometer glitches, the cellar's goes silent, and the kitchen catches fire.
function event(second, sensor, observation) {
  n++
  printf ":event%d prov:generatedAtTime \"2026-01-01T09:%02d:%02dZ\"^^xsd:dateTime .\n",
    n, second / 60, second % 60
  printf ":event%d { :reading%d :by %s ; %s }\n", n, n, sensor, observation
}

BEGIN {
  print "PREFIX : <http://example.org/>"
  print "PREFIX prov: <http://www.w3.org/ns/prov#>"
  print "PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>"
  for (second = 0; second < 180; second += 10) {
    drift = second / 10 % 3
    event(second, ":t1", ":celsius " (second > 100 ? 22 + (second - 100) * 8 / 10 : 21 + drift))
    event(second + 1, ":t2", ":celsius " (second == 40 ? 999 : 20 + drift))
    if (second <= 60)
      event(second + 2, ":t3", ":celsius " (11 + drift))
    if (second == 20)
      event(second + 5, ":s2", ":smoke true")
    if (second == 150)
      event(second + 5, ":s1", ":smoke true")
  }
}
