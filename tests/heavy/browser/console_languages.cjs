const assert = require("node:assert/strict");
const { MARKUP, inBrowser, send, settings } = require("./support.cjs");

const publish = (stream, tuple) =>
  send("POST", `/streams?stream=${stream}`, `PREFIX : <http://example.org/> [] { [] ${tuple} }`, "application/trig");

inBrowser(async ({ page, shoot, see }) => {
  const write = (text) => page.locator(".cm-content").fill(text);

  await page.goto(`${settings.weir}/#sources`);
  await see("#sources tr", /City buses.*example.org\/Bus.*example.org\/delay.*\d+ s/s);
  await see("#sources-status", "1 source. Private entries, which this server cannot read: 1.");
  const entry = { endpoint: "http://tram.example.org/", title: MARKUP, streams: ["urn:x:trams"] };
  const { id, key } = JSON.parse(await send("POST", "/registry/entries", JSON.stringify(entry), "application/json"));
  await see("#sources td", MARKUP);
  assert.equal(await page.locator("main img, #sources a").count(), 0);
  await shoot("sources");
  await send("POST", `/registry/entries/${id}?lease=1s`, "", "text/plain", { "Registry-Key": key });
  await see("#sources-status", "1 source.");
  await page.fill("#pattern", "?a <urn:x:speed> ?b");
  await see("#sources-status", "0 sources.");
  await page.fill("#pattern", "?a ex:speed ?b");
  await see("#sources-status.error", "unknown prefix");

  await page.click("nav >> text=Query");
  await write("warm = dta(Dts1);");
  await see(".cm-lintRange-error", /^dta/);
  const warm = "warm = data(Dts1, attributes => position|value, conditions => {value => (3..7)});";
  await write(`${warm}\nshow(warm, 'data');`);
  await page.click("#run");
  await see("#query-status", "Standing");
  await publish("Dts1", ":position 10 ; :value 7");
  await publish("Dts1", ":position 11 ; :value 5");
  await see("#extent", "1 row");
  assert.deepEqual((await page.locator("#rows td").allTextContents()).slice(-3, -1), ["11", "5"]);

  await write(`${warm}\nshow(warm, 'data', format => 'html');\nshow(warm, 'provenance_graph');`);
  await page.fill("#name", "fibre");
  await page.click("#save");
  await page.selectOption("#statement", "warm.2");
  await see("#rows td", "Dts1");
  await see("#exports", "PNG");

  // The editor knows what the saved text defines.
  await write("show(wram, 'data');");
  await page.click("#run");
  await see("#query-status", "did you mean 'warm'?");

  await write("SMC Flood: {A=Depth} [A.value1 > 9 ¢ A.value1 < 2]");
  await page.click("#stand");
  await see("#query-status", "Standing");
  await publish("Depth", ":location 3 ; :value1 12");
  await see("#rows td", "ingress");
  await shoot("component");
});
