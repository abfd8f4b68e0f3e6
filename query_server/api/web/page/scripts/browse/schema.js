// How the graph is laid out: a picture, each type with its attributes, and the labels.

import { addressOf } from "../common/address.js";
import { call } from "../common/api.js";
import { asker } from "../common/asking.js";
import { byId, html, onResize, redraw } from "../common/dom.js";
import { counted, entityLink, isolated, joined, noteList, rowText } from "../common/wording.js";
import { schemaPicture, typeName } from "./schema_picture.js";

const ask = asker({ place: byId("schema-problem"), send, draw });
const canvas = byId("schema-picture");
let schema;
let drawPicture;

export const loadSchema = async () => (schema ??= await call("schema", {}));

export const showSchema = () => ask({});

async function send() {
  await loadSchema();
  drawPicture = await schemaPicture(schema, openType);
  return schema;
}

function draw(found) {
  if (!found) return;
  redraw(byId("schema-notes"), noteList(schema.notes));
  redraw(byId("types"), schema.types.map(drawType));
  fitPicture();
}

function fitPicture() {
  if (!drawPicture) return;
  const { picture, caption } = drawPicture(canvas.clientWidth);
  redraw(canvas, picture);
  redraw(byId("schema-caption"), caption);
}

function openType(position) {
  const details = byId("types").children[position];
  details.open = true;
  details.firstChild.focus();
  details.scrollIntoView({ block: "nearest", behavior: "smooth" });
}

function drawType({ name, count, attributes, samples }) {
  const fact = (term, kind, content) => [
    html("dt", {}, term),
    html("dd", {}, html("span", { class: "tag" }, kind), " ", content),
  ];
  const values = attributes.map(({ label, type, samples: own }) =>
    fact(
      tableLink(isolated(label.name), name, label.id),
      type.replace("VALUE_TYPE_", "").toLowerCase(),
      joined(
        own.map((text) => isolated(text)),
        " · ",
      ),
    ),
  );
  const edges = schema.labels
    .filter(({ subjectType }) => subjectType === name)
    .map(({ label, objectType, edges: total }) =>
      fact(
        tableLink(["→ ", isolated(label.name, 200)], name, label.id),
        counted(total, "edge"),
        isolated(objectType),
      ),
    );
  return html(
    "details",
    { open: schema.types.length === 1 },
    html(
      "summary",
      {},
      name ? tableLink(isolated(name), name) : typeName(name),
      html("span", { class: "tag" }, counted(count, "entity", "entities")),
      html("span", { class: "quiet" }, rowText(attributes.map(({ label }) => label.name))),
    ),
    html(
      "p",
      {},
      "Such as ",
      joined(
        samples.map((entity) => entityLink(entity)),
        " · ",
      ),
      ".",
    ),
    html("dl", { class: "attributes" }, values, edges),
  );
}

const tableLink = (content, ...start) =>
  html(
    "a",
    { class: "action", href: addressOf({ edits: [["start", ...start]] }), title: "Show as a table" },
    content,
  );

onResize(canvas, fitPicture);
