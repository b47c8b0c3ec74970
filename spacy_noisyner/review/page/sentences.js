// The view of sentences: which one is shown, and what saving, skipping and undoing do.

import { Refusal, call, commit, status, watch } from "./connection.js";
import { announce, byId, counted, element } from "./dom.js";
import { Draft } from "./draft.js";
import { edit, editorKeys, onEdit } from "./editor.js";
import { answerBeside, markInHistory, onHistoryClick, refreshHistory } from "./history.js";
import { inUsersLanguage } from "./marked.js";

const PURPOSES = {
  teach: ["Correct the suggestions.", "Then save."],
  check: ["Mark every entity.", "This is a random check, so it has no suggestions."],
  answered: ["An earlier answer.", "Change it and save, or leave it."],
  skipped: ["A sentence that you skipped.", "Answer it, or leave it."],
  undone: ["Taken back.", "This sentence is as you had it, and is not saved."],
  conflict: ["Another tab gave a different answer.", "Save to replace it with this one, or leave it."],
  none: ["No sentence is left.", "Press Finish to write the model."],
};

// Edits survive a visit to an earlier answer.
const unsaved = new Map();
let draft = null;
let purpose;
let isBusy = false;

const isNew = () => purpose === "teach" || purpose === "check";
const isPast = () => ["answered", "skipped", "conflict"].includes(purpose);

function show(card, given) {
  if (draft?.isEdited && isNew()) unsaved.set(draft.card.key, draft);
  const usual = card?.answered ? "answered" : card?.skipped ? "skipped" : card?.is_check ? "check" : "teach";
  purpose = card ? (given ?? usual) : "none";
  draft = card && ((isNew() && unsaved.get(card.key)) || new Draft(card));
  const [lead, rest] = PURPOSES[purpose];
  byId("card").dataset.purpose = purpose;
  byId("purpose").replaceChildren(element("b", {}, lead), " ", rest);
  for (const side of ["before", "after"]) {
    inUsersLanguage(byId(side)).replaceChildren(element("span", {}, card?.[side] ?? ""));
  }
  byId("text").scrollTop = 0;
  edit(draft);
  markInHistory(card?.key);
  drawButtons();
}

function drawButtons() {
  byId("save").disabled = byId("skip").disabled = !draft;
  byId("skip").hidden = isPast();
  byId("leave").hidden = !isPast();
  byId("undo").disabled = !(draft?.isEdited || (status.can_undo && !isPast()));
}

// While the server is being asked, the sentence holds still.
const exclusively = (task) => async (value) => {
  if (isBusy) return;
  isBusy = byId("card").ariaBusy = true;
  edit(null);
  try {
    await task(value);
  } finally {
    isBusy = byId("card").ariaBusy = false;
    edit(draft);
  }
};

const showNext = async () => show((await call("next")).card);

// Shows entities other than those that the store has for this sentence.
async function showUnsaved(key, entities, given) {
  const { card } = await call("card", { key });
  show({ ...card, entities, stored: card.entities }, given);
}

async function send(action, values) {
  try {
    const { card } = (await commit(action, values)) ?? (await call("next"));
    if (draft?.card.key === values.key) draft = null;
    unsaved.delete(values.key);
    show(card);
  } catch (error) {
    if (!(error instanceof Refusal && error.isConflict)) throw error;
    await showUnsaved(values.key, values.entities, "conflict");
  }
  refreshHistory();
}

const save = exclusively(() => {
  if (!draft) return;
  const { key, answered, entities, stored = entities } = draft.card;
  return send("answer", { key, entities: draft.entities, seen: answered ? stored : null });
});
const skip = exclusively(() => draft && !isPast() && send("skip", { key: draft.card.key }));
const leave = exclusively(showNext);
const visit = exclusively(async (key) => show((await call("card", { key })).card));

const undo = exclusively(async () => {
  if (draft?.isEdited) return draft.undo();
  // The last answer may be another than the one in sight.
  if (isPast()) return;
  const { card } = await call("undo");
  if (card) await showUnsaved(card.key, card.entities, "undone");
  refreshHistory();
});

const stepThroughAnswers = exclusively(async (step) => {
  const card = await answerBeside(isPast() ? draft.card.key : null, step);
  if (card) show(card);
  else if (step < 0 && isPast()) await showNext();
});

function escape() {
  if (isPast()) return leave();
  if (!draft || isBusy) return;
  draft.cursor = null;
  edit(draft);
}

// Moves on from a sentence that another tab has answered, unless it has been edited here.
async function followOtherTabs() {
  const shown = draft;
  const isIdle = () => !isBusy && draft === shown && (purpose === "none" || (isNew() && !draft.isEdited));
  if (!isIdle()) return;
  const { card } = await call("next");
  if (isIdle() && card?.key !== draft?.card.key) show(card);
}

export const sentenceKeys = () => ({
  ...editorKeys(),
  Enter: save,
  s: skip,
  u: undo,
  "Ctrl+z": undo,
  b: () => stepThroughAnswers(1),
  n: () => stepThroughAnswers(-1),
  Escape: escape,
});

export const startSentences = exclusively(async (kept) => {
  await showNext();
  for (const { action, values } of kept) if (purpose !== "conflict") await send(action, values);
});

for (const [id, action] of Object.entries({ save, skip, leave, undo })) byId(id).addEventListener("click", action);
onEdit(drawButtons);
onHistoryClick(visit);
watch(["answers", "skipped", "can_undo"], ({ answers, words, skipped }) => {
  const parts = [counted(answers, "sentence"), counted(words, "word"), skipped && `${skipped} skipped`];
  announce("counts", parts.filter(Boolean).join(" · "));
  drawButtons();
  followOtherTabs();
});
