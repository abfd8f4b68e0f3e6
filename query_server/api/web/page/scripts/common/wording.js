// Names, sentences and counts, as they appear on the page.

import { change } from "./address.js";
import { button, html } from "./dom.js";
import { awkwardNames, LONGEST_NAME } from "./entities.js";

export const columnLetter = (column) =>
  (column < 26 ? "" : columnLetter(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26));

export const letter = (column) => html("span", { class: "letter" }, columnLetter(column));

/** A column that the data gives no title is called by its letter alone. */
export const titled = (column, title) => [
  letter(column),
  title !== columnLetter(column) && isolated(title, 60),
];

export const counted = (count, one, many = `${one}s`) =>
  `${Number(count).toLocaleString("en")} ${Number(count) === 1 ? one : many}`;

/** For a label or a title, which cannot hold elements. */
export const plainNames = (entities) => entities.map(({ name }) => shortened(name)).join(", ");

export function shortened(text, most = LONGEST_NAME) {
  if (text.length <= most) return text;
  const { index } = new Intl.Segmenter().segment(text).containing(most - 1);
  return `${text.slice(0, index).trimEnd()}…`;
}

/** A name whose direction and length leave its neighbours alone. */
export const isolated = (text, most) => html("bdi", {}, shortened(text, most));

export const joined = (parts, separator) => parts.map((part, position) => [position > 0 && separator, part]);

export const rowText = (texts) =>
  joined(
    texts.map((text) => isolated(text)),
    ", ",
  );

/** A sentence from the server, with the names in it isolated. */
export function sentence(text) {
  const [name] = [...awkwardNames].filter((each) => text.includes(each)).sort((a, b) => b.length - a.length);
  return name ? text.split(name).map((part, at) => [at > 0 && isolated(name), sentence(part)]) : text;
}

export const noteList = (notes) => notes.map((text) => html("p", { class: "note" }, sentence(text)));

export const openEntity = (entity) => change({ open: entity.id });

export const entityLink = (entity, attributes = {}, text = entity.name) =>
  button(isolated(text), () => openEntity(entity), {
    class: "link",
    title: shortened(text, 500),
    ...attributes,
  });

/** Returns a function that gives the line under an entity's name, which sets it apart from these others. */
export function detailsAmong(entities) {
  const plain = ({ types = [], description }) => [...types, description].filter(Boolean).join(" · ");
  const look = (entity) => `${entity.name}\n${plain(entity)}`;
  const groups = Map.groupBy(entities, look);
  return (entity) => {
    const hasTwin = groups.get(look(entity)).some(({ id }) => id !== entity.id);
    const text = [hasTwin && entity.id, plain(entity)].filter(Boolean).join(" · ");
    return text && html("span", { class: "detail", title: shortened(text, 500) }, isolated(text, 200));
  };
}

/** The contents of an option or a button for each entity. */
export function choices(entities) {
  const detail = detailsAmong(entities);
  return entities.map((entity) => [html("span", { class: "name" }, isolated(entity.name)), detail(entity)]);
}
