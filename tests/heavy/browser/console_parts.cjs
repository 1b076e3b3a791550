const assert = require("node:assert/strict");
const { MARKUP, inBrowser, send, settings } = require("./support.cjs");

const TIME = "<http://www.w3.org/ns/prov#generatedAtTime>";
const DATE_TIME = "<http://www.w3.org/2001/XMLSchema#dateTime>";

inBrowser(async ({ page, shoot, see }) => {
  await page.goto(`${settings.weir}/#parts`);
  await see("#parts-status", "0 parts");
  const stream = { stream: "urn:x:levels" };
  const part = { label: MARKUP, sources: [stream], outputs: [stream], outlets: [{ output: 0, part: "gone" }] };
  await send("PUT", "/parts/first", JSON.stringify(part), "application/json");
  const events = [0, 2, 4].map((n) => `_:e${n} ${TIME} "2020-01-01T00:00:0${n}Z"^^${DATE_TIME} . _:e${n} { [] a [] }`);
  await send("POST", "/streams?stream=urn:x:levels", events.join("\n"), "application/trig");
  await see("#parts tr", /^first.*30\.7530\.750holds 3 for gone/s);
  await see("#parts td", MARKUP);
  assert.equal(await page.locator("main img").count(), 0);
  await shoot("parts");
});
