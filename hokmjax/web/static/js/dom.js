// Building and updating the page. Strings always enter it as text, never as markup.

const SVG = "http://www.w3.org/2000/svg";

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("p.note.small", {id: "a", onclick, vars: {size: 2}}, ...children)` */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  set(element, attributes);
  element.append(...present(children));
  return element;
}

export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (name === "vars") {
      for (const [key, part] of Object.entries(value)) element.style.setProperty(`--${key}`, part);
    } else if (value === false || value == null) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : value);
  }
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS(SVG, tag));
  set(svg, { class: `icon icon-${name}`, "aria-hidden": "true" });
  set(use, { href: `static/icons.svg#${name}` });
  svg.append(use);
  return svg;
}

const drawnFor = new WeakMap();

/** Rebuilds an element's content only when `key` changes, so that focus and presses survive. */
export function patch(element, key, build) {
  const text = JSON.stringify(key);
  if (drawnFor.get(element) === text) return;
  drawnFor.set(element, text);
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  element.replaceChildren(...present([build()]));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** A toolbar's button. It stays focusable while it is off, so the keyboard keeps its place. */
export function tool(id, act) {
  const element = h("button.tool", { id, onclick: () => element.ariaDisabled !== "true" && act() });
  const show = (symbol, label, enabled = true, attributes = {}) => {
    patch(element, [symbol, label], () => [icon(symbol), h("span", {}, label)]);
    set(element, { "aria-disabled": String(!enabled), ...attributes });
  };
  return { element, show };
}

/** A click handler that ignores the second click of a double click. */
export const once = (act) => (event) => event.detail < 2 && act();

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let toastTimer;
export function toast(...content) {
  const element = document.getElementById("toast");
  element.replaceChildren(...content);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), 4000);
}

/** Says something to a screen reader. */
export function speak(text) {
  const log = document.getElementById("spoken");
  log.append(h("p", {}, text));
  if (log.children.length > 8) log.firstChild.remove();
}

/** Shows a modal dialog, and resolves when it is closed. */
export function dialog(title, closeLabel, ...content) {
  const element = document.getElementById("dialog");
  const close = h(
    "button.button.primary",
    { id: "close", onclick: () => element.close() },
    closeLabel,
  );
  element.replaceChildren(h("", {}, h("h2", { id: "dialog-title" }, title), content, close));
  element.onclick = (event) => event.target === element && element.close();
  element.showModal();
  element.scrollTop = 0;
  return new Promise((resolve) => (element.onclose = resolve));
}

let byKeyboard = false;
addEventListener("keydown", () => (byKeyboard = true), true);
addEventListener("pointerdown", () => (byKeyboard = false), true);

/** Brings the keyboard to what needs it, unless the person is using it somewhere else. */
export function offerFocus(element) {
  const active = document.activeElement;
  const free = active === document.body || active.closest(".felt, #undo");
  if (byKeyboard && free) element?.focus({ preventScroll: true });
}
