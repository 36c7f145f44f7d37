// The source pane, with what `explain` says of each loop. A line selects its nodes, and the
// selection shows its lines.

import { byId, make } from "./dom.js";
import { measures } from "./measures.js";
import { heaviestFirst, hottest, ids, isTask, nodes, program } from "./program.js";
import { select, state, watch } from "./state.js";
import { colourOf, outcome } from "./words.js";

const texts = new Map(program.listing.files);
const [pane, picker] = [byId("source"), byId("file", HTMLSelectElement)];
/** @type {HTMLElement[]} */
let lines = [];
/** @type {number|undefined} The node that was last brought into sight. */
let followed;

/** @param {string} file */
function list(file) {
  picker.value = file;
  const text = texts.get(file)?.replace(/^\ufeff/, "") ?? `parac could not read ${file}.`;
  const sites = program.listing.sites.filter((it) => it.file === file);
  const listed = document.createDocumentFragment();
  lines = text.split(/\r\n|\r|\n/).map((words, at) => {
    const line = make("div", "line", words);
    line.dataset.line = String(at + 1);
    line.onclick = () => selectLine(file, at + 1);
    listed.append(line);
    return line;
  });
  for (const site of sites.toReversed()) {
    const style = site.parallel || site.vector ? "verdict gains" : "verdict";
    lines[site.line - 1]?.after(
      make("div", style, make("b", "", outcome(site)), `: ${site.reason}`),
    );
  }
  pane.replaceChildren(listed);
}

/**
 * The nodes that start on a line: those in sight, or else the outermost. Failing that, the
 * innermost tasks around it.
 * @type {(file: string, line: number) => void}
 */
function selectLine(file, line) {
  const around = ids.filter((id) => {
    const it = nodes[id];
    return it.tag.file === file && it.line <= line && line <= (isTask(id) ? it.lastLine : it.line);
  });
  const start = around.reduce((latest, id) => Math.max(latest, nodes[id].line), 0);
  const own = new Set(around.filter((id) => nodes[id].line === start));
  const inSight = [...own].filter((id) => measures.shown[id] === id);
  const outermost = [...own].filter((id) => !own.has(nodes[id].parent ?? -1));
  const chosen = inSight.length ? inSight : outermost;
  followed = chosen.toSorted(heaviestFirst)[0];
  select(chosen);
}

function mark() {
  for (const line of lines) {
    line.classList.remove("selected");
    line.style.borderLeftColor = "";
  }
  const listed = measures.visible.filter((id) => nodes[id].tag.file === picker.value);
  for (const id of listed.sort(heaviestFirst)) {
    const { line, lastLine } = nodes[id];
    for (const element of lines.slice(line - 1, isTask(id) ? lastLine : line)) {
      element.style.borderLeftColor ||= colourOf(measures.clusters[id]);
      if (state.selected.has(id)) element.classList.add("selected");
    }
  }
}

/** Brings the heaviest selected node into sight. */
export function follow() {
  const id = [...state.selected].sort(heaviestFirst)[0] ?? followed ?? hottest;
  if (id !== undefined && !state.selected.has(followed ?? -1) && id !== followed && !pane.hidden) {
    const { tag, line } = nodes[id];
    if (picker.value !== tag.file || !lines.length) list(tag.file);
    pane.scrollTop = (lines[line - 1]?.offsetTop ?? 0) - pane.clientHeight / 4;
    followed = id;
  }
  mark();
}

export function startSource() {
  for (const file of texts.keys())
    picker.add(new Option(file.split("/").slice(-2).join("/"), file));
  picker.onchange = () => {
    list(picker.value);
    mark();
  };
  watch(follow);
}
