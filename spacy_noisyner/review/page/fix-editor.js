// The box in which a finding's fix gets other words or another type.

import { status } from "./connection.js";
import { byId, element } from "./dom.js";
import { exampleOf } from "./marked.js";

const dialog = byId("edit-dialog");
const form = byId("edit-form");
const rows = byId("edit-rows");
let save;

function addRow({ text, label }) {
  const options = status.labels.map((name) => new Option(name, name, false, name === label));
  const row = element(
    "div",
    { className: "buttons" },
    element("input", { value: text, dir: "auto", lang: status.lang, ariaLabel: "Words", required: true, spellcheck: false }),
    element("select", { ariaLabel: "Type" }, ...options),
    element("button", { type: "button", onclick: () => row.remove() }, "Remove"),
  );
  return rows.appendChild(row);
}

// `store` takes the entities, and throws if they cannot hold.
export function editFix(fix, store) {
  save = store;
  byId("edit-examples").replaceChildren(...fix.examples.map(exampleOf));
  byId("edit-error").textContent = "";
  rows.replaceChildren();
  const names = fix.verdict === "edit" ? fix.edited : fix.suggested.length ? fix.suggested : fix.labelled;
  names.forEach(addRow);
  dialog.showModal();
  rows.querySelector("select")?.focus();
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const names = [...rows.children].map(({ children: [text, label] }) => ({ text: text.value.trim(), label: label.value }));
  try {
    await save(names);
    dialog.close();
  } catch (error) {
    byId("edit-error").textContent = error.message;
  }
});
rows.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("select")) return;
  event.preventDefault();
  form.requestSubmit();
});
byId("edit-add").addEventListener("click", () => addRow({ text: "" }).firstChild.focus());
