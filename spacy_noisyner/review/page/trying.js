// The box that tries the current model on any text.

import { call, watch } from "./connection.js";
import { byId, element } from "./dom.js";
import { inUsersLanguage, readOnlyNodes } from "./marked.js";

const TYPING_PAUSE_MS = 250;

const box = byId("try");
let timer;

const noteOf = (text) => element("span", { className: "note" }, text);

async function nodesFor(text) {
  if (!text.trim()) return [];
  try {
    const { tagged } = await call("try_text", { text });
    return tagged.entities.length ? readOnlyNodes(tagged, { hasTags: true }) : [noteOf("The model finds no entity.")];
  } catch (error) {
    return [noteOf(error.message)];
  }
}

async function tag() {
  const text = box.value;
  const nodes = await nodesFor(text);
  if (text === box.value) inUsersLanguage(byId("tried")).replaceChildren(...nodes);
}

box.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(tag, TYPING_PAUSE_MS);
});
watch(["rounds", "has_model"], tag);
