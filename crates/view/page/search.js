// The search box. Typing selects what is found, and Enter goes there.

import { byId, input } from "./dom.js";
import { measures } from "./measures.js";
import { ids, nodes } from "./program.js";
import { select } from "./state.js";
import { nameOf } from "./words.js";

/** @param {string} text Finds whole names if there are any, and else parts of names. */
function matches(text) {
  const wanted = text.trim().toLowerCase();
  const all = wanted ? ids.filter((id) => nameOf(id).toLowerCase().includes(wanted)) : [];
  const whole = all.filter((id) => nodes[id].name.toLowerCase() === wanted);
  return whole.length ? whole : all;
}

/** @param {() => void} goToSelection */
export function startSearch(goToSelection) {
  const box = input("search");
  box.oninput = () => {
    const found = new Set(matches(box.value).map((id) => measures.shown[id] ?? id));
    byId("found").textContent = box.value.trim() ? `${found.size} found` : "";
    select(found);
  };
  box.onkeydown = ({ key }) => {
    if (key === "Enter") goToSelection();
  };
}
