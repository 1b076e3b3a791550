(defglobal ?*window* = 0)

(defrule located
  (triple (s ?reading) (p http://www.w3.org/ns/sosa/madeBySensor) (o ?sensor))
  (triple (s ?reading) (p http://www.w3.org/ns/sosa/hasSimpleResult) (o ?value))
  (triple (s ?sensor) (p http://example.org/room) (o ?room))
  =>
  (emit ?sensor ?room ?value))
