// Shows the view, the question and the entity that the address holds.

import { showEntity } from "./browse/entity.js";
import { showSchema } from "./browse/schema.js";
import { checkIndex, loadWelcome } from "./browse/welcome.js";
import { addressOf, go, readAddress } from "./common/address.js";
import { byId } from "./common/dom.js";
import { showKeywords } from "./keywords/view.js";
import { showRanked } from "./ranked/view.js";
import { showExamples, withTypedExamples } from "./sheet/examples.js";
import "./sheet/report.js";
import { describesTable, showTable } from "./table/view.js";

const VIEWS = { table: showTable, ranked: showRanked, keywords: showKeywords, schema: () => {} };
const SHEET_VIEWS = ["table", "ranked"];

async function followAddress() {
  const state = readAddress();
  const hasSheet = SHEET_VIEWS.includes(state.view);
  const isEmpty = state.view === "table" ? !describesTable(state) : !state.examples.length;
  const parts = [state.view, hasSheet && isEmpty && "welcome"];
  for (const element of document.querySelectorAll("[data-views]"))
    element.hidden = !element.dataset.views.split(" ").some((view) => parts.includes(view));
  drawTabs(state, hasSheet);
  showEntity(state.open);
  if (hasSheet) showExamples(state);
  await Promise.all([byId("schema").hidden || showSchema(), VIEWS[state.view](state)]);
}

/** A tab leads back to its last question. The two views of the sheet share one. */
function drawTabs(state, hasSheet) {
  for (const view of Object.keys(VIEWS)) {
    const tab = byId(`${view}-tab`);
    tab.ariaCurrent = view === state.view ? "page" : null;
    if (view === state.view || (hasSheet && SHEET_VIEWS.includes(view)))
      tab.href = addressOf({ ...state, view, open: "" });
  }
}

for (const view of SHEET_VIEWS) {
  byId(`${view}-tab`).addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({ ...withTypedExamples(), view });
  });
}
addEventListener("popstate", () => followAddress().then(checkIndex));
addEventListener("focus", checkIndex);
followAddress();
loadWelcome();
if (!location.hash) byId("question-box").querySelector("input").focus();
