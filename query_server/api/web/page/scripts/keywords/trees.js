// An answer tree as a card: its path in a line, its picture, and the texts in which the terms were found.

import { classes, html, onResize, redraw } from "../common/dom.js";
import { detailsAmong, entityLink, isolated, joined, openEntity, shortened } from "../common/wording.js";
import { drawDiagram } from "../diagram/diagram.js";
import { depthsFrom, neighbourLists } from "../diagram/walk.js";

const HEADING_NAME = 48;

/** Returns `draw(trees)`, which fills a list with their cards. */
export function treeList(list) {
  let cards = [];
  const drawPictures = () => {
    const width = list.querySelector(".canvas")?.clientWidth;
    for (const { drawPicture } of cards) drawPicture(width);
  };
  onResize(list, drawPictures);
  return (trees) => {
    cards = trees.map(treeCard(trees));
    redraw(
      list,
      cards.map(({ card }) => card),
    );
    drawPictures();
  };
}

/** Returns a function that gives a tree's card, and `drawPicture(width)` for when that is in the document. */
function treeCard(trees) {
  const entities = trees.flatMap((tree) => tree.entities);
  const idsByName = Map.groupBy(entities, ({ name }) => name);
  const hasNamesake = ({ id, name }) => idsByName.get(name).some((other) => other.id !== id);
  const detail = detailsAmong(entities);
  return (tree, position) => {
    const neighbours = neighbourLists(tree.entities.length, tree.edges);
    // Starting at a leaf makes a path read as one line, wherever its root is.
    const leaf = Math.max(
      0,
      neighbours.findIndex((others) => others.length === 1),
    );
    const canvas = html("div", { class: "scroll canvas" });
    const heading = html(
      "div",
      { class: "line heading" },
      html("span", { class: "letter" }, String(position + 1)),
      html("h3", {}, pathFrom(leaf, -1, neighbours, tree.entities)),
      html("span", { class: "score push", title: "Score; lower is better" }, tree.score.toFixed(3)),
    );
    const namesakes = tree.entities
      .filter(hasNamesake)
      .map((entity) => [isolated(entity.name), detail(entity)]);
    const facts = [...evidence(tree), ...namesakes].map((content) => html("li", {}, content));
    const card = html("li", { class: "card" }, heading, canvas, html("ul", { class: "facts" }, facts));
    return {
      card,
      drawPicture: (width) => redraw(canvas, picture(tree, depthsFrom(leaf, neighbours), width)),
    };
  };
}

/** Such as "A – B – (C – D, E)". The picture's nodes are the ones that Tab stops at. */
function pathFrom(node, parent, neighbours, entities) {
  const link = entityLink(entities[node], { tabindex: -1 }, shortened(entities[node].name, HEADING_NAME));
  const branches = neighbours[node]
    .filter((next) => next !== parent)
    .map((next) => pathFrom(next, node, neighbours, entities));
  if (!branches.length) return link;
  return [link, " – ", branches.length > 1 ? ["(", joined(branches, ", "), ")"] : branches];
}

/** The attributes and descriptions that hold terms, which the picture does not show. */
function evidence({ entities, matches }) {
  const found = new Map(
    matches
      .filter(({ node, value }) => value && value !== entities[node].name)
      .map((match) => [`${match.node} ${match.attribute}`, match]),
  );
  return [...found.values()].map(({ node, attribute, value }) => [
    isolated(entities[node].name),
    html("span", { class: "detail" }, attribute && [isolated(attribute), ": "], isolated(value, 200)),
  ]);
}

function picture({ entities, edges, matches }, depths, width) {
  const nodes = entities.map((entity, position) => {
    const own = matches.filter(({ node, edge }) => node === position && edge === undefined);
    const terms = new Set(own.filter(({ field }) => field !== "MATCH_FIELD_ENTITY").map(({ term }) => term));
    return {
      name: entity.name,
      caption: [...terms].join(" "),
      title: [shortened(entity.name, 500), entity.description].filter(Boolean).join("\n"),
      class: classes({ column: own.length }),
      click: () => openEntity(entity),
    };
  });
  const arrows = edges.map(({ subject, label, object }, position) => ({
    from: subject,
    to: object,
    label: label.name,
    class: classes({ required: matches.some(({ edge }) => edge === position) }),
    flipped: depths.get(subject) > depths.get(object),
  }));
  const name = (node) => shortened(entities[node].name);
  const sentences = arrows.map(({ from, label, to }) => `${name(from)} ${label} ${name(to)}`);
  return drawDiagram(nodes, arrows, { width, description: sentences.join("; ") || name(0) });
}
