(defglobal ?*window* = 2000)

(defrule pair
  (triple (stream 0) (s ?first) (p http://www.w3.org/ns/sosa/madeBySensor) (o ?sensor))
  (triple (stream 0) (s ?first) (p http://www.w3.org/ns/sosa/hasSimpleResult) (o ?a))
  (triple (stream 1) (s ?second) (p http://www.w3.org/ns/sosa/madeBySensor) (o ?sensor))
  (triple (stream 1) (s ?second) (p http://www.w3.org/ns/sosa/hasSimpleResult) (o ?b))
  =>
  (emit ?first ?second ?a ?b))
