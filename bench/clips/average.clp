; Running totals, so nothing is summed twice. A reading is condensed to one fact, and its expiry is
; a hashed join on time, which relies on there being an event every millisecond.
(defglobal ?*window* = 0)

(deftemplate total (slot sensor) (slot sum) (slot count))
(deftemplate held (slot sensor) (slot value) (slot due))

(defrule start
  (triple (s ?sensor) (p http://example.org/room))
  =>
  (assert (total (sensor ?sensor) (sum 0) (count 0))))

; One reading of a sensor leaves as another enters: the mean changes at most once.
(defrule replace
  (declare (salience 1))
  (triple (s ?reading) (p http://www.w3.org/ns/sosa/resultTime) (o ?now))
  ?old <- (held (due ?now) (sensor ?sensor) (value ?left))
  (triple (s ?reading) (p http://www.w3.org/ns/sosa/madeBySensor) (o ?sensor))
  ?new <- (triple (s ?reading) (p http://www.w3.org/ns/sosa/hasSimpleResult) (o ?value))
  ?total <- (total (sensor ?sensor) (sum ?sum) (count ?count))
  =>
  (retract ?new ?old)
  (assert (held (sensor ?sensor) (value ?value) (due (+ ?now 10000))))
  (if (<> ?value ?left) then
    (modify ?total (sum (+ ?sum (- ?value ?left))))
    (emit ?sensor (/ (+ ?sum (- ?value ?left)) ?count))))

(defrule enter
  (triple (s ?reading) (p http://www.w3.org/ns/sosa/resultTime) (o ?now))
  (triple (s ?reading) (p http://www.w3.org/ns/sosa/madeBySensor) (o ?sensor))
  ?new <- (triple (s ?reading) (p http://www.w3.org/ns/sosa/hasSimpleResult) (o ?value))
  ?total <- (total (sensor ?sensor) (sum ?sum) (count ?count))
  =>
  (retract ?new)
  (assert (held (sensor ?sensor) (value ?value) (due (+ ?now 10000))))
  (modify ?total (sum (+ ?sum ?value)) (count (+ ?count 1)))
  (if (or (= ?count 0) (<> (* ?value ?count) ?sum)) then
    (emit ?sensor (/ (+ ?sum ?value) (+ ?count 1)))))

(defrule leave
  (triple (p http://www.w3.org/ns/sosa/resultTime) (o ?now))
  ?old <- (held (due ?now) (sensor ?sensor) (value ?value))
  ?total <- (total (sensor ?sensor) (sum ?sum) (count ?count))
  =>
  (retract ?old)
  (modify ?total (sum (- ?sum ?value)) (count (- ?count 1)))
  (if (<> (* ?value ?count) ?sum) then
    (emit ?sensor (/ (- ?sum ?value) (- ?count 1)))))
