// What follows from the state: the nodes and edges that are shown, and what the clusters cost.

import { allCost, allWork, ids, isTask, leavesOf, nodes, parts, program, sum } from "./program.js";
import { shownFor, state, watch } from "./state.js";

/**
 * Accesses between two shown nodes. `remote` is the part of the cost that crosses clusters.
 * @typedef {import("./program.js").Access & {remote: number}} Edge
 */

/** For each node, the share of it that lies in each cluster. */
function mixtures() {
  /** @type {number[][]} */
  const all = nodes.map(() => new Array(program.count).fill(0));
  for (const id of ids.toReversed()) {
    if (!parts[id].length) all[id][state.clusters[id]] = 1;
    const weights = parts[id].map((part) => nodes[part].weight + 1e-9);
    const whole = sum(weights);
    for (const [at, part] of parts[id].entries()) {
      all[id] = all[id].map((it, cluster) => it + (all[part][cluster] * weights[at]) / whole);
    }
  }
  return all;
}

/** @param {(number|null)[]} shown */
function edgesAmong(shown) {
  /** @type {Map<string, Edge>} */
  const edges = new Map();
  for (const access of program.accesses) {
    const met = leavesOf(access.datum);
    for (const block of met) {
      const [task, datum] = [shown[access.task] ?? 0, shown[block] ?? 0];
      const key = `${task} ${datum} ${access.kind}`;
      const edge = edges.get(key) ?? { ...access, task, datum, cost: 0, frequency: 0, remote: 0 };
      const cost = access.cost / met.length;
      edge.cost += cost;
      edge.frequency += access.frequency / met.length;
      edge.depth = Math.max(edge.depth, access.depth);
      if (state.clusters[access.task] !== state.clusters[block]) edge.remote += cost;
      edges.set(key, edge);
    }
  }
  return [...edges.values()];
}

/** @param {Edge[]} edges Gives each node's share of the work or of the accesses. */
function importances(edges) {
  const costs = nodes.map(() => 0);
  for (const { task, datum, cost } of edges) {
    costs[task] += cost / allCost;
    costs[datum] += cost / allCost;
  }
  return costs.map((cost, id) => Math.max(cost, isTask(id) ? nodes[id].weight / allWork : 0));
}

function measure() {
  const [shown, mixed] = [shownFor(), mixtures()];
  const edges = edgesAmong(shown);
  /** @param {number[]} units */
  const loads = (units) =>
    Array.from({ length: program.count }, (_, cluster) =>
      sum(units.map((id) => nodes[id].weight * mixed[id][cluster])),
    );
  const work = loads(program.units.filter(isTask));
  return {
    shown,
    visible: ids.filter((id) => shown[id] === id),
    /** For each node, the one that holds most of it. */
    clusters: mixed.map((shares) => shares.indexOf(Math.max(...shares))),
    edges,
    importance: importances(edges),
    work,
    bytes: loads(program.units.filter((id) => !isTask(id))),
    remote: sum(edges.map((it) => it.remote)),
    balance: sum(work) ? (Math.max(...work) * program.count) / sum(work) : 1,
  };
}

/** Up to date before any other module hears of a change. */
export let measures = measure();
watch(() => {
  measures = measure();
});
