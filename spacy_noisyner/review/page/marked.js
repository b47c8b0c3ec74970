// Users' text with its entities in colour.

import { status } from "./connection.js";
import { element } from "./dom.js";

// The golden angle keeps any number of neighbours apart.
const hueOf = (label) => (250 + 137.5 * status.labels.indexOf(label)) % 360;

export function coloured(node, label) {
  node.style.setProperty("--hue", hueOf(label));
  return node;
}

export function inUsersLanguage(node) {
  return Object.assign(node, { lang: status.lang, dir: status.is_rtl ? "rtl" : "auto" });
}

export const tagOf = (label) => element("bdi", { className: "tag", title: label }, label);

export const chipOf = ({ text, label }) =>
  coloured(element("mark", {}, element("bdi", { lang: status.lang }, text), tagOf(label)), label);

export const exampleOf = ({ before, text, after }) =>
  inUsersLanguage(element("p", { className: "example" }, before, element("u", {}, text), after));

// The nodes of a text. `wordOf` draws a word, and `markOf` an entity around its words.
export function markedNodes({ words, spaces, entities }, wordOf, markOf) {
  const gapAfter = (i) => (spaces[i] ? " " : "");
  const nodes = [];
  for (let i = 0; i < words.length; i++) {
    const entity = entities.find(({ start }) => start === i);
    if (entity) {
      const inside = [wordOf(i)];
      while (i + 1 < entity.end) inside.push(gapAfter(i), wordOf(++i));
      nodes.push(coloured(markOf(entity, inside), entity.label));
    } else {
      nodes.push(wordOf(i));
    }
    nodes.push(gapAfter(i));
  }
  return nodes;
}

export function readOnlyNodes(text, { hasTags }) {
  const markOf = ({ label }, inside) => element("mark", { title: label }, ...inside, hasTags ? tagOf(label) : "");
  return markedNodes(text, (i) => text.words[i], markOf);
}
