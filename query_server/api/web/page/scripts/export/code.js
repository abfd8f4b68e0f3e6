// A card that shows the query in another language, ready to copy. A table's SQL can be edited and run.

import { call, latest } from "../common/api.js";
import { button, html } from "../common/dom.js";

const LANGUAGES = ["SQL", "SPARQL", "Cypher", "Python", "JSON"];

/**
 * Fills `card`. Returns `show(request, python, sql)`, for an ExportRequest and a function that writes the program.
 * `sql` has the query as `runSql` takes it, and any text that the user has `typed`. An export that reads files or
 * a graph's edges is not `runnable`, so a button puts that in its place.
 */
export function codeCard(card, runSql) {
  const code = html("pre", { tabindex: 0 });
  const editor = html("textarea", {
    "aria-label": "SQL",
    spellcheck: "false",
    hidden: true,
    input: fit,
    keydown,
  });
  const note = html("span", { class: "quiet", role: "status" });
  const tabs = LANGUAGES.map((name) => button(name, () => write((chosen = name)), { class: "tab" }));
  const copying = button("Copy", copy, { class: "small" });
  const running = button("Run", run, { class: "small primary", title: "Ctrl+Enter", hidden: true });
  const editing = button("Edit", edit, {
    class: "small",
    title: "Over the tables of the schema",
    hidden: true,
  });
  const newSignal = latest();
  let chosen = LANGUAGES[0];
  let source;
  card.append(
    html(
      "div",
      { class: "line wrap" },
      html("div", {}, tabs),
      html("div", { class: "line push" }, note, copying, editing, running),
    ),
    code,
    editor,
  );
  editor.addEventListener("input", () => (source.typed = editor.value));

  return (request, python, sql = {}) => {
    source = { request, python, ...sql };
    write(chosen);
  };

  async function write(language) {
    const signal = newSignal();
    for (const tab of tabs) tab.ariaPressed = tab.textContent === language;
    code.ariaBusy = copying.disabled = true;
    note.textContent = "";
    try {
      show(await translate(language, signal), false);
    } catch (error) {
      if (!signal.aborted) show(error.message, true);
    }
  }

  async function translate(language, signal) {
    if (language === "SQL" && source.typed) return source.typed;
    if (language === "Python") return source.python(source.request.query);
    const format = `EXPORT_FORMAT_${language.toUpperCase()}`;
    return (await call("export", { ...source.request, format }, signal)).text;
  }

  function show(text, isFailure) {
    code.hidden = chosen === "SQL" && (text === source.typed || text === source.runnable);
    editing.hidden = chosen !== "SQL" || code.hidden || !source.runnable;
    editor.hidden = running.hidden = !code.hidden;
    code.textContent = editor.value = text.trimEnd();
    code.className = isFailure ? "failure" : "";
    code.ariaBusy = false;
    copying.disabled = isFailure;
    fit();
  }

  function edit() {
    show((source.typed = source.runnable), false);
    editor.focus();
  }

  function fit() {
    editor.style.height = 0;
    editor.style.height = `${editor.scrollHeight + 2}px`;
  }

  function keydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  }

  function run() {
    if (editor.value.trim()) runSql(editor.value.trim());
  }

  async function copy() {
    try {
      await navigator.clipboard.writeText(editor.value);
      note.textContent = "Copied.";
    } catch {
      // Browsers offer the clipboard only over HTTPS and on loopback.
      if (code.hidden) editor.select();
      else getSelection().selectAllChildren(code);
      note.textContent = "Press Ctrl+C or ⌘C to copy.";
    }
  }
}
