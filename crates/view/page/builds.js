// What a build makes of the clusters: it places the statements of schedules, and nothing else.

import { measures } from "./measures.js";
import { isTask, namesakes, nodes, program } from "./program.js";

/** The tasks whose clusters a build reads. */
const deciding = program.units.filter((id) => namesakes(id)?.[0] === id);

/** @param {number} id */
const isFollowed = (id) => nodes[id].tag.processor === measures.clusters[id];

export function effectOfAll() {
  const differing = deciding.filter((id) => !isFollowed(id)).length;
  if (!deciding.length) return "No statement is scheduled, so clusters change no build.";
  const placed = `${deciding.length} scheduled statements`;
  return differing
    ? `Until these are saved, a build puts ${differing} of the ${placed} elsewhere.`
    : `A build puts the ${placed} in these clusters.`;
}

/** @param {number} id */
export function effectOf(id) {
  const first = namesakes(id)?.[0];
  if (first === undefined) return isTask(id) && deciding.length > 0 && "not scheduled";
  const where = `processor ${measures.clusters[first]}${nodes[id].tag.isTied ? " of the host" : ""}`;
  if (first !== id) return `runs where its first call does, on ${where}`;
  return isFollowed(id) ? `runs on ${where}` : `once saved, runs on ${where}`;
}
