"""Generated C in a small firmware, run on this machine or on a simulated ATmega128."""

import random
import re
import shutil
import subprocess
from decimal import Decimal

from tests.placement.support import START, Event, PlacementTest, stamp
from tests.support import missing

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror"]
FIRMWARE = """#include "part.c"
#ifdef __AVR__
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#define ROW(at) ((int32_t)pgm_read_dword(&(at)))
static void send(char byte) {
  while (!(UCSR0A & 1 << UDRE0)) {}
  UDR0 = (uint8_t)byte;
}
/* The simulator shows what the UART sends in short lines, so it goes as hexadecimal. */
static void put(char byte) {
  static uint8_t column;
  send("0123456789abcdef"[byte >> 4 & 15]);
  send("0123456789abcdef"[byte & 15]);
  if (byte == '\\n' || ++column % 32 == 0)
    send('\\n');
}
#else
#include <stdio.h>
#define PROGMEM
#define ROW(at) (at)
static void put(char byte) { putchar(byte); }
#endif
static const int32_t rows[][COLUMNS] PROGMEM = {ROWS};
static void emit(const weir_result *result) { weir_print(result, put); }
int main(void) {
#ifdef __AVR__
  UCSR0B = 1 << TXEN0;
#endif
  for (unsigned i = 0; i < sizeof rows / sizeof *rows; i++) {
    weir_reading reading = {START + ROW(rows[i][0]), VALUES};
    if (!weir_push(&reading, emit))
      put('!');
  }
  weir_advance(START + UNTIL, emit);
#ifdef __AVR__
  cli();
  sleep_mode();
#endif
  return 0;
}
"""
CATALOGUE = """:mote a place:Node ; place:target place:C .
[] a place:Link ; place:from :mote ; place:to :hub . :hub place:eventCost 1 .
:S place:attribute :k , :v , :t , :big ; place:source [ place:node :mote ; place:rate 50 ] .
:k place:minimum -1 ; place:maximum 2 . :v place:minimum -300 ; place:maximum 32767 .
:t place:minimum -40 ; place:maximum 85 ; place:decimals 2 .
:big place:minimum 0 ; place:maximum 2000000000 .
"""
# Between them: products beyond 16 and 32 bits, sums beyond a float's 24, and failing divisions.
QUERIES = [
    "S: Filter(v * v > 40000 and t < 20.005 or not (v / k > 7)) : OUT",
    "S: Map(a = v * big - 1, b = t * 1.8 + 32, c = v / k, d = t / 8, e = abs(t), f = -v) : OUT",
    "S: Map(a = round(t), b = floor(t), c = ceil(t), d = floor(v), e = t / 3 > v / k, t) : OUT",
    "S: Filter(v > 0), Map(k, x = t * v), "
    "Aggregate(m = avg(x), lo = min(x), n = count(), Window(size = '4s', slide = '2s', "
    "partition = 'k')), Filter(m > 100.5) : OUT",
    "S: Aggregate(s = sum(big), hi = max(t), Window(size = '3', partition = 'k')) : OUT",
    "S: Filter(k > 0), Aggregate(m = avg(t), Window(size = '5', slide = '3')) : OUT",
    "S: Aggregate(hi = max(k), Window(size = '4')) : OUT",
    "SELECT (AVG(?t) AS ?m) (SUM(?b) AS ?s) "
    "{ STREAM :S [RANGE 3s STEP 2s] { [] :t ?t ; :big ?b } }",
]


def readings(seed, count):
    chance = random.Random(seed)
    events, now = [], 0
    for _ in range(count):
        now += chance.choice([1, 250, 499, 500, 500, 9000])
        values = {"k": chance.randint(-1, 2)}
        values["v"] = chance.choice([-300, 0, 32767, chance.randint(-300, 300)])
        values["t"] = Decimal(chance.choice([-250, 0, 2000, chance.randint(-4000, 8500)])).scaleb(
            -2
        )
        values["big"] = chance.choice([2_000_000_000, chance.randrange(2**25)])
        events.append(Event(now, "mote", "S", values))
    return events


class SensorTest(PlacementTest):
    def run_on_host(self):
        command = ["cc", *STRICT, "-fsanitize=undefined", "-fno-sanitize-recover", "main.c"]
        subprocess.run(command, cwd=self.folder, check=True)
        return subprocess.check_output(["./a.out"], cwd=self.folder, text=True)

    def run_on_avr(self):
        if not shutil.which("avr-gcc") or not shutil.which("simavr"):
            missing("avr-gcc or simavr")
        command = ["avr-gcc", *STRICT, "-mmcu=atmega128", "-Os", "-o", "main.elf", "main.c"]
        subprocess.run(command, cwd=self.folder, check=True)
        simulation = ["simavr", "-m", "atmega128", "-f", "7372800", "main.elf"]
        shown = subprocess.check_output(
            simulation, cwd=self.folder, text=True, stderr=subprocess.STDOUT, timeout=120
        )
        lines = re.sub(r"\x1b\[\d+m", "", shown)
        return bytes.fromhex("".join(re.findall(r"(?m)^([0-9a-f]+)\.+$", lines))).decode()

    def sense(self, part, events, until, run):
        """The TriG that the part prints for the readings."""
        rows = [
            [event.millis, *(int(str(value).replace(".", "")) for value in event.values.values())]
            for event in events
        ]
        words = {
            "COLUMNS": len(rows[0]),
            "ROWS": ",\n".join("{" + ", ".join(map(str, row)) + "}" for row in rows),
            "VALUES": ", ".join(f"ROW(rows[i][{n}])" for n in range(1, len(rows[0]))),
            "START": int(START.timestamp()) * 1000,
            "UNTIL": until,
        }
        self.write("part.c", part["text"])
        self.write("main.c", re.sub("|".join(words), lambda word: str(words[word[0]]), FIRMWARE))
        return run()

    def compare_through_sensor(self, files, sensed, others, run, *options):
        """Returns the sensor's part and what it printed, once the deployment's rows are right."""
        until = max(event.millis for event in sensed + others) + 60_000
        plan = self.deploy("--name", "sensed", *files, "--out", "parts", *options)
        (part,) = [each for each in plan["parts"] if each["target"] == "c"]
        (gateway,) = {
            each["node"]
            for each in plan["parts"]
            if any(source["from"] == part["part"] for source in each["inputs"])
        }
        followers = self.follow(plan)
        printed = self.sense(part, sensed, until, run)
        self.nodes[gateway].publish(printed, part["outputs"][0]["stream"], clock=part["part"])
        self.publish(others)
        self.nodes[gateway].succeed("POST", f"/clocks/{part['part']}?end&time={stamp(until)}")
        self.end(until)
        found = self.collect(plan, followers)
        self.weir("deploy", "--remove", "sensed")
        self.assertTrue(found)
        self.assert_same_rows(
            found, self.on_one_engine(files, sensed + others, until), part["text"]
        )
        return part, printed

    def check_numbers(self, run):
        self.start("hub")
        self.catalogue(CATALOGUE)
        for seed, text in enumerate(QUERIES):
            with self.subTest(text):
                name = self.query("q.aql" if text.startswith("S:") else "q.rq", text)
                part, _ = self.compare_through_sensor([name], readings(seed, 60), [], run)
                self.assertNotIn("relay", part["label"])
                self.assertNotRegex(part["text"], r"\b(float|double|malloc|int|long)\b")
