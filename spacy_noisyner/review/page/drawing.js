// Draws the sentence that is being corrected. Marking a word never moves another.

import { byId, element } from "./dom.js";
import { inUsersLanguage, markedNodes, tagOf } from "./marked.js";

const sentence = byId("sentence");

export const isRightToLeft = () => getComputedStyle(sentence).direction === "rtl";

export function draw({ card, entities, selection }) {
  const wordOf = (i) => {
    const text = card.words[i];
    if (!text.trim()) return element("span", { className: "blank" }, text.includes("\n") ? " ↵ " : " ");
    const word = element("span", { className: "word" }, text);
    word.dataset.i = i;
    word.classList.toggle("chosen", Boolean(selection && selection.start <= i && i < selection.end));
    return word;
  };
  const markOf = ({ start, end, label }, inside) => {
    inside[0].append(tagOf(label), element("span", { className: "edge start" }));
    inside.at(-1).append(element("span", { className: "edge end" }));
    const className = selection?.start === start && selection.end === end ? "chosen" : "";
    return element("mark", { className, dir: "auto" }, ...inside);
  };
  inUsersLanguage(sentence).replaceChildren(...markedNodes({ ...card, entities }, wordOf, markOf));
  fitTags();
  sentence.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
}

// A tag can be wider than its entity. It stops short of the next one, and stays on the card.
function fitTags() {
  const tags = [...sentence.querySelectorAll(".tag")];
  for (const tag of tags) tag.style.maxWidth = "";
  const frame = sentence.getBoundingClientRect();
  const boxes = tags.map((tag) => tag.getBoundingClientRect());
  tags.forEach((tag, i) => {
    const own = boxes[i];
    const isRtl = getComputedStyle(tag.parentNode).direction === "rtl";
    const gaps = boxes
      .filter((other) => Math.abs(other.top - own.top) < own.height)
      .map((other) => (isRtl ? own.right - other.right : other.left - own.left))
      .filter((gap) => gap > 0);
    const toFrame = isRtl ? own.right - frame.left : frame.right - own.left;
    tag.style.maxWidth = `${Math.min(toFrame + 24, ...gaps) - 2}px`;
  });
}

// The word that is nearest to a point, on the nearest line.
export function wordNear(x, y) {
  const distance = (word) => {
    const box = word.getBoundingClientRect();
    return Math.max(box.left - x, 0, x - box.right) + 1000 * Math.max(box.top - y, 0, y - box.bottom);
  };
  const words = [...sentence.querySelectorAll(".word")].map((word) => [distance(word), word]);
  return Number(words.reduce((a, b) => (b[0] < a[0] ? b : a))[1].dataset.i);
}

export function wordOnOtherLine(i, lines) {
  const box = sentence.querySelector(`[data-i="${i}"]`).getBoundingClientRect();
  const lineHeight = parseFloat(getComputedStyle(sentence).lineHeight);
  return wordNear(box.left + box.width / 2, box.top + box.height / 2 + lines * lineHeight);
}

new ResizeObserver(fitTags).observe(sentence);
