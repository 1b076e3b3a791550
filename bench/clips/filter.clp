(defglobal ?*window* = 0)

(defrule high
  (triple (s ?reading) (p http://www.w3.org/ns/sosa/hasSimpleResult) (o ?value&:(>= ?value 900)))
  (triple (s ?reading) (p http://www.w3.org/ns/sosa/madeBySensor) (o ?sensor))
  =>
  (emit ?sensor ?value))
