// Users' text only ever becomes text nodes and properties, never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Unchanged text is left alone, so that a screen reader does not repeat it. Empty text hides.
export function announce(id, text) {
  const node = byId(id);
  if (node.textContent !== text) node.textContent = text;
  node.hidden = !text;
}

export const counted = (n, noun, plural = `${noun}s`) => `${n.toLocaleString("en")} ${n === 1 ? noun : plural}`;

let toastTimer;

export function toast(text) {
  announce("toast", text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => announce("toast", ""), 8000);
}
