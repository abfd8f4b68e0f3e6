// Sends a view's requests, one at a time, and shows the wait and any failure.

import { go, readAddress } from "./address.js";
import { ApiError, latest, RETRY_MS } from "./api.js";
import { html, redraw, rescueFocus } from "./dom.js";
import { problemCard } from "./problem.js";

let lastGood;

/** The state whose table or answers are on the page. After a step that failed, the address is ahead of it. */
export const shownState = () => lastGood;

/**
 * Returns `ask(request, topic)`, where a request of null asks for nothing.
 *
 * `send(request, signal)` gives a result, and `draw(result, request)` shows it, or nothing for null. A failure
 * shows in `place`, with the buttons that `fixes(error)` lists, and an outage is tried again until it ends.
 * The last result stays if its topic is the same. Where that lies in `area`, the area is marked as old, and
 * the step can be undone.
 */
export function asker({ place, area, send, draw, fixes = () => [] }) {
  const newSignal = latest();
  const waiting = html("p", { class: "waiting", role: "status" }, "Searching…");
  let asked, state;
  let shown = null;

  async function attempt(request, topic, isQuiet) {
    const signal = newSignal();
    asked = JSON.stringify(request);
    setBusy(Boolean(request) && !isQuiet);
    try {
      const result = request && (await send(request, signal));
      signal.throwIfAborted();
      place.replaceChildren();
      show(result, request, topic);
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      asked = undefined;
      if (topic !== shown?.topic) show(null);
      area?.classList.toggle("old", Boolean(shown));
      if (!isQuiet || !error.isOutage) report(error, () => attempt(request, topic));
      if (error.isOutage) setTimeout(() => signal.aborted || attempt(request, topic, true), RETRY_MS);
    } finally {
      if (!signal.aborted) setBusy(false);
    }
  }

  function show(result, request, topic) {
    shown = result && { topic, state };
    area?.classList.remove("old");
    if (area) lastGood = shown?.state;
    draw(result, request);
  }

  function report(error, retry) {
    const undo = area && shown ? [["Undo this step", () => go(shown.state)]] : [];
    redraw(place, problemCard(error, fixes(error), retry, undo));
    place.scrollIntoView({ block: "nearest" });
    rescueFocus(place.querySelector("button"));
  }

  function setBusy(isBusy) {
    place.ariaBusy = isBusy;
    if (isBusy) place.after(waiting);
    else waiting.remove();
  }

  return async (request, topic) => {
    state = { ...readAddress(), open: "" };
    if (area) lastGood = shown?.state;
    if (JSON.stringify(request) !== asked) await attempt(request, topic);
  };
}
