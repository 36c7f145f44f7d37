// The download that `parac view --save` writes into parac.toml.

import { button, byId, make } from "./dom.js";
import { measures } from "./measures.js";
import { isTask, nodes, program } from "./program.js";
import { state, watch } from "./state.js";
import { nameOf } from "./words.js";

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

/**
 * A browser renames a download whose name is taken, and the command would then save the older one.
 * @param {string} text
 */
function nameFor(text) {
  const hash = [...text].reduce((all, it) => Math.imul(all ^ it.charCodeAt(0), 16777619), 1);
  return `parac-clusters-${(hash >>> 0).toString(36)}.json`;
}

/** @type {number[]|undefined} The clusters that the command on the page saves. */
let downloaded;

function download() {
  const [link, text] = [make("a", ""), JSON.stringify(chosen())];
  link.href = URL.createObjectURL(new Blob([text]));
  link.download = nameFor(text);
  downloaded = state.clusters;
  link.click();
  byId("command").textContent = `${program.listing.command} ~/Downloads/${link.download}`;
  byId("saved").hidden = false;
}

export function startSaving() {
  button("save").onclick = download;
  watch(() => {
    byId("saved").hidden = state.clusters !== downloaded;
  });
}
