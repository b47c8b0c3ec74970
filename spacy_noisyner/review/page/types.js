// The bar of types, and the box that finds one or adds one.

import { call, status, watch } from "./connection.js";
import { byId, element } from "./dom.js";
import { coloured } from "./marked.js";

const DIGITS = [..."1234567890"];

const dialog = byId("type-dialog");
const search = byId("type-search");
const choices = byId("type-choices");
let current;
let chosen = () => {};

// The type that a click gives.
export const currentType = () => current ?? status.labels[0];

export function onTypeChosen(react) {
  chosen = react;
}

export function chooseType(label) {
  current = label;
  drawBar();
  chosen(label);
}

export function typeKeys(action) {
  const labels = status?.labels.slice(0, DIGITS.length) ?? [];
  return Object.fromEntries(labels.map((label, i) => [DIGITS[i], () => action(label)]));
}

function buttonOf(label) {
  const digit = DIGITS[status.labels.indexOf(label)];
  const onclick = () => {
    dialog.close();
    chooseType(label);
  };
  const parts = [element("bdi", {}, label), digit ? element("kbd", {}, digit) : ""];
  return coloured(element("button", { className: "type", title: label, onclick }, ...parts), label);
}

function drawBar() {
  const buttons = status.labels.map((label) => Object.assign(buttonOf(label), { ariaPressed: label === currentType() }));
  const text = status.labels.length > DIGITS.length ? "Find or add " : "New type ";
  const other = element("button", { id: "other-type", onclick: searchTypes }, text, element("kbd", {}, "T"));
  byId("types").replaceChildren(...buttons, other);
}

async function addType(name) {
  dialog.close();
  chooseType((await call("add_label", { name })).label);
}

function drawChoices() {
  const typed = search.value.trim();
  const place = (label) => label.toLowerCase().indexOf(typed.toLowerCase());
  const isSame = (label) => label.toLowerCase() === typed.toLowerCase();
  const found = status.labels.filter((label) => place(label) >= 0);
  found.sort((a, b) => isSame(b) - isSame(a) || Math.sign(place(a)) - Math.sign(place(b)));
  choices.replaceChildren(...found.map(buttonOf));
  if (typed && !found.some(isSame)) {
    choices.append(element("button", { onclick: () => addType(typed) }, "Add the type ", element("b", { dir: "auto" }, typed)));
  }
  highlight(choices.firstChild);
}

function highlight(button) {
  if (!button) return;
  for (const each of choices.children) each.ariaCurrent = each === button;
  button.scrollIntoView({ block: "nearest" });
}

export function searchTypes() {
  search.value = "";
  dialog.showModal();
  drawChoices();
}

search.addEventListener("input", drawChoices);
search.addEventListener("keydown", (event) => {
  const button = choices.querySelector("[aria-current=true]");
  const action = {
    Enter: () => button?.click(),
    ArrowDown: () => highlight(button?.nextSibling),
    ArrowUp: () => highlight(button?.previousSibling),
  }[event.key];
  if (!action || event.isComposing) return;
  event.preventDefault();
  action();
});

watch(["labels"], drawBar);
