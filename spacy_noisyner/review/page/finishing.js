// The Finish button, and what it wrote.

import { call, watch } from "./connection.js";
import { byId } from "./dom.js";
import { basisOf, tilesOf } from "./scores.js";

const dialog = byId("finish-dialog");
const bar = byId("finish-progress");
let isWriting = false;

function showState(title, { error = "", isDone = false } = {}) {
  byId("finish-title").textContent = title;
  byId("finish-error").textContent = error;
  bar.hidden = isDone || Boolean(error);
  byId("finished").hidden = byId("copy").hidden = !isDone;
  if (!dialog.open) dialog.showModal();
}

async function finish() {
  showState("Training on all your answers, and writing the model…");
  if (isWriting) return;
  isWriting = true;
  try {
    const result = await call("finish");
    for (const node of dialog.querySelectorAll("[data-result]")) node.textContent = result[node.dataset.result];
    byId("final-scores").replaceChildren(...tilesOf(result.estimate));
    byId("final-basis").textContent = basisOf(result.estimate);
    byId("copy").textContent = "Copy the command";
    showState("The model is written", { isDone: true });
  } catch (error) {
    showState("The model was not written. Your answers are saved.", { error: error.message });
  }
  isWriting = false;
}

byId("finish").addEventListener("click", finish);
byId("copy").addEventListener("click", async () => {
  await navigator.clipboard.writeText(byId("command").textContent);
  byId("copy").textContent = "Copied";
});
watch(["progress"], ({ progress }) => (progress === null ? bar.removeAttribute("value") : (bar.value = progress)));
