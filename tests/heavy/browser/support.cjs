const assert = require("node:assert/strict");
const { chromium } = require("playwright-core");

const settings = JSON.parse(process.argv[2]);
const MARKUP = "<img src=x onerror=alert(1)></td></nowiki><b>{{bold}}</b> | [[x]] http://x.invalid/";

async function send(method, route, body, type = "text/plain", more = {}) {
  const headers = { ...more, "Content-Type": type, Authorization: `Bearer ${settings.token}` };
  if (!settings.token) delete headers.Authorization;
  const response = await fetch(settings.weir + route, { method, headers, body });
  const text = await response.text();
  assert(response.ok, text);
  return text;
}

const update = (text) => send("POST", "/update", text, "application/sparql-update");

/** Fails on a script error, a dialog, or a request to anywhere but the test's own servers. */
async function inBrowser(flows) {
  const browser = await chromium.launch({ executablePath: settings.chromium });
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, locale: "en-GB" });
  const faults = [];
  page.setDefaultTimeout(40000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("console", (line) => /Security Policy/.test(line.text()) && faults.push(line.text()));
  await page.route(
    (url) => ![settings.weir, settings.wiki].includes(url.origin),
    (route) => faults.push(`request: ${route.request().url()}`) && route.abort(),
  );
  const shoot = (name) => page.screenshot({ path: `${settings.shots}/${name}.png` });
  const see = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
  try {
    await flows({ page, shoot, see });
  } catch (error) {
    await shoot("failure");
    faults.push(error.stack);
  } finally {
    await browser.close();
  }
  assert.deepEqual(faults, []);
}

module.exports = { MARKUP, inBrowser, send, settings, update };
