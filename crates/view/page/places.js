// Where the nodes are at a time of the settling, how large they are, and which are the hot ones.

import { Vector3 } from "three";
import { measures } from "./measures.js";
import { allCost, allWork, heaviestFirst, isTask, most, nodes, parts, program } from "./program.js";

export const END = program.frames.length - 1;

/** The hot part does this share of the work, or of the accesses. */
const HOT = 0.95;
/** Radii, where the layout keeps neighbours about 4 apart. */
const [SMALLEST, LARGEST_SPHERE, LARGEST_DISC] = [0.25, 1.2, 1.35];

const mostWork = most(program.units.filter(isTask).map((id) => nodes[id].weight));
const mostBytes = most(program.units.filter((id) => !isTask(id)).map((id) => nodes[id].weight));

/** @param {number} id */
export function radiusOf(id) {
  const { weight } = nodes[id];
  const radius = isTask(id)
    ? LARGEST_SPHERE * Math.cbrt(weight / mostWork)
    : LARGEST_DISC * Math.sqrt(weight / mostBytes);
  return Math.max(SMALLEST, radius);
}

/**
 * A node that holds several units lies among them, nearer to the heavier.
 * @type {(id: number, time: number) => Vector3}
 */
export function placeOf(id, time) {
  const { unit, offset } = nodes[id];
  if (unit === null) {
    const [centre, shares] = [new Vector3(), parts[id].map((it) => nodes[it].weight + 1e-9)];
    for (const [at, part] of parts[id].entries())
      centre.addScaledVector(placeOf(part, time), shares[at]);
    return centre.divideScalar(shares.reduce((a, b) => a + b));
  }
  const [from, to] = [Math.floor(time), Math.ceil(time)].map((frame) =>
    new Vector3().fromArray(program.frames[frame], 3 * unit),
  );
  return from.lerp(to, time % 1).add(new Vector3(...offset));
}

/** The heaviest tasks in sight, and the ends of the costliest edges. */
export function hotPart() {
  const [hot, accessing] = [new Set(), new Set(measures.edges.map((it) => it.task))];
  let [work, cost] = [0, 0];
  for (const id of measures.visible.filter(isTask).sort(heaviestFirst)) {
    if (work < HOT * allWork && accessing.has(id)) hot.add(id);
    work += nodes[id].weight;
  }
  for (const edge of measures.edges.toSorted((a, b) => b.cost - a.cost)) {
    if (cost < HOT * allCost) hot.add(edge.task).add(edge.datum);
    cost += edge.cost;
  }
  return hot.size ? [...hot] : measures.visible;
}

/** @param {Vector3[]} points The direction from which the first of them hide each other least. */
export function clearestDirection(points) {
  const [few, tries] = [points.slice(0, 60), 96];
  const direction = (/** @type {number} */ at) =>
    new Vector3().setFromSphericalCoords(1, Math.acos((0.9 * at) / tries), at * 2.4);
  const clarity = (/** @type {Vector3} */ along) => {
    const flat = few.map((it) => it.clone().projectOnPlane(along));
    return flat.reduce(
      (all, a) => flat.reduce((sum, b) => sum - 1 / (1 + a.distanceTo(b)), all),
      0,
    );
  };
  const scored = Array.from({ length: tries }, (_, at) => ({ at, score: clarity(direction(at)) }));
  return direction(scored.reduce((a, b) => (b.score > a.score ? b : a)).at);
}
