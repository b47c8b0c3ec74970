// Starts the page, and switches between its two views.

import { Outage, Refusal, commit, connect, keptChanges, watch } from "./connection.js";
import { announce, byId, toast } from "./dom.js";
import { findingKeys, openFindings } from "./findings.js";
import { onHistoryClick } from "./history.js";
import { listenToKeys } from "./keys.js";
import { sentenceKeys, startSentences } from "./sentences.js";
import "./finishing.js";
import "./scores.js";
import "./trying.js";

const STAGES = {
  reading: "Reading the corpus",
  loading: "Loading the encoder",
  encoding: "Encoding the text",
  training: "The model is learning",
  ready: "The model is ready",
  finishing: "Writing the model",
  failed: "No model",
};

let view = "sentences";

function showView(name) {
  view = name;
  for (const each of ["sentences", "findings"]) {
    byId(each).hidden = each !== name;
    byId(`show-${each}`).ariaPressed = each === name;
  }
  if (name === "findings") openFindings();
}

const showHelp = () => byId("help-dialog").showModal();

listenToKeys(() => ({
  ...(view === "sentences" ? sentenceKeys() : findingKeys()),
  f: () => showView(view === "sentences" ? "findings" : "sentences"),
  m: () => byId("try").select(),
  "?": showHelp,
}));
byId("show-sentences").addEventListener("click", () => showView("sentences"));
byId("show-findings").addEventListener("click", () => showView("findings"));
byId("help").addEventListener("click", showHelp);
onHistoryClick(() => showView("sentences"));
for (const button of document.querySelectorAll("[data-closes]")) {
  button.addEventListener("click", () => button.closest("dialog").close());
}

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal || event.reason instanceof Outage)) return;
  event.preventDefault();
  if (byId("trouble").hidden) toast(event.reason.message);
});

watch(["stage", "progress", "error"], ({ stage, progress, error, has_model }) => {
  // A round is over too soon to be worth a number.
  const isLong = progress !== null && !(has_model && stage === "training");
  byId("stage").dataset.stage = stage;
  byId("stage").textContent = STAGES[stage] + (isLong ? `: ${Math.round(progress * 100)}%` : "");
  announce("failure", error ? `The model cannot learn, but your answers are still saved. ${error}` : "");
});

await connect();
const kept = keptChanges();
startSentences(kept.filter(({ action }) => action !== "decide"));
for (const { action, values } of kept) if (action === "decide") commit(action, values);
