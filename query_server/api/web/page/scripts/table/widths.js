// The widths of a table's columns. The first rows fix them, so that they stay put while others scroll by.

import { html } from "../common/dom.js";

const SAMPLED_ROWS = 200;
// In widths of a digit.
const PADDING = 3;
const AROUND_TITLE = 8;
const LEAST_LONG = 14;
const MOST_FOR_TITLE = 26;
const MOST_SQUEEZED = 4;
const MARKS = 4;

/**
 * A column of short cells is as wide as they are, and as its title where there is room. Those of long cells
 * share the rest. A number is never cut. Returns the width that the table would like, in digits.
 */
export function fixWidths(table, columns, rows, hasMarks) {
  const marks = hasMarks ? MARKS : 0;
  const sizes = columns.map(({ title, type }, column) => {
    const lengths = rows.slice(0, SAMPLED_ROWS).map(({ cells }) => cells[column].text.length);
    const wanted = Math.max(0, ...lengths) + PADDING;
    const least = Math.max(
      AROUND_TITLE,
      type === "VALUE_TYPE_NUMBER" ? wanted : Math.min(wanted, LEAST_LONG),
    );
    const titled = Math.max(least, Math.min(title.length + AROUND_TITLE, MOST_FOR_TITLE));
    const room = `(100cqw - ${marks + 1}ch) / ${columns.length}`;
    const width = columns.length > MOST_SQUEEZED ? `${titled}ch` : `clamp(${least}ch, ${room}, ${titled}ch)`;
    return { width, titled, isLong: wanted > titled };
  });
  if (!sizes.some(({ isLong }) => isLong)) sizes[0].isLong = true;
  const all = [...sizes, { width: `${marks}ch`, titled: marks }];
  const elements = all.map(({ width, isLong }) => {
    const element = html("col", {});
    element.style.width = isLong ? "auto" : width;
    return element;
  });
  table.prepend(html("colgroup", {}, elements));
  table.style.minWidth = `calc(${all.map(({ width }) => width).join(" + ")})`;
  return all.reduce((sum, { titled }) => sum + titled, 0);
}
