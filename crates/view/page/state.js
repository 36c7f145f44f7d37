// What the user can change: the clusters, with their history, what is open, and what is selected.

import { ids, leavesOf, namesakes, nodes, parts, program } from "./program.js";

export const state = {
  /** Only those of the nodes without parts count. */
  clusters: nodes.map((it) => it.cluster),
  /** @type {number[][]} */
  past: [],
  /** @type {number[][]} */
  future: [],
  opened: new Set(ids.filter((id) => nodes[id].unit === null)),
  /** @type {Set<number>} */
  selected: new Set(),
};

/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener Called now, and after each change. */
export function watch(listener) {
  listeners.push(listener);
  listener();
}

function changed() {
  for (const listener of listeners) listener();
}

/** For each node, the one that is shown for it. An open node has none. */
export function shownFor() {
  /** @type {(number|null)[]} */
  const shown = [];
  for (const [id, { parent }] of nodes.entries()) {
    shown.push((parent === null ? null : shown[parent]) ?? (state.opened.has(id) ? null : id));
  }
  return shown;
}

/** @param {Iterable<number>} chosen What hides them is opened. */
export function select(chosen) {
  const all = [...chosen];
  for (const id of all) {
    for (let at = nodes[id].parent; at !== null; at = nodes[at].parent) state.opened.add(at);
  }
  /** @type {(id: number) => number[]} */
  const shown = (id) => (state.opened.has(id) ? parts[id].flatMap(shown) : [id]);
  state.selected = new Set(all.flatMap(shown));
  changed();
}

/** @param {number} id */
export function toggle(id) {
  if (!state.selected.delete(id)) state.selected.add(id);
  changed();
}

export function openSelection() {
  for (const id of state.selected) if (parts[id].length) state.opened.add(id);
  select(state.selected);
}

export function closeSelection() {
  const wholes = [...state.selected].map((id) => nodes[id].parent ?? id);
  for (const id of wholes) state.opened.delete(id);
  const shown = shownFor();
  select(wholes.map((id) => shown[id] ?? id));
}

/** @param {number[]} clusters */
function adopt(clusters) {
  if (clusters.every((it, id) => it === state.clusters[id])) return;
  state.past.push(state.clusters);
  state.future = [];
  state.clusters = clusters;
  changed();
}

/** @param {number} cluster A scheduled statement has one processor, so all its calls move. */
export function moveSelection(cluster) {
  const tasks = [...state.selected].flatMap((id) => namesakes(id) ?? id);
  const moved = new Set(tasks.flatMap(leavesOf));
  adopt(state.clusters.map((old, id) => (moved.has(id) ? cluster : old)));
}

export function adoptProposal() {
  adopt(nodes.map(({ unit }) => (unit === null ? 0 : program.proposal[unit])));
}

/** @type {(from: number[][], to: number[][]) => void} */
function travel(from, to) {
  const clusters = from.pop();
  if (!clusters) return;
  to.push(state.clusters);
  state.clusters = clusters;
  changed();
}

export const undo = () => travel(state.past, state.future);
export const redo = () => travel(state.future, state.past);
