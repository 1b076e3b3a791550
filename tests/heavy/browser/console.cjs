const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { MARKUP, inBrowser, send, settings, update } = require("./support.cjs");

const PREFIX = "PREFIX : <http://example.org/>\n";
const READINGS = "http://example.org/readings";

inBrowser(async ({ page, shoot, see }) => {
  const write = (text) => page.locator(".cm-content").fill(PREFIX + text);
  const drop = async (name, text) => {
    await page.evaluate(
      ([name, text]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], name, { type: "application/x-unknown" }));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
      },
      [name, text],
    );
  };

  await page.goto(settings.weir);
  await see("#connection", "token");
  await page.fill("#token", settings.token);

  // An error is marked where it is, even after a character of two UTF-16 units.
  await write('SELECT * { ?s :p "😀" ; ex:q ?o }');
  await see(".cm-lintRange-error", /^ex:q$/);
  await page.click("#run");
  await see("#query-status", "2:24: unknown prefix");

  await write(`INSERT DATA { :a :note "${MARKUP}" ; :level 3 }`);
  await page.click("#run");
  await see("#query-status", "Updated");
  await write("SELECT ?note { ?s :note ?note }");
  await page.keyboard.press("Control+Enter");
  await see("#rows td", MARKUP);
  await write("CONSTRUCT WHERE { ?s :level ?level }");
  await page.click("#run");
  await see("#rows td", "<http://example.org/level>");

  // Rows come and go, and the chart names a line by a literal.
  await write("SELECT ?note ?level { ?s :note ?note ; :level ?level }");
  await page.click("#stand");
  await see("#query-status", "Standing");
  await update(`${PREFIX} INSERT DATA { :a :level 41 }`);
  await see("#extent", "2 rows");
  await see("#chart .u-legend", MARKUP);
  await update(`${PREFIX} DELETE DATA { :a :level 3 }`);
  await see("#extent", "1 row");
  assert.deepEqual(await page.locator("#rows td").allTextContents(), [MARKUP, "41", "why"]);

  await write(`SELECT ?s { ?s :note "${MARKUP}" }`);
  await page.fill("#name", "notes");
  await page.click("#save");
  await see("#exports", "CSV");
  await see("#rows td", ":a");
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#exports >> text=CSV")]);
  assert.match(readFileSync(await download.path(), "utf8"), /example\.org\/a/);
  const [sheet] = await Promise.all([page.context().waitForEvent("page"), page.click("#exports >> text=page")]);
  await sheet.locator("td").first().waitFor();
  await sheet.close();
  await page.click("nav >> text=Network");
  await page.selectOption("#network-set", "notes");
  await see("#network .count", "row");
  assert.equal(await page.locator("main img, main b").count(), 0);
  await page.click("nav >> text=Query");
  await page.click("#delete");
  await see("#query-status", "Deleted");
  assert.doesNotMatch(await send("GET", "/queries"), /notes/);

  await page.selectOption("#named", "temperatures");
  await see("#query-status", "Standing");
  await page.click("nav >> text=Streams");
  await page.click(`#streams >> text=${READINGS}`);
  await see("#events-title", "from now on");
  await drop("bad.trig", "<urn:a> <urn:b> .");
  await see("#published .error", /^bad.trig: .*1:\d+/);
  // The rate falls back to zero after a few seconds.
  await Promise.all([see("#streams tr", /readingsrecorded45[1-9]/), drop("readings.trig", settings.readings)]);
  await see("#published li", "readings.trig: 45 events");
  await drop("note.ttl", `<urn:a> <urn:note> "${MARKUP}" .`);
  await see("#events pre", MARKUP);
  await see("#streams tr", /readingsrecorded46/);
  assert.equal(await page.locator("main img").count(), 0);
  await page.fill("#target", "urn:hut");
  await drop("hut.csv", "time,air\n2026-01-01 09:02:51,1\n2026-13-45 99:00:00,2\n2026-01-01 09:02:51,3\n");
  await see("#published .error", /^hut.csv: .*:3:.*2 events to urn:hut, 1 failed/);
  await shoot("streams");

  await page.click("nav >> text=Network");
  await page.selectOption("#network-set", "alarms");
  await see("#network .count", "42 firings");
  await shoot("network");

  await page.click("nav >> text=Query");
  await see("#extent", "42 rows");
  await see("#chart .u-legend", ":kitchen");
  await shoot("query");
  await page.click("#rows tr:has-text('78') >> text=why");
  await see("#why-tree", "event44");
  await shoot("why");
});
