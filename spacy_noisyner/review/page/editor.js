// The keys and the pointer, as they change a draft.

import { byId, element } from "./dom.js";
import { rangeOver } from "./draft.js";
import { draw, isRightToLeft, wordNear, wordOnOtherLine } from "./drawing.js";
import { chooseType, currentType, onTypeChosen, searchTypes, typeKeys } from "./types.js";

// Keys stand in brackets.
const HINTS = {
  nothing: "Click or drag over words, or choose them with [←] [→] · [J] jumps to a name · a click removes an entity",
  words: "A number or [T] marks the words · [Shift] [←] [→] chooses more",
  entity: "A number or [T] retypes · [Shift] [←] [→] moves the end, [Alt] [←] [→] the start · [Space] removes",
};

const sentence = byId("sentence");
let draft = null;
let drag = null;
let changed = () => {};

export function onEdit(react) {
  changed = react;
}

// With null, nothing can be edited.
export function edit(next) {
  [draft, drag] = [next, null];
  if (draft) redraw();
}

function redraw() {
  draw(draft);
  const hint = HINTS[draft.selectedEntity ? "entity" : draft.selection ? "words" : "nothing"];
  byId("hint").replaceChildren(...hint.split(/[[\]]/).map((part, i) => (i % 2 ? element("kbd", {}, part) : part)));
  changed();
}

const editing = (change) => (value) => {
  if (!draft) return;
  change(value);
  redraw();
};

function markOrAsk(range, label, old) {
  if (label !== undefined) return draft.mark(range, label, old);
  draft.select(range);
  searchTypes();
}

function toggle() {
  if (draft.selectedEntity) draft.remove(draft.selection);
  else if (draft.selection) markOrAsk(draft.selection, currentType());
}

function changeLine(lines) {
  if (!draft.selection) return draft.move(lines);
  draft.selectAt(wordOnOtherLine(lines > 0 ? draft.selection.end - 1 : draft.selection.start, lines));
}

const along = (rightwards) => (isRightToLeft() ? -rightwards : rightwards);
const remove = editing(() => draft.selection && draft.remove(draft.selection));

export const editorKeys = () => ({
  ArrowLeft: editing(() => draft.move(along(-1))),
  ArrowRight: editing(() => draft.move(along(1))),
  ArrowUp: editing(() => changeLine(-1)),
  ArrowDown: editing(() => changeLine(1)),
  "Shift+ArrowLeft": editing(() => draft.extend(along(-1))),
  "Shift+ArrowRight": editing(() => draft.extend(along(1))),
  "Alt+ArrowLeft": editing(() => draft.resize("start", along(-1))),
  "Alt+ArrowRight": editing(() => draft.resize("start", along(1))),
  j: editing(() => draft.jump(1)),
  k: editing(() => draft.jump(-1)),
  " ": editing(toggle),
  Backspace: remove,
  Delete: remove,
  t: searchTypes,
  ...typeKeys(chooseType),
});

onTypeChosen(editing((label) => draft.selection && draft.mark(draft.selection, label)));

sentence.addEventListener("pointerdown", (event) => {
  if (!draft || event.button !== 0) return;
  const { target } = event;
  const word = target.closest(".word");
  const i = word ? Number(word.dataset.i) : wordNear(event.clientX, event.clientY);
  const entity = draft.entityAt(i);
  if (target.matches(".tag")) return editing(() => draft.select(entity))();
  const isEdge = target.matches(".edge");
  const anchor = !isEdge ? i : target.matches(".start") ? entity.end - 1 : entity.start;
  // A click beside the words only drops the choice.
  drag = { anchor, head: i, old: isEdge ? entity : undefined, isOnText: Boolean(target.closest(".word, mark")) };
  sentence.setPointerCapture(event.pointerId);
});

sentence.addEventListener("pointermove", (event) => {
  if (!drag) return;
  const head = wordNear(event.clientX, event.clientY);
  if (head === drag.head) return;
  Object.assign(drag, { head, hasMoved: true });
  draw({ card: draft.card, entities: draft.entities, selection: rangeOver(drag.anchor, head) });
});

function endDrag() {
  const { anchor, head, old, hasMoved, isOnText } = drag;
  const range = rangeOver(anchor, head);
  const touched = draft.entitiesOver(range);
  drag = null;
  if (hasMoved) {
    // Drawing over one entity resizes it.
    markOrAsk(range, (old ?? (touched.length === 1 ? touched[0] : null))?.label ?? currentType(), old);
  } else if (isOnText && !touched.length) {
    markOrAsk(range, currentType());
  } else {
    if (isOnText) draft.remove(range);
    draft.cursor = null;
  }
}

sentence.addEventListener("pointerup", () => drag && editing(endDrag)());
sentence.addEventListener("pointercancel", editing(() => (drag = null)));
