// How names, numbers and clusters appear.

import { make } from "./dom.js";
import { nodes, program } from "./program.js";

// Red and green belong to the edges.
const COLOURS = "#5ea4ff #ffb347 #c792ff #5fe0e6 #ff9ecf #f2ec7a #b9a288 #a9b4c8".split(" ");

/** @param {number} cluster */
export const colourOf = (cluster) =>
  COLOURS[cluster] ?? `hsl(${175 + ((cluster * 61) % 150)}, 70%, ${50 + (cluster % 3) * 13}%)`;

/** @param {number} cluster */
export function chip(cluster) {
  const element = make("i", "chip");
  element.style.background = colourOf(cluster);
  return element;
}

/** @param {number} id */
export function nameOf(id) {
  const { name, block } = nodes[id];
  return block === null ? name : `${name} [${block + 1}/${program.count}]`;
}

/** @type {(amount: number, units: string[]) => string} */
function scaled(amount, units) {
  const power = Math.max(0, Math.floor(Math.log10(amount * 1.0006) / 3));
  if (power >= units.length) return amount.toExponential(1) + units[0];
  return Number((amount / 1000 ** power).toPrecision(3)) + units[power];
}

/** @param {number} amount */
export const bytes = (amount) => scaled(amount, [" B", " kB", " MB", " GB", " TB", " PB"]);

/** @param {number} amount */
export const count = (amount) => scaled(amount, ["", "k", "M", "G", "T", "P"]);

/** @param {number} share */
export const percent = (share) =>
  share > 0 && share < 0.001 ? "<0.1%" : `${Number((100 * share).toFixed(1))}%`;

/** @param {import("./program.js").Site} site */
export const outcome = ({ parallel, vector }) =>
  [parallel && "parallel", vector && "vector"].filter(Boolean).join(", ") || "serial";

export const METHODS = { metis: "METIS", layout: "the layout", round_robin: "round-robin" };

export const FIGURES = program.listing.is_profiled
  ? "Figures come from the profile."
  : "Figures are estimates, and far off if the input sets the sizes: run parac profile first.";
