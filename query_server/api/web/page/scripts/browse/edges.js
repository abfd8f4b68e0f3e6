// An entity's edges, in a group for each label and direction.

import { addressOf } from "../common/address.js";
import { call } from "../common/api.js";
import { button, html, redraw } from "../common/dom.js";
import { detailsAmong, entityLink, isolated } from "../common/wording.js";

const FIRST_SHOWN = 5;
const PAGE = 100;

export const edgeGroups = ({ entity, labels, edges }) =>
  labels
    .toSorted((one, other) => one.incoming - other.incoming)
    .map((summary) => edgeGroup(entity, summary, edges, labels));

function edgeGroup(entity, { label, incoming, edges: count }, firstPage, groups) {
  const [near, far] = incoming ? ["object", "subject"] : ["subject", "object"];
  const isOwn = (edge) =>
    edge.label.id === label.id && edge.label.kind === label.kind && edge[near].id === entity.id;
  const list = html("ul", {});
  const more = button("Show more", fetchMore, { class: "small" });
  const failure = html("p", { class: "quiet", role: "alert" });
  let fetched = [];
  let pageToken = "";
  draw(firstPage.filter(isOwn).slice(0, FIRST_SHOWN));
  const hasNamesake = groups.filter(
    (each) => each.incoming === incoming && each.label.name === label.name,
  )[1];
  const heading = [
    incoming ? "← " : "→ ",
    isolated(label.name, 200),
    hasNamesake && [" (", isolated(label.id, 200), ")"],
    html("span", { class: "tag" }, Number(count).toLocaleString("en")),
  ];
  return html("section", { class: "edges" }, html("h3", {}, heading), list, more, failure);

  function draw(edges) {
    const detail = detailsAmong(edges.map((edge) => edge[far]));
    const item = (edge, position) => {
      const href = addressOf({ examples: [[edge.subject.id, edge.object.id]] });
      const pairs = html(
        "a",
        { class: "pairs", href, title: "Use this pair as an example" },
        "pairs like this",
      );
      return html(
        "li",
        {},
        html("div", {}, entityLink(edge[far], { "data-place": position }), detail(edge[far])),
        pairs,
      );
    };
    redraw(list, edges.map(item));
    more.hidden = edges.length >= count;
  }

  /** The server lists both directions of a label, so a page may hold none of this group's edges. */
  async function fetchMore() {
    const before = list.children.length;
    more.disabled = true;
    try {
      do {
        const page = await call("show", { entity: entity.id, label: label.id, pageSize: PAGE, pageToken });
        fetched = [...fetched, ...page.edges.filter(isOwn)];
        pageToken = page.nextPageToken;
      } while (pageToken && fetched.length <= before);
      draw(fetched);
      more.hidden = !pageToken || more.hidden;
      list.children[before]?.querySelector("button").focus();
      failure.textContent = "";
    } catch (error) {
      failure.textContent = error.message;
    }
    more.disabled = false;
  }
}
