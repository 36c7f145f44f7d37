// What the page says of the selection, or of the hottest task while nothing is selected.

import { effectOf } from "./builds.js";
import { button, byId } from "./dom.js";
import { measures } from "./measures.js";
import { allWork, hottest, isTask, nodes, parts, sum } from "./program.js";
import { closeSelection, openSelection, state, watch } from "./state.js";
import { bytes, count, nameOf, percent } from "./words.js";

/** @param {number[]} chosen */
function facts(chosen) {
  const among = new Set(chosen);
  const edges = measures.edges.filter((it) => among.has(it.task) || among.has(it.datum));
  /** @param {"read"|"write"} kind */
  const cost = (kind) => bytes(sum(edges.filter((it) => it.kind === kind).map((it) => it.cost)));
  const work = sum(chosen.filter(isTask).map((id) => nodes[id].weight));
  const size = sum(chosen.filter((id) => !isTask(id)).map((id) => nodes[id].weight));
  const { tag, line, runs } = nodes[chosen[0]];
  const isOne = chosen.length === 1;
  return [
    isOne && `${tag.file.split("/").at(-1)}:${line}`,
    isOne && `cluster ${measures.clusters[chosen[0]]}`,
    work && `${percent(work / allWork)} of the work`,
    isOne && runs > 1 && `runs ${count(runs)} times`,
    size && `${bytes(size)} of data`,
    `${cost("read")} read, ${cost("write")} written`,
    `${bytes(sum(edges.map((it) => it.remote)))} remote`,
    isOne && effectOf(chosen[0]),
  ];
}

function show() {
  const selected = [...state.selected];
  const first = hottest === undefined ? null : measures.shown[hottest];
  const chosen = selected.length || first === null ? selected : [first];
  const name = chosen.length === 1 ? nameOf(chosen[0]) : `${chosen.length} selected`;
  byId("chosen").textContent = selected.length || first === null ? name : `Hottest: ${name}`;
  byId("facts").textContent = chosen.length ? facts(chosen).filter(Boolean).join(" · ") : "";
  button("open").disabled = !selected.some((id) => parts[id].length);
  button("close").disabled = selected.every((id) => nodes[id].parent === null);
}

export function startDetails() {
  button("open").onclick = openSelection;
  button("close").onclick = closeSelection;
  watch(show);
}
