// Every node is made here, and strings only ever become text nodes.

export function byId<T extends Element = HTMLElement>(id: string): T {
  const found = document.querySelector<T>(`#${id}`);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  properties: Partial<HTMLElementTagNameMap[K]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function shape(
  tag: string,
  attributes: Record<string, string | number>,
  ...children: (Node | string)[]
): SVGElement {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

export function tableRow(tag: "th" | "td", cells: (Node | string)[]): HTMLTableRowElement {
  return element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
}

/** Leaves the list alone if it is unchanged, as it may be open. */
export function setChoices(select: HTMLSelectElement, names: string[], blank?: string): void {
  const values = blank ? ["", ...names] : names;
  if (values.length === select.length && values.every((value, i) => select.options[i]?.value === value))
    return;
  const chosen = select.value;
  select.replaceChildren(...values.map((value) => new Option(value || blank, value)));
  if (values.includes(chosen)) select.value = chosen;
}

export function tell(where: Element, what: unknown): void {
  where.textContent = what instanceof Error ? what.message : String(what);
  where.classList.toggle("error", what instanceof Error);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function clipped(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** However often the result is called, `draw` runs a few times a second at most. */
export function throttled(draw: () => void): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      draw();
    }, 150);
  };
}
