
// The list of findings. Users' text only ever becomes text nodes.

const PAGE_SIZE = 50;
const byId = (id) => document.getElementById(id);
const { groups, files, key } = JSON.parse(byId("decisions").textContent);
const filters = byId("filters").elements;
const list = byId("groups");
const storageKey = `noisyner-${key}`;

// From a group's index to "accepted" or "rejected".
const decisions = loadDecisions();
const undoable = [];
const cards = new Map();
let matching = [];
let current = 0;

function loadDecisions() {
  try {
    return JSON.parse(localStorage.getItem(storageKey)) ?? {};
  } catch {
    return {};
  }
}

function saveDecisions() {
  try {
    localStorage.setItem(storageKey, JSON.stringify(decisions));
  } catch {
    window.onbeforeunload = (event) => event.preventDefault();
  }
}

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function usersText(tag, className, ...children) {
  const { lang } = byId("findings").dataset;
  return Object.assign(element(tag, className, ...children), { lang, dir: "auto" });
}

function chips(entities, className) {
  if (!entities.length) return [element("span", "nothing", "no entity")];
  return entities.map(([text, label]) => usersText("span", className, text, element("b", "", label)));
}

function reach({ count, places, score, examples }) {
  const shown = examples.length < count ? `, ${examples.length} shown` : "";
  const facts = [`${count.toLocaleString("en")} found${shown}`, `score ${score.toFixed(2)}`];
  const others = places - count;
  const warning = `also changes ${others.toLocaleString("en")} that ${others > 1 ? "were" : "was"} not flagged`;
  return element("p", "note", facts.join(" · "), ...(others ? [" · ", element("em", "", warning)] : []));
}

function cardOf(index, position) {
  const group = groups[index];
  const buttons = Object.entries({ accepted: "Accept", rejected: "Reject" }).map(([value, text]) =>
    Object.assign(element("button", "", text), {
      value,
      onclick: () => decide(index, decisions[index] === value ? undefined : value),
    }),
  );
  const fix = [...chips(group.before, "before"), " → ", ...chips(group.after, "after")];
  const card = element(
    "li",
    "group",
    element("h3", "", element("span", "kind", group.kind.replace("-", " ")), ...fix),
    reach(group),
    ...group.examples.map(([before, found, after]) =>
      usersText("p", "sentence", before, element("mark", "", found), after),
    ),
    element("div", "choices", ...buttons),
  );
  card.tabIndex = -1;
  card.addEventListener("focusin", () => markCurrent(position));
  return card;
}

function showDecision(index) {
  const card = cards.get(index);
  if (!card) return;
  card.dataset.decision = decisions[index] ?? "";
  for (const button of card.querySelectorAll("button")) {
    button.setAttribute("aria-pressed", button.value === decisions[index]);
  }
}

function showTally(remark = "") {
  const count = (value) => Object.values(decisions).filter((each) => each === value).length;
  const listed = `${matching.length.toLocaleString("en")} listed`;
  const tally = `${count("accepted")} accepted · ${count("rejected")} rejected · ${listed}`;
  byId("status").textContent = tally + remark;
  byId("download").disabled = !count("accepted");
}

function showMore() {
  for (const index of matching.slice(cards.size, cards.size + PAGE_SIZE)) {
    cards.set(index, list.appendChild(cardOf(index, cards.size)));
    showDecision(index);
  }
  byId("more").hidden = cards.size === matching.length;
}

function applyFilters() {
  const fold = (text) => text.normalize("NFKC").toLowerCase();
  const wanted = fold(filters.search.value.trim());
  const fits = (name, ...values) => !filters[name].value || values.includes(filters[name].value);
  const named = [];
  const inContext = [];
  groups.forEach((group, index) => {
    const entities = [...group.before, ...group.after];
    if (!fits("kind", group.kind) || !fits("decision", decisions[index] ?? "open")) return;
    if (!fits("label", ...entities.map(([, label]) => label))) return;
    if (entities.some(([text]) => fold(text).includes(wanted))) named.push(index);
    else if (group.examples.some((parts) => fold(parts.join("")).includes(wanted))) inContext.push(index);
  });
  matching = [...named, ...inContext];
  cards.clear();
  list.replaceChildren();
  showMore();
  markCurrent(0);
  showTally();
}

function markCurrent(position) {
  list.querySelector(".current")?.classList.remove("current");
  current = position;
  list.children[current]?.classList.add("current");
}

function moveTo(position) {
  if (position < 0 || position >= matching.length) return;
  while (position >= cards.size) showMore();
  markCurrent(position);
  list.children[position].focus({ preventScroll: true });
  list.children[position].scrollIntoView({ block: "nearest" });
}

function setDecisions(changes) {
  for (const [index, value] of changes) {
    if (value) decisions[index] = value;
    else delete decisions[index];
    showDecision(index);
  }
  saveDecisions();
}

function decide(index, value) {
  const isRival = (other) => value === "accepted" && decisions[other] === "accepted";
  const rivals = groups[index].rivals.filter(isRival);
  undoable.push([index, ...rivals].map((each) => [each, decisions[each]]));
  setDecisions([[index, value], ...rivals.map((other) => [other, "rejected"])]);
  showTally(rivals.length ? " · this replaces a fix that you accepted for the same string" : "");
}

function decideAndMove(value) {
  if (!matching.length) return;
  // A key never decides on a card that is out of sight.
  const { top, bottom } = list.children[current].getBoundingClientRect();
  if (bottom < 0 || top > window.innerHeight) return moveTo(current);
  decide(matching[current], value);
  moveTo(current + 1);
}

function undo() {
  const changes = undoable.pop();
  if (!changes) return;
  setDecisions(changes);
  moveTo(matching.indexOf(changes[0][0]));
  showTally();
}

function download() {
  const contents = { ...files };
  const accepted = groups.filter((_, index) => decisions[index] === "accepted");
  for (const [name, line] of accepted.flatMap((group) => group.lines)) contents[name] += line;
  const href = URL.createObjectURL(zipOf(contents));
  Object.assign(document.createElement("a"), { href, download: "corrections.zip" }).click();
}

const KEYS = {
  j: () => moveTo(list.contains(document.activeElement) ? current + 1 : current),
  k: () => moveTo(current - 1),
  a: () => decideAndMove("accepted"),
  r: () => decideAndMove("rejected"),
  u: undo,
  d: () => byId("download").click(),
  "/": () => filters.search.focus(),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  let action = KEYS[event.key];
  if (event.target === filters.search) action = event.key === "Enter" && (() => moveTo(0));
  if (action) {
    event.preventDefault();
    action();
  }
});
byId("filters").addEventListener("input", applyFilters);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", showMore);
byId("download").addEventListener("click", download);
applyFilters();
