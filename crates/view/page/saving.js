// The download that `parac view --save` writes into parac.toml.

import { button, byId, make } from "./dom.js";
import { measures } from "./measures.js";
import { isTask, nodes, program } from "./program.js";
import { nameOf } from "./words.js";

const DOWNLOAD = "parac-clusters.json";

/** @typedef {Record<string, {cluster: number, note: string}>} Members */

/** Every unit, and the parts of one that lie elsewhere than their parents. */
function chosen() {
  /** @type {Map<string, {count: number, tasks: Members, data: Members}>} */
  const sources = new Map();
  const { clusters } = measures;
  for (const [id, { unit, parent, tag, line }] of nodes.entries()) {
    const inherits = parent !== null && clusters[parent] === clusters[id];
    if (unit === null || (program.units[unit] !== id && inherits)) continue;
    const own = sources.get(tag.source) ?? { count: program.count, tasks: {}, data: {} };
    const note = `${nameOf(id)}, line ${line}`;
    (isTask(id) ? own.tasks : own.data)[tag.key] = { cluster: clusters[id], note };
    sources.set(tag.source, own);
  }
  return Object.fromEntries(sources);
}

function download() {
  const link = make("a", "");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(chosen())]));
  link.download = DOWNLOAD;
  link.click();
  byId("command").textContent = `${program.listing.command} ~/Downloads/${DOWNLOAD}`;
  byId("saved").hidden = false;
}

export function startSaving() {
  button("save").onclick = download;
}
