// A text box that offers entities or values, as an ARIA combobox.

import { latest, pause } from "./api.js";
import { html } from "./dom.js";
import { lookUp } from "./lookup.js";
import { choices } from "./wording.js";

const PAUSE_MS = 80;
const LIST_WIDTH = 340;
let boxes = 0;

/**
 * `find(text, signal)` gives the offers, each with an id and a name, and `choose(offer)` takes one.
 * The box uses a key only while it has offers, and then prevents that key's default. With `enter(text)`,
 * it also uses Enter for a text that was typed out.
 */
export function combobox(attributes, choose, find = lookUp, enter = null) {
  const list = html("ul", { id: `offers-${++boxes}`, role: "listbox", "aria-label": "Offers", tabindex: -1 });
  const input = html("input", {
    role: "combobox",
    "aria-autocomplete": "list",
    "aria-controls": list.id,
    autocomplete: "off",
    spellcheck: "false",
    dir: "auto",
    ...attributes,
  });
  const newSignal = latest();
  let offers = [];
  let active = -1;
  input.addEventListener("input", search);
  input.addEventListener("focus", () => input.value || search());
  input.addEventListener("keydown", press);
  input.addEventListener("blur", close);
  close();
  return html("div", { class: "combobox" }, input, list);

  async function search() {
    const signal = newSignal();
    activate(-1);
    await pause(PAUSE_MS);
    // A failure shows when the question is sent; until then it only means that nothing is offered.
    const found = await find(input.value, signal).catch(() => []);
    if (!signal.aborted) offer(found);
  }

  function press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step && offers.length)
      activate((Math.max(active, step < 0 ? 0 : -1) + step + offers.length) % offers.length);
    else if (["Enter", "Tab"].includes(event.key) && active >= 0) take(offers[active]);
    else if (event.key === "Escape" && offers.length) close();
    else if (event.key === "Enter" && enter && input.value.trim()) takeTyped();
    else return event.key === "Enter" && close();
    if (event.key !== "Tab") event.preventDefault();
  }

  function offer(found) {
    offers = found;
    list.replaceChildren(...choices(offers).map(option));
    list.hidden = !offers.length;
    input.setAttribute("aria-expanded", !list.hidden);
    activate(-1);
    if (list.hidden) return removeEventListener("scroll", follow, true);
    follow();
    addEventListener("scroll", follow, true);
  }

  /** The list is fixed to the window, since the box may lie in something that scrolls and would cut it. */
  function follow() {
    const box = input.getBoundingClientRect();
    const room = document.documentElement.clientWidth;
    const width = Math.min(Math.max(box.width, LIST_WIDTH), room - 16);
    const below = innerHeight - box.bottom;
    const opensUp = below < 200 && box.top > below;
    Object.assign(list.style, {
      left: `${Math.min(box.left, room - width - 8)}px`,
      top: opensUp ? "auto" : `${box.bottom + 4}px`,
      bottom: opensUp ? `${innerHeight - box.top + 4}px` : "auto",
      width: `${width}px`,
      maxHeight: `${Math.min(400, (opensUp ? box.top : below) - 12)}px`,
    });
  }

  function option(content, position) {
    const mousedown = (event) => event.preventDefault(); // Keeps the focus in the box.
    const click = () => take(offers[position]);
    return html("li", { id: `${list.id}-${position}`, role: "option", mousedown, click }, content);
  }

  function activate(position) {
    active = position;
    for (const [each, item] of [...list.children].entries())
      item.setAttribute("aria-selected", each === active);
    input.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function take(chosen) {
    input.value = chosen.name;
    close();
    choose(chosen);
  }

  function takeTyped() {
    close();
    enter(input.value.trim());
  }

  function close() {
    newSignal();
    offer([]);
  }
}
