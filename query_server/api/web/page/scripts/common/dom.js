// Builds elements. A string always becomes a text node, so a name from the graph is never markup.

/** These reorder the text that follows them, far beyond the name that holds them. */
const BIDI_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A function is a listener for the event of that name. False leaves an attribute or a child out. */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value);
  }
  element.append(...contents(children));
  return element;
}

const contents = (children) =>
  children
    .flat(Infinity)
    .filter(Boolean)
    .map((child) => (typeof child === "string" ? child.replace(BIDI_CONTROLS, "") : child));

export const classes = (flags) =>
  Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");

export const button = (content, click, attributes = {}) =>
  html("button", { type: "button", click, ...attributes }, content);

export const iconButton = (icon, label, click, attributes = {}) =>
  button(icon, click, { class: "icon", title: label, "aria-label": label, ...attributes });

/** `options` maps values to their texts, or lists values that are their own. */
export const select = (options, chosen, attributes) =>
  html(
    "select",
    attributes,
    (Array.isArray(options) ? options.map((each) => [each, each]) : Object.entries(options)).map(
      ([value, text]) => html("option", { value, selected: value === chosen }, text),
    ),
  );

export function bar(share) {
  const element = html("span", { class: "bar" });
  element.style.setProperty("--share", share || 0);
  return element;
}

/** Replaces the children, and gives the focus back to the one with the same `data-place`. */
export function redraw(parent, ...children) {
  const place = parent.contains(document.activeElement) && document.activeElement.dataset.place;
  parent.replaceChildren(...contents(children));
  if (place) atPlace(parent, place)?.focus({ preventScroll: true });
}

export const atPlace = (parent, place) => parent.querySelector(`[data-place="${CSS.escape(place)}"]`);

/** Where the control that was just used has gone, the keyboard goes on from this element. */
export function rescueFocus(element) {
  const isLost = document.activeElement === document.body || !document.activeElement.checkVisibility();
  if (isLost && navigator.userActivation.hasBeenActive) element?.focus({ preventScroll: true });
}

let lastMarkClick = null;

/** For a mark that moves the rows, so that the rest of a double click would land on something else. */
export const once = (action) => (event) => {
  lastMarkClick = event;
  action();
};

function swallowRepeat(event) {
  if (event.detail < 2) lastMarkClick = null;
  if (!lastMarkClick) return;
  event.stopPropagation();
  event.preventDefault();
}

for (const type of ["mousedown", "click"]) addEventListener(type, swallowRepeat, { capture: true });

export function onSubmit(form, submit) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
}

/** Pictures are laid out for a width. This asks for a new one when the element's width changes. */
export function onResize(element, draw) {
  let width = 0;
  new ResizeObserver(() => {
    if (!element.clientWidth || element.clientWidth === width) return;
    width = element.clientWidth;
    requestAnimationFrame(draw);
  }).observe(element);
}
