// A chart of totals: a line over time, or a bar for each category.

import { byId, html, redraw, select, svg } from "../common/dom.js";
import { isolated } from "../common/wording.js";

const MOST_BARS = 20;
const LEAST_POINTS = 5;
const place = byId("chart");
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** Only for a table that is there in full, with one column that says what its totals are of. */
export function drawChart({ rows, columns, nextPageToken }, outline, chosen) {
  const positions = [...columns.keys()];
  const totals = positions.filter(
    (at) => outline.columns[at].total && columns[at].type === "VALUE_TYPE_NUMBER",
  );
  const [key, ...otherKeys] = positions.filter((at) => !outline.columns[at].total);
  place.hidden =
    !totals.length || key === undefined || otherKeys.length > 0 || rows.length < 2 || nextPageToken;
  if (place.hidden) return place.replaceChildren();
  const total = chosen ?? totals[0];
  const points = rows
    .filter(({ cells }) => Number.isFinite(cells[total].number))
    .map(({ cells }) => ({ label: cells[key].text, time: cells[key].number, value: cells[total].number }));
  const change = ({ target }) => drawChart({ rows, columns }, outline, Number(target.value));
  const titles = Object.fromEntries(totals.map((at) => [at, columns[at].title]));
  const menu = select(titles, String(total), {
    "aria-label": "Total in the chart",
    "data-place": "total",
    change,
  });
  const dated = points.filter(({ label }) => label);
  const isLine = outline.columns[key].time && dated.length >= LEAST_POINTS;
  const caption = [
    totals.length > 1 ? menu : isolated(columns[total].title),
    " by ",
    isolated(columns[key].title),
  ];
  const cut = !isLine && points.length > MOST_BARS && `: the ${MOST_BARS} largest`;
  redraw(
    place,
    html("figcaption", { class: "quiet controls" }, caption, cut),
    isLine ? line(dated) : bars(points),
  );
}

/** Returns the ends of an axis that includes 0, and a function that gives a value's share of it. */
function axis(points) {
  const values = points.map(({ value }) => value);
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  return { low, high, share: (value) => (value - low) / (high - low || 1) };
}

function bars(all) {
  const points = all.length > MOST_BARS ? all.toSorted((a, b) => b.value - a.value).slice(0, MOST_BARS) : all;
  const { share } = axis(points);
  const drawBar = ({ label, value }) => {
    const bar = html("span", { class: "length" });
    bar.style.marginLeft = `${100 * share(Math.min(0, value))}%`;
    bar.style.width = `${100 * Math.abs(share(value) - share(0))}%`;
    return html(
      "li",
      {},
      isolated(label || "(empty)"),
      html("span", {}, bar),
      html("span", {}, brief.format(value)),
    );
  };
  return html("ul", { class: "bars" }, points.map(drawBar));
}

/** Periods that are spelt as texts, such as 2021-03, stand at even distances. */
function line(unsorted) {
  const points = unsorted.toSorted((a, b) => a.time - b.time || a.label.localeCompare(b.label));
  const { low, high, share } = axis(points);
  const times = points.map(({ time }, position) => time ?? position);
  const x = (position) => (100 * (times[position] - times[0])) / (times.at(-1) - times[0] || 1);
  const path = points.map(({ value }, position) => `${x(position)},${100 - 100 * share(value)}`).join(" ");
  const zero = 100 - 100 * share(0);
  const ends = [points[0].label, points.at(-1).label];
  const picture = svg(
    "svg",
    {
      viewBox: "0 0 100 100",
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": `From ${ends.join(" to ")}`,
    },
    svg("polygon", { points: `0,${zero} ${path} 100,${zero}` }),
    svg("polyline", { points: path }),
  );
  const labels = (kind, texts) =>
    html(
      "div",
      { class: kind },
      texts.map((text) => isolated(text)),
    );
  return html(
    "div",
    { class: "timeline" },
    labels("values", [high, low].map(brief.format)),
    picture,
    labels("times", ends),
  );
}
