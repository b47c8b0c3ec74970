// The list of past answers, newest first.

import { call, status, watch } from "./connection.js";
import { byId, element } from "./dom.js";
import { inUsersLanguage, readOnlyNodes } from "./marked.js";

const PAGE_SIZE = 20;

const listeners = [];
let cards = [];
let limit = PAGE_SIZE;
let shownKey;
let loading = Promise.resolve();
let isQueued = false;

export function onHistoryClick(react) {
  listeners.push(react);
}

async function load() {
  isQueued = false;
  ({ cards } = await call("history", { limit }));
  byId("history").replaceChildren(...cards.map(rowOf));
  byId("more-history").hidden = cards.length >= status.answers + status.skipped;
  markInHistory(shownKey);
}

// One request at a time, so that an old list never replaces a newer one.
export function refreshHistory() {
  if (!isQueued) loading = loading.then(load).catch(() => {});
  isQueued = true;
  return loading;
}

function rowOf(card) {
  const onclick = () => listeners.forEach((react) => react(card.key));
  const shown = card.answered ? card : { ...card, entities: [] };
  const properties = { className: card.answered ? "" : "skipped", title: card.answered ? "" : "Skipped", onclick };
  return element("li", {}, inUsersLanguage(element("button", properties, ...readOnlyNodes(shown, { hasTags: false }))));
}

export function markInHistory(key) {
  shownKey = key;
  byId("history").querySelectorAll("button").forEach((button, i) => {
    button.ariaCurrent = cards[i].key === key;
    if (cards[i].key === key) button.scrollIntoView({ block: "nearest" });
  });
}

function showMore() {
  limit += PAGE_SIZE;
  return refreshHistory();
}

// A step of 1 goes back in time. A null key stands before the newest answer.
export async function answerBeside(key, step) {
  await loading;
  const i = cards.findIndex((card) => card.key === key) + step;
  if (i >= limit) await showMore();
  return cards[i];
}

byId("more-history").addEventListener("click", showMore);
watch(["answers", "skipped"], refreshHistory);
