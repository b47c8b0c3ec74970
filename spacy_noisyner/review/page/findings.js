// The view of findings by string. The list stays as it is while the user works down it.

import { call, commit, status, watch } from "./connection.js";
import { announce, byId, counted, element } from "./dom.js";
import { editFix } from "./fix-editor.js";
import { chipOf, exampleOf } from "./marked.js";

const PAGE_SIZE = 30;
const SHOWN_EXAMPLES = 3;
const VERDICTS = { accept: ["Accept", "Accepted"], reject: ["Reject", "Rejected"], edit: ["Edit", "Edited"] };

const list = byId("fixes");
const filters = byId("filters");
const undoable = [];
let fixes = [];
let matching = 0;
let current = 0;
let lastLoad = 0;
let lastDecision = 0;
// Decisions are sent in order, so that fast keys lose none.
let deciding = Promise.resolve();

const chipsOf = (names) => (names.length ? names.map(chipOf) : [element("i", {}, "no entity")]);

function cardOf(fix) {
  const buttons = Object.entries(VERDICTS).map(([verdict, [todo, done]]) => {
    const isChosen = fix.verdict === verdict;
    const onclick = () => (verdict === "edit" ? editing(fix) : inTurn(() => decide(fix, isChosen ? null : verdict)));
    return element("button", { className: verdict, ariaPressed: isChosen, onclick }, isChosen ? done : todo);
  });
  const outcome = fix.verdict === "edit" ? fix.edited : fix.suggested;
  const reach = `${fix.kind.replace("-", " ")} · found in ${counted(fix.count, "place")}`;
  const others = fix.places - fix.count;
  const warning = others > 0 ? [" · ", element("em", {}, `accepting also changes ${counted(others, "other")}`)] : [];
  return element(
    "li",
    { className: fix.verdict ?? "", ariaCurrent: fix === fixes[current], onpointerdown: () => markCurrent(fixes.indexOf(fix)) },
    element("h3", {}, ...chipsOf(fix.labelled), " → ", element("span", { className: "outcome" }, ...chipsOf(outcome))),
    element("div", { className: "buttons" }, ...buttons),
    element("p", { className: "note" }, reach, ...warning),
    ...fix.examples.slice(0, SHOWN_EXAMPLES).map(exampleOf),
  );
}

function markCurrent(position) {
  current = position;
  [...list.children].forEach((card, i) => (card.ariaCurrent = i === current));
}

async function moveTo(position) {
  if (position >= fixes.length && fixes.length < matching) await load(fixes);
  if (!(position in fixes)) return;
  markCurrent(position);
  list.children[current].scrollIntoView({ block: "nearest" });
}

// `listed` stay in their places, and a page of others follows them.
async function load(listed = []) {
  const number = ++lastLoad;
  if (!status.has_model) return announce("tally", "Findings come once the first model has trained.");
  if (!fixes.length) announce("tally", "Looking for findings…");
  const reply = await call("fixes", { limit: listed.length + PAGE_SIZE, ...Object.fromEntries(new FormData(filters)) });
  if (number !== lastLoad) return;
  const keys = new Set(listed.map(({ key }) => key));
  fixes = [...listed, ...reply.fixes.filter(({ key }) => !keys.has(key))];
  matching = fixes.length + reply.matching - reply.fixes.length;
  if (!listed.length) list.parentNode.scrollTop = current = 0;
  list.replaceChildren(...fixes.map(cardOf));
  byId("more-fixes").hidden = fixes.length >= matching;
  announce("tally", `${counted(matching, "string")} where the model differs from the labels, worst first.`);
}

function setVerdict(fix, { verdict, edited }) {
  if (JSON.stringify([verdict, edited]) === JSON.stringify([fix.verdict, fix.edited])) return;
  Object.assign(fix, { verdict, edited });
  list.children[fixes.indexOf(fix)]?.replaceWith(cardOf(fix));
}

function inTurn(task) {
  const done = deciding.then(task);
  deciding = done.catch(() => {});
  // A new promise, so that an error still reaches the page.
  return done.then();
}

async function store(fix, verdict, edited) {
  const number = ++lastDecision;
  const reply = await commit("decide", { key: fix.key, verdict, edited });
  setVerdict(fix, reply?.fix ?? { verdict, edited });
  // It may have overruled an earlier decision.
  call("decided").then(({ fixes: decided }) => {
    if (number !== lastDecision) return;
    for (const each of fixes) setVerdict(each, decided.find(({ key }) => key === each.key) ?? { verdict: null, edited: [] });
  });
}

async function decide(fix, verdict, edited = []) {
  const earlier = { ...fix };
  await store(fix, verdict, edited);
  undoable.push(earlier);
}

const editing = (fix) => editFix(fix, (names) => inTurn(() => decide(fix, "edit", names)));

async function decideAndMove(verdict) {
  if (!fixes.length) return;
  // A key never decides on a card that is out of sight.
  const [card, frame] = [list.children[current], list.parentNode].map((node) => node.getBoundingClientRect());
  if (card.bottom < frame.top || card.top > frame.bottom) return moveTo(current);
  await decide(fixes[current], verdict);
  await moveTo(current + 1);
}

async function undo() {
  const earlier = undoable.pop();
  if (!earlier) return;
  const position = fixes.findIndex(({ key }) => key === earlier.key);
  await store(fixes[position] ?? earlier, earlier.verdict, earlier.edited);
  await moveTo(position);
}

// A key that waits for a server that is gone would later decide on a card that nobody read.
const key = (task) => () => byId("trouble").hidden && inTurn(task);
const next = () => inTurn(() => moveTo(current + 1));
const previous = () => inTurn(() => moveTo(current - 1));

export const findingKeys = () => ({
  ArrowDown: next,
  ArrowUp: previous,
  j: next,
  k: previous,
  a: key(() => decideAndMove("accept")),
  r: key(() => decideAndMove("reject")),
  e: key(() => fixes.length && editing(fixes[current])),
  u: key(undo),
  "Ctrl+z": key(undo),
  "/": () => filters.elements.search.select(),
});

export const openFindings = () => load();

filters.addEventListener("input", () => load());
filters.addEventListener("change", ({ target }) => target.matches("select:hover") && target.blur());
filters.addEventListener("submit", (event) => event.preventDefault());
filters.elements.search.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && event.target.blur());
byId("more-fixes").addEventListener("click", () => load(fixes));
watch(["has_model"], () => byId("findings").hidden || load());
watch(["labels"], ({ labels }) => {
  const { label } = filters.elements;
  const option = (name) => new Option(name, name, false, name === label.value);
  label.replaceChildren(new Option("All types", ""), ...labels.map(option));
});
