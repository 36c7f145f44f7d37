// The tabs, and the tables of tasks, data, accesses and methods.

import { byId, make } from "./dom.js";
import { measures } from "./measures.js";
import { allCost, allWork, heaviestFirst, isTask, nodes, program } from "./program.js";
import { follow } from "./source.js";
import { select, state, toggle, watch } from "./state.js";
import { bytes, chip, count, FIGURES, METHODS, nameOf, percent } from "./words.js";

const MOST_ROWS = 500;

/**
 * @typedef {{about: number[], cells: (string|HTMLElement)[]}} Row
 * @typedef {{heads: string[], rows: Row[], note: string}} Table
 */

/** @type {(id: number, ...figures: string[]) => Row} */
function rowOf(id, ...figures) {
  const cluster = make("span", "", chip(measures.clusters[id]), String(measures.clusters[id]));
  return { about: [id], cells: [nameOf(id), String(nodes[id].line), ...figures, cluster] };
}

/** @type {Record<string, () => Table>} */
const TABLES = {
  tasks: () => ({
    heads: ["Task", "Line", "Work", "Runs", "Cluster"],
    rows: measures.visible
      .filter(isTask)
      .sort(heaviestFirst)
      .map((id) => rowOf(id, percent(nodes[id].weight / allWork), count(nodes[id].runs))),
    note:
      FIGURES +
      (program.unfollowed
        ? ` Calls that are recursive or past a limit, and left out: ${program.unfollowed}.`
        : ""),
  }),
  data: () => ({
    heads: ["Datum", "Line", "Size", "Cluster"],
    rows: measures.visible
      .filter((id) => !isTask(id))
      .sort(heaviestFirst)
      .map((id) => rowOf(id, bytes(nodes[id].weight))),
    note: "A size that the input decides is an estimate.",
  }),
  accesses: () => ({
    heads: ["Task and datum", "Kind", "Times", "Depth", "Cost", "Remote"],
    rows: measures.edges
      .toSorted((a, b) => b.remote - a.remote || b.cost - a.cost)
      .map(({ task, datum, kind, frequency, depth, cost, remote }) => ({
        about: [task, datum],
        cells: [
          `${nameOf(task)} ${kind === "read" ? "←" : "→"} ${nameOf(datum)}`,
          ...[kind, count(frequency), String(depth), bytes(cost), remote ? bytes(remote) : ""],
        ],
      })),
    note: "Cut edges come first. A cost is the bytes that are loaded or stored in a run.",
  }),
  methods: () => ({
    heads: ["Clusters by", "Remote cost", "Share", "Balance"],
    rows: program.candidates.map(({ method, remote_cost: cost, balance }) => ({
      about: [],
      cells: [METHODS[method], bytes(cost), percent(cost / allCost), balance.toFixed(2)],
    })),
    note: "The first is parac's proposal.",
  }),
};

/** @param {Row} row */
function rowElement({ about, cells }) {
  const row = make("tr", "", ...cells.map((it) => make("td", "", it)));
  row.classList.toggle("selected", about.length > 0 && about.every((it) => state.selected.has(it)));
  row.onclick = ({ shiftKey, ctrlKey, metaKey }) =>
    shiftKey || ctrlKey || metaKey ? about.forEach(toggle) : select(about);
  return row;
}

let current = "source";

function show() {
  const tabs = document.querySelectorAll("nav button");
  for (const tab of tabs) tab.classList.toggle("current", tab.getAttribute("data-tab") === current);
  byId("source").hidden = byId("file").hidden = current !== "source";
  byId("table").hidden = current === "source";
  if (current === "source") return follow();
  const { heads, rows, note } = TABLES[current]();
  const more = rows.length > MOST_ROWS ? ` ${rows.length - MOST_ROWS} more are not listed.` : "";
  const head = make("thead", "", make("tr", "", ...heads.map((it) => make("th", "", it))));
  const body = make("tbody", "", ...rows.slice(0, MOST_ROWS).map(rowElement));
  byId("table").replaceChildren(make("table", "", make("caption", "", note + more), head, body));
}

export function startTables() {
  for (const tab of document.querySelectorAll("nav button")) {
    tab.addEventListener("click", () => {
      current = tab.getAttribute("data-tab") ?? current;
      show();
    });
  }
  watch(show);
}
