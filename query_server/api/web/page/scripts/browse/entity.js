// The panel that shows one entity, and the ways to go on from it.

import { change, go } from "../common/address.js";
import { call } from "../common/api.js";
import { asker } from "../common/asking.js";
import { combobox } from "../common/combobox.js";
import { button, byId, html, redraw } from "../common/dom.js";
import { lookUp } from "../common/lookup.js";
import { nameFixes } from "../common/problem.js";
import { isolated, rowText } from "../common/wording.js";
import { useAsExample } from "../sheet/placing.js";
import { edgeGroups } from "./edges.js";

const FIRST_EDGES = 1000;
const panel = byId("entity");
const close = () => change({ open: "" });
const ask = asker({
  place: byId("entity-problem"),
  send: (request, signal) => call("show", request, signal),
  draw,
  fixes: (error) => nameFixes(error, (_, open) => change({ open })),
});
/** What had the focus before the panel opened. */
let opener;

export function showEntity(id) {
  if (id && panel.hidden) opener = document.activeElement;
  if (!id && panel.contains(document.activeElement)) opener.focus({ preventScroll: true });
  panel.hidden = !id;
  ask(id ? { entity: id, pageSize: FIRST_EDGES } : null, id);
}

function draw(shown) {
  redraw(byId("entity-name"), shown && isolated(shown.entity.name, 200));
  redraw(byId("entity-facts"), shown && describe(shown));
  panel.scrollTop = 0;
  if (shown) byId("entity-name").focus();
}

function describe(shown) {
  const { entity, types, aliases } = shown;
  const attributes = [...Map.groupBy(entity.attributes, ({ name }) => name)].map(([name, own]) => [
    html("dt", {}, isolated(name)),
    html(
      "dd",
      {},
      own.map(({ value }) => html("p", {}, isolated(value, 1000))),
    ),
  ]);
  return [
    html(
      "p",
      { class: "line wrap quiet" },
      types.map((type) => html("span", { class: "tag" }, isolated(type))),
      isolated(entity.id, 200),
    ),
    entity.description && html("p", {}, isolated(entity.description, 1000)),
    aliases.length > 0 && html("p", { class: "quiet" }, "Also called ", rowText(aliases)),
    actions(shown),
    html("dl", { class: "attributes" }, attributes),
    edgeGroups(shown),
  ];
}

function actions(shown) {
  const { id } = shown.entity;
  const search = () => {
    go({ view: "keywords", entities: [id] });
    byId("words").focus();
  };
  const relate = (other) => go({ view: "keywords", entities: [id, other] });
  return html(
    "div",
    { class: "line wrap controls" },
    button("Use as an example", () => useAsExample(shown)),
    button("Search from here", search),
    combobox(
      { "aria-label": "Relate to", placeholder: "Relate to…" },
      (other) => relate(other.id),
      lookUp,
      relate,
    ),
  );
}

byId("close-entity").addEventListener("click", close);
addEventListener(
  "keydown",
  (event) => event.key === "Escape" && !event.defaultPrevented && !panel.hidden && close(),
);
