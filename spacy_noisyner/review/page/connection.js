// Talks to the server, and keeps each change in the browser until the server has stored it.

import { announce } from "./dom.js";

const RETRY_MS = 1000;
// There is no model yet, or the disk is full.
const TRY_AGAIN = [503, 507];
const KEPT = "Your last answer is kept in this browser, and will be saved as soon as it can be.";
const GONE = "The server is gone. Run the same command again, and open the address that it prints.";

// The server answered, and would give the same answer again.
export class Refusal extends Error {
  constructor(message, code) {
    super(message);
    this.isConflict = code === 409;
  }
}

// The server is gone, or cannot do it yet.
export class Outage extends Error {}

export let status;
const watchers = [];
const trouble = { isGone: false, obstacle: "", kept: 0 };
let lastSent = 0;
let lastHeard = 0;

// A browser can forbid storage. A change is then kept for as long as its tab is open.
const storage = (() => {
  try {
    return localStorage;
  } catch {
    return {};
  }
})();
const slot = (...parts) => ["noisyner", status.name, ...parts].join(":");
const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS));

// Calls `react` whenever one of these fields of the status changes.
export function watch(fields, react) {
  watchers.push({ fields, react });
}

function setStatus(fresh) {
  status = fresh;
  for (const watcher of watchers) {
    const values = JSON.stringify(watcher.fields.map((field) => status[field]));
    if (values === watcher.values) continue;
    watcher.values = values;
    watcher.react(status);
  }
}

function setTrouble(changes) {
  const { isGone, obstacle, kept } = Object.assign(trouble, changes);
  const cause = isGone ? GONE : obstacle;
  announce("trouble", cause && (kept ? `${cause} ${KEPT}` : cause));
}

export async function call(action, values = {}) {
  const number = ++lastSent;
  // The tab of a later start tells the older ones its address.
  if (trouble.isGone && status) history.replaceState(null, "", storage[slot("address")]);
  let response, text;
  try {
    response = await fetch(`api/${action}`, { method: "POST", body: JSON.stringify(values) });
    text = await response.text();
  } catch {
    text = undefined;
  }
  // A server that has started again has a new token.
  setTrouble({ isGone: text === undefined || response.status === 403 });
  if (trouble.isGone) throw new Outage(GONE);
  const isJson = response.headers.get("content-type") === "application/json";
  const reply = isJson ? JSON.parse(text) : { error: `${text}. The server's terminal may say more.` };
  if (TRY_AGAIN.includes(response.status)) throw new Outage(reply.error);
  if (!response.ok) throw new Refusal(reply.error, response.status);
  if (reply.status && number > lastHeard) {
    lastHeard = number;
    setStatus(reply.status);
  }
  return reply;
}

// Sends a change until it is stored. Gives the reply, or nothing if another tab sent it first.
export async function commit(action, values) {
  const change = JSON.stringify({ action, values });
  // Two tabs can keep different answers to one sentence.
  const place = slot("kept", change);
  storage[place] = change;
  setTrouble({ kept: trouble.kept + 1 });
  try {
    while (place in storage) {
      try {
        return await call(action, values);
      } catch (error) {
        if (!(error instanceof Outage)) throw error;
        setTrouble({ obstacle: trouble.isGone ? "" : error.message });
        await pause();
      }
    }
  } finally {
    delete storage[place];
    setTrouble({ kept: trouble.kept - 1, obstacle: "" });
  }
}

// The changes that a tab of this review could not send.
export function keptChanges() {
  const places = Object.keys(storage).filter((place) => place.startsWith(slot("kept")));
  return places.map((place) => JSON.parse(storage[place]));
}

const refresh = () => call("status").catch(() => {});

export async function connect() {
  await refresh();
  while (!status) await pause().then(refresh);
  storage[slot("address")] = location.pathname;
  (async () => {
    for (;;) await pause().then(refresh);
  })();
}

addEventListener("beforeunload", (event) => {
  if (trouble.kept && !(storage instanceof Storage)) event.preventDefault();
});
