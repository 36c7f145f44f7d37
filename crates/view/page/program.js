// What parac wrote into the page. Nothing here changes while it is open.

import { byId } from "./dom.js";

/**
 * A task or a datum. A parent comes before its parts.
 * @typedef {object} Node
 * @property {string} name
 * @property {"function"|"call"|"loop"|"branch"|"statement"|"head"|"slice"|"datum"} kind
 * @property {number|null} block Its number among the slices of a loop or the blocks of an array.
 * @property {{file: string, source: string, key: string, processor: number|null, isTied: boolean}} tag
 * @property {number} line
 * @property {number} lastLine
 * @property {number|null} parent
 * @property {number|null} unit The one that it is or lies in. Units are what is shown at first.
 * @property {[number, number, number]} offset From the place of its unit.
 * @property {number} weight Cycles or bytes.
 * @property {number} runs
 * @property {number} cluster
 *
 * @typedef {object} Access
 * @property {number} task
 * @property {number} datum
 * @property {"read"|"write"} kind
 * @property {number} cost
 * @property {number} frequency
 * @property {number} depth
 *
 * @typedef {{from: number, to: number, kind: "flow"|"dependence"}} Control
 * @typedef {{file: string, line: number, parallel: boolean, vector: boolean, reason: string}} Site
 * @typedef {{method: "metis"|"layout"|"round_robin", remote_cost: number, balance: number}} Candidate
 *
 * @typedef {{task: number|null, piece: number, bytes: number, effect: "glance"|"copy"|"take"}} Visit
 *
 * @typedef {object} Listing
 * @property {string} title
 * @property {string} command
 * @property {boolean} is_profiled
 * @property {[string, string][]} files
 * @property {Site[]} sites
 *
 * @typedef {object} Program
 * @property {Listing} listing
 * @property {Node[]} nodes
 * @property {number[]} units
 * @property {Access[]} accesses
 * @property {Control[]} controls
 * @property {number[][]} frames Three coordinates for each unit.
 * @property {number} count Of the clusters.
 * @property {Visit[]} visits None if no statement can run on another rank.
 * @property {Candidate[]} candidates The proposal first.
 * @property {number[]} proposal The cluster of each unit.
 * @property {boolean} isSaved
 * @property {number} unfollowed
 * @property {boolean} hasThree
 */

/** @type {Program} */
export const program = JSON.parse(byId("program").textContent ?? "");
export const { nodes } = program;
export const ids = [...nodes.keys()];

/** @type {number[][]} */
export const parts = nodes.map(() => []);
for (const [id, { parent }] of nodes.entries()) if (parent !== null) parts[parent].push(id);

/** @param {number} id */
export const isTask = (id) => nodes[id].kind !== "datum";

/** @param {number} id */
const statementOf = (id) => `${nodes[id].tag.key.split("/")[0]} ${nodes[id].tag.source}`;

/** @type {Map<string, number[]>} */
const scheduled = new Map();
for (const id of ids.filter((id) => nodes[id].tag.processor !== null)) {
  scheduled.set(statementOf(id), [...(scheduled.get(statementOf(id)) ?? []), id]);
}

/** @param {number} id If it is scheduled, gives the tasks of its statement, one for each call. */
export const namesakes = (id) =>
  nodes[id].tag.processor === null ? undefined : scheduled.get(statementOf(id));

/** @param {number[]} amounts */
export const sum = (amounts) => amounts.reduce((all, it) => all + it, 0);

/** @param {number[]} amounts */
export const most = (amounts) => amounts.reduce((a, b) => Math.max(a, b), Number.MIN_VALUE);

export const allWork = sum(program.units.filter(isTask).map((id) => nodes[id].weight)) || 1;
export const allCost = sum(program.accesses.map((it) => it.cost)) || 1;

/** @type {(id: number) => number[]} */
export const leavesOf = (id) => (parts[id].length ? parts[id].flatMap(leavesOf) : [id]);

/** @type {(a: number, b: number) => number} */
export const heaviestFirst = (a, b) => nodes[b].weight - nodes[a].weight;

/** @type {number|undefined} */
export const hottest = program.units.filter(isTask).sort(heaviestFirst)[0];
