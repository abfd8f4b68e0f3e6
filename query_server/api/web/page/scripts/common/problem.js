// A failure, with the ways to mend it.

import { button, html } from "./dom.js";
import { choices, isolated, sentence } from "./wording.js";

// The server's messages list in words what the page offers as buttons.
const QUESTIONS = {
  AMBIGUOUS_NAME: (name) => ["“", isolated(name), "” fits several entities. Which do you mean?"],
  UNKNOWN_NAME: (name) => ["Nothing is called “", isolated(name), "”. Do you mean one of these?"],
};

/** `fixes` lists a button's content and its action for each way to mend the request, as do `others`. */
export function problemCard(error, fixes, retry, others = []) {
  const question = fixes.length > 0 && QUESTIONS[error.reason];
  const actions = error.isPassing ? [["Try again", retry]] : fixes;
  return html(
    "div",
    { class: "card problem" },
    html("p", {}, question ? question(error.text) : sentence(error.message)),
    choiceList([...actions, ...others]),
  );
}

export const choiceList = (actions) =>
  html(
    "ul",
    { class: "chips" },
    actions.map(([content, action]) => html("li", {}, button(content, action, { class: "choice" }))),
  );

/** `replace(wrong, right)` puts an id or another spelling in the place of a name. */
export function nameFixes({ text, candidates, suggestions = [] }, replace) {
  if (!candidates.length) return suggestions.map((each) => [isolated(each), () => replace(text, each)]);
  return choices(candidates).map((content, at) => [content, () => replace(text, candidates[at].id)]);
}
