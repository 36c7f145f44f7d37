// The panel of the clusters: their figures, and the buttons and keys that move the selection.

import { effectOfAll } from "./builds.js";
import { button, byId, make } from "./dom.js";
import { measures } from "./measures.js";
import { allCost, allWork, most, program } from "./program.js";
import { adoptProposal, moveSelection, redo, select, state, undo, watch } from "./state.js";
import { rankBytes } from "./traffic.js";
import { bytes, chip, colourOf, METHODS, percent } from "./words.js";

/** @param {number} cluster */
function row(cluster) {
  const name = make("button", "name", chip(cluster), `Cluster ${cluster}`);
  const [bar, loads] = [make("div", "bar"), make("span", "")];
  const move = make("button", "move", "Move here");
  name.title = "Select all of it";
  name.onclick = () => select(measures.visible.filter((id) => measures.clusters[id] === cluster));
  move.onclick = () => moveSelection(cluster);
  bar.style.background = colourOf(cluster);
  watch(() => {
    const work = measures.work[cluster];
    bar.style.width = `${(100 * work) / most(measures.work)}%`;
    loads.textContent = `${percent(work / allWork)} of work, ${bytes(measures.bytes[cluster])}`;
    move.disabled = !state.selected.size;
  });
  return make("div", "", name, bar, loads, move);
}

function showFigures() {
  const { remote, balance, edges } = measures;
  byId("remote").textContent = bytes(remote);
  byId("remote").dataset.exact = String(remote);
  byId("remote-note").textContent = `${percent(remote / allCost)} of accesses`;
  byId("balance").textContent = balance.toFixed(2);
  byId("cut").textContent = String(edges.filter((it) => it.remote > 0).length);
  byId("cut-note").textContent = `of ${edges.length}`;
  const moved = rankBytes(measures.clusters);
  byId("rank-bytes").textContent = bytes(moved);
  byId("rank-bytes").dataset.exact = String(moved);
  const proposed = `Proposed by ${METHODS[program.candidates[0].method]}`;
  const first = program.isSaved ? "From parac.toml" : proposed;
  byId("origin").textContent = state.past.length ? "Changed" : first;
  byId("effect").textContent = effectOfAll();
  button("undo").disabled = !state.past.length;
  button("redo").disabled = !state.future.length;
}

/** @param {KeyboardEvent} event */
function onKey({ key, ctrlKey, metaKey, shiftKey, altKey, target }) {
  if (target === byId("search") || target === byId("file")) return;
  if (ctrlKey || metaKey || altKey) {
    if (key.toLowerCase() === "z") (shiftKey ? redo : undo)();
  } else if (/^\d$/.test(key) && Number(key) < program.count) moveSelection(Number(key));
  else if (key === "Escape") select([]);
}

export function startClusters() {
  byId("clusters").append(...measures.work.map((_, cluster) => row(cluster)));
  byId("traffic").hidden = !program.visits.length;
  byId("rank-note").textContent = `predicted for ${program.count}`;
  button("undo").onclick = undo;
  button("redo").onclick = redo;
  button("propose").onclick = adoptProposal;
  addEventListener("keydown", onKey);
  watch(showFigures);
}
