// What the work buys: the two scores, and the curve over the words reviewed.

import { call, watch } from "./connection.js";
import { announce, byId, counted, element } from "./dom.js";

// In the units of the curve's viewBox.
const PLOT = { left: 26, right: 294, top: 6, bottom: 92 };

const percent = (share) => Math.round(share * 100).toString();

function tileOf(name, className, score) {
  const title = score ? `Precision ${percent(score.precision)}, recall ${percent(score.recall)}` : "";
  return element(
    "p",
    { className: `score ${className}`, title },
    element("span", {}, name),
    element("b", {}, score ? percent(score.f1) : "–"),
    element("small", {}, score ? `${percent(score.low)} to ${percent(score.high)}` : ""),
  );
}

export const tilesOf = ({ labels, model }) => [tileOf("Original labels", "labels", labels), tileOf("Model", "model", model)];

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function shapesOf({ curve, labels }) {
  const mostWords = Math.max(100, ...curve.map(({ words }) => words));
  const lowest = Math.min(labels?.f1 ?? 1, ...curve.map(({ model }) => model.low));
  const floor = lowest >= 0.5 && curve.length ? 0.5 : 0;
  const x = (words) => PLOT.left + ((PLOT.right - PLOT.left) * words) / mostWords;
  const y = (f1) => PLOT.top + ((PLOT.bottom - PLOT.top) * (1 - f1)) / (1 - floor);
  const path = (points, key) => points.map(({ words, model }) => `${x(words)},${y(model[key])}`).join(" ");
  const dotOf = ({ words, model }) => {
    const text = `${counted(words, "word")}: ${percent(model.f1)} (${percent(model.low)} to ${percent(model.high)})`;
    return shape("circle", { class: "model", cx: x(words), cy: y(model.f1), r: 2.5 }, shape("title", {}, text));
  };
  return [
    ...[floor, (floor + 1) / 2, 1].flatMap((f1) => [
      shape("line", { x1: PLOT.left, x2: PLOT.right, y1: y(f1), y2: y(f1) }),
      shape("text", { x: PLOT.left - 5, y: y(f1) + 4, "text-anchor": "end" }, percent(f1)),
    ]),
    shape("text", { x: PLOT.left, y: PLOT.bottom + 15 }, "0"),
    shape("text", { x: PLOT.right, y: PLOT.bottom + 15, "text-anchor": "end" }, `${counted(mostWords, "word")} reviewed`),
    shape("polygon", { class: "model", points: `${path(curve, "high")} ${path(curve.toReversed(), "low")}` }),
    shape("polyline", { class: "labels", points: labels ? `${x(0)},${y(labels.f1)} ${x(mostWords)},${y(labels.f1)}` : "" }),
    shape("polyline", { class: "model", points: path(curve, "f1") }),
    ...curve.map(dotOf),
  ];
}

export function basisOf({ sentences, entities, labels, model, is_rough }) {
  if (!labels && !model) return "Scores come once you have marked entities in a check sentence.";
  const basis = `F1 and its 95% interval, from ${counted(entities, "entity", "entities")} in ${counted(sentences, "check")}.`;
  return is_rough ? `${basis} That is few, so the intervals are wide.` : basis;
}

watch(["rounds", "answers"], async () => {
  const { estimate } = await call("estimate");
  byId("scores").replaceChildren(...tilesOf(estimate));
  byId("curve").replaceChildren(...shapesOf(estimate));
  announce("basis", basisOf(estimate));
  byId("levelled").hidden = !estimate.has_levelled;
});
