// Keeps each {{#weir:}} of a page up to date. One socket tells of changes, and a view then fetches
// its result again. Only text and an image's source are taken from the server, never markup.
// MediaWiki 1.39 minifies nothing newer than ES6.
"use strict";

const REFRESH_MILLISECONDS = 1000;
const POLL_MILLISECONDS = 10000;
const RETRY_MILLISECONDS = 5000;
const server = new URL(require("./config.json").WeirServer.replace(/\/*$/, "/"), location.href);

/** @param {string} tag @param {string | null} text @returns {HTMLElement} */
function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

class View {
  /** @param {HTMLElement} box */
  constructor(box) {
    this.name = box.dataset.mwWeir || "";
    this.parameters = new URLSearchParams(box.dataset.mwWeirQuery);
    this.content = element("div", "");
    this.status = Object.assign(element("p", ""), { className: "error" });
    this.isStale = false;
    this.isBusy = false;
    box.replaceChildren(this.content, this.status);
  }

  refresh() {
    this.isStale = this.isBusy;
    if (this.isBusy) return;
    this.isBusy = true;
    fetch(new URL(`queries/${this.name}/results?${this.parameters}`, server))
      .then((response) => response.text().then((text) => this.show(response.ok, text)))
      .catch(() => (this.status.textContent = mw.msg("weir-lost")))
      .then(() => new Promise((resolve) => setTimeout(resolve, REFRESH_MILLISECONDS)))
      .then(() => {
        this.isBusy = false;
        if (this.isStale) this.refresh();
      });
  }

  /** @param {boolean} isResult @param {string} text */
  show(isResult, text) {
    this.status.textContent = isResult ? "" : `weir: ${JSON.parse(text).error_description}`;
    if (isResult && this.parameters.get("format") === "svg") this.showChart(text);
    else if (isResult) this.showTable(new DOMParser().parseFromString(text, "text/html"));
  }

  /** @param {string} svg */
  showChart(svg) {
    const image = this.content.querySelector("img") || this.content.appendChild(new Image());
    image.alt = this.parameters.get("title") || this.name;
    image.style.maxWidth = "100%";
    image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  }

  /** @param {Document} page */
  showTable(page) {
    const table = Object.assign(document.createElement("table"), { className: "wikitable" });
    if (this.parameters.has("title")) table.append(element("caption", this.parameters.get("title")));
    page.querySelectorAll("tr").forEach((row, i) => {
      const cells = Array.from(row.cells, (cell) => element(i ? "td" : "th", cell.textContent));
      table.insertRow().append(...cells);
    });
    const extent = page.getElementById("extent");
    const foot = element("p", extent && extent.textContent);
    const previous = page.querySelector("[rel=prev]");
    const next = page.querySelector("[rel=next]");
    if (previous) foot.append(" ", this.turner("weir-previous", previous));
    if (next) foot.append(" ", this.turner("weir-next", next));
    this.content.replaceChildren(table, foot);
  }

  /**
   * The server says which page is first, as a query may ask for one.
   * @param {string} message @param {Element} link @returns {HTMLElement}
   */
  turner(message, link) {
    const page = new URLSearchParams(link.getAttribute("href") || "").get("page") || "1";
    const onclick = () => {
      this.parameters.set("page", page);
      this.refresh();
    };
    return Object.assign(element("button", mw.msg(message)), { type: "button", onclick });
  }
}

/** @param {View[]} views */
function connect(views) {
  const socket = new WebSocket(new URL("subscribe", server).href.replace(/^http/, "ws"));
  /** @type {Map<string, View>} by alias, and then by the subscription's id */
  const known = new Map(views.map((view, i) => [String(i), view]));
  /** @param {View} view */
  const subscribe = (view) => {
    const statement = view.parameters.get("statement") || undefined;
    const wish = { query: view.name, statement, alias: String(views.indexOf(view)) };
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ subscribe: wish }));
  };
  socket.onopen = () => views.forEach(subscribe);
  socket.onmessage = (event) => {
    const message = JSON.parse(event.data);
    const about = message.notification || message;
    const view = known.get(about.alias) || known.get(about.spuid);
    if (!view) return;
    if (message.notification) {
      known.set(about.spuid, view);
      view.refresh();
    } else {
      view.status.textContent = `weir: ${message.error_description}`;
      setTimeout(subscribe, RETRY_MILLISECONDS, view);
    }
  };
  socket.onclose = () => {
    views.forEach((view) => (view.status.textContent = mw.msg("weir-lost")));
    setTimeout(connect, RETRY_MILLISECONDS, views);
  };
}

mw.hook("wikipage.content").add((content) => {
  const views = content.find("div[data-mw-weir]").toArray().map((box) => new View(box));
  if (!views.length) return;
  connect(views);
  // In some modes a query is silent when rows leave, and none reports a change of a label.
  setInterval(() => document.hidden || views.forEach((view) => view.refresh()), POLL_MILLISECONDS);
});
