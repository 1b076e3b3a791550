const assert = require("node:assert/strict");
const { MARKUP, inBrowser, send, settings, update } = require("./support.cjs");

const PREFIX = "PREFIX : <http://example.org/> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>";

inBrowser(async ({ page, shoot, see }) => {
  await update(`${PREFIX} INSERT DATA { :a rdfs:label "${MARKUP}" ; :depth 2 . :b rdfs:label "Mill pond" }`);
  await send("PUT", "/queries/ponds", `${PREFIX} SELECT * { ?pond :depth ?depth } ORDER BY ?depth`);
  const text = [
    `{{#weir: ponds | limit=2 | unit=depth=m | title="><img src=x onerror=alert(1)> }}`,
    "{{#weir: ponds | view=chart | title=Depth of ponds | unit=depth=m }}",
    "{{#weir: ../update }} {{#weir: ponds | [[colour]]=red }} {{#weir: absent }}",
    `<div id="pasted">\n${await send("GET", "/queries/ponds/results?format=wiki")}</div>`,
  ].join("\n");
  const body = new URLSearchParams({ action: "edit", format: "json", title: "Ponds", text, token: "+\\" });
  const answer = await (await fetch(`${settings.wiki}/api.php`, { method: "POST", body })).text();
  assert.match(answer, /Success/);

  await page.goto(`${settings.wiki}/index.php?title=Ponds`);
  await see(".weir td", MARKUP);
  await see(".weir th", "depth (m)");
  await see("strong.error", "give the name of a query");
  await see("strong.error", '"[[colour]]" is not an option');
  await see(".weir .error", "absent");
  assert.deepEqual(await page.locator("#pasted td").allInnerTexts(), [MARKUP, "2"]);
  assert.equal(await page.locator("#pasted td *, .weir table img, .weir td *").count(), 0);

  await update(`${PREFIX} INSERT DATA { :b :depth 1.5 . :c :depth 7 }`);
  await see(".weir td", "Mill pond");
  await page.locator(".weir img[src*='Mill%20pond']").evaluate((image) => image.decode());
  await shoot("wiki");
  await page.click(".weir >> text=Next");
  await see(".weir p", "Rows 3 to 3 of 3.");

  // A show of PASN-QL brings its own labels and its own page.
  body.set("title", "Fibre");
  body.set("text", "{{#weir: fibre }}");
  assert.match(await (await fetch(`${settings.wiki}/api.php`, { method: "POST", body })).text(), /Success/);
  await page.goto(`${settings.wiki}/index.php?title=Fibre`);
  for (const first of [25, 50]) {
    await see(".weir p", `Rows ${first + 1} to ${first + 25} of ${settings.fibre.length}.`);
    assert.deepEqual(await page.locator(".weir th").allInnerTexts(), ["position", "Temperature (C)"]);
    const cells = await page.locator(".weir td").allInnerTexts();
    const numbers = cells.map((cell, i) => Number((i % 2 ? /^(.*)C$/ : /^P(.*)$/).exec(cell)[1]));
    assert.deepEqual(numbers, settings.fibre.slice(first, first + 25).flat());
    await shoot("wiki-fibre");
    await page.click(".weir >> text=Next");
  }
});
