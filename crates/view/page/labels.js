// What is drawn flat over the scene: the selection's rings, the lasso, and the labels that fit.

import { byId, colour } from "./dom.js";
import { measures } from "./measures.js";
import { isTask } from "./program.js";
import { state } from "./state.js";
import { nameOf } from "./words.js";

const [MOST_LABELS, MOST_TRIED, LONGEST, HEIGHT, GAP] = [60, 200, 32, 16, 4];
/** Below this share of the work and of the accesses, a node's label is faint. */
const NOTABLE = 0.005;
/** Only the first few labels may cover a node, and only a small selection is all notable. */
const FEW = 8;

/**
 * A node on the screen.
 * @typedef {{id: number, x: number, y: number, radius: number, depth: number}} Spot
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 */

export const overlay = byId("overlay", HTMLCanvasElement);

/** @type {(a: Box, b: Box) => boolean} */
const overlap = (a, b) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** @type {(spot: Spot, width: number) => Box[]} */
function boxesAround({ x, y, radius }, width) {
  const [side, corner] = [radius + GAP, 0.8 * radius + GAP];
  return [
    [x + side, y - HEIGHT / 2],
    [x - side - width, y - HEIGHT / 2],
    [x - width / 2, y - side - HEIGHT],
    [x - width / 2, y + side],
    [x + corner, y + corner],
    [x + corner, y - corner - HEIGHT],
    [x - corner - width, y + corner],
    [x - corner - width, y - corner - HEIGHT],
  ].map(([x, y]) => ({ x, y, width, height: HEIGHT }));
}

/** @type {(pen: CanvasRenderingContext2D, sight: import("./picture.js").Sight) => void} */
function label(pen, { spots, size, isDim, hovered }) {
  const { importance } = measures;
  /** @param {Spot} spot */
  const rank = ({ id }) =>
    importance[id] + Number(!isDim(id)) + Number(state.selected.has(id)) + (id === hovered ? 4 : 0);
  const ranked = spots.toSorted((a, b) => rank(b) - rank(a)).slice(0, MOST_TRIED);
  const bodies = ranked.map(({ id, x, y, radius }) => {
    return {
      x: x - 0.8 * radius,
      y: y - 0.8 * radius,
      width: 1.6 * radius,
      height: 1.6 * radius,
      id,
    };
  });
  /** @type {Box[]} */
  const taken = [];
  /** @param {Box} box */
  const isFree = (box) =>
    box.x >= 0 &&
    box.y >= 0 &&
    box.x + box.width <= size.x &&
    box.y + HEIGHT <= size.y &&
    !taken.some((it) => overlap(it, box));
  const [ink, faint, veil] = ["ink", "faint", "veil"].map(colour);
  pen.textBaseline = "middle";
  for (const spot of ranked) {
    const isChosen =
      spot.id === hovered || (state.selected.size <= FEW && state.selected.has(spot.id));
    const isNotable = isChosen || (!isDim(spot.id) && importance[spot.id] >= NOTABLE);
    const name = nameOf(spot.id);
    const text = name.length > LONGEST ? `${name.slice(0, LONGEST - 1)}…` : name;
    pen.font = `${isTask(spot.id) ? "" : "italic "}${isNotable ? 13 : 11}px system-ui, sans-serif`;
    const free = boxesAround(spot, pen.measureText(text).width + 4).filter(isFree);
    const kept = isNotable ? bodies.filter((it) => !isDim(it.id)) : bodies;
    const clear = free.find((box) => !kept.some((it) => overlap(it, box)));
    const box = clear ?? (isNotable && taken.length < FEW ? free[0] : undefined);
    if (!box || taken.length >= (isNotable ? MOST_LABELS : MOST_LABELS / 2)) continue;
    taken.push(box);
    pen.fillStyle = veil;
    pen.fillRect(box.x, box.y, box.width, HEIGHT);
    pen.fillStyle = isNotable ? ink : faint;
    pen.fillText(text, box.x + 2, box.y + HEIGHT / 2);
  }
}

/** @param {import("./picture.js").Sight} sight */
export function drawOverlay(sight) {
  overlay.width = sight.size.x * devicePixelRatio;
  overlay.height = sight.size.y * devicePixelRatio;
  const pen = overlay.getContext("2d");
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { strokeStyle: colour("ink"), lineWidth: 1.5 });
  for (const { x, y, radius } of sight.spots.filter((it) => state.selected.has(it.id))) {
    pen.beginPath();
    pen.arc(x, y, radius + 3, 0, 2 * Math.PI);
    pen.stroke();
  }
  if (sight.lasso) pen.stroke(sight.lasso);
  label(pen, sight);
}
