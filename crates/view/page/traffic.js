// The bytes that scheduled statements move between ranks. `src/traffic.rs` wrote the visits.

import { program } from "./program.js";

const HOST = 0;

/** @param {number[]} clusters Each is a rank. */
export function rankBytes(clusters) {
  /** @type {Map<number, Set<number>>} */
  const holders = new Map();
  let moved = 0;
  for (const { task, piece, bytes, effect } of program.visits) {
    const [rank, own] = [
      task === null ? HOST : clusters[task],
      holders.get(piece) ?? new Set([HOST]),
    ];
    if (!own.has(rank)) moved += bytes;
    if (effect === "take") own.clear();
    if (effect !== "glance") holders.set(piece, own.add(rank));
  }
  return moved;
}
