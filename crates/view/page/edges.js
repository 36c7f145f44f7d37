// The edges, as ribbons whose width and dashes are in pixels. WebGL's own lines are one pixel wide.

import * as THREE from "three";
import { colour, input } from "./dom.js";
import { measures } from "./measures.js";
import { radiusOf } from "./places.js";
import { most, program } from "./program.js";
import { state } from "./state.js";

/** @typedef {"read"|"write"|"flow"|"dependence"} Kind */

/** The length of a dash with its gap, and the side that keeps a read off the write beside it. */
const STROKES = { read: [0, 0.5], write: [11, -0.5], flow: [0, 0], dependence: [4, 0] };

// An edge has its two ends, its colour with its opacity, and its width, dash and side.
const ATTRIBUTES = { from: 3, to: 3, ink: 4, stroke: 3 };
const STRIDE = 13;

const material = new THREE.ShaderMaterial({
  uniforms: { screen: { value: new THREE.Vector2() } },
  vertexShader: `
    uniform vec2 screen;
    attribute vec3 from, to, stroke;
    attribute vec4 ink;
    varying vec4 shade;
    varying vec2 dashes;
    void main() {
      vec4 a = projectionMatrix * modelViewMatrix * vec4(from, 1.0);
      vec4 b = projectionMatrix * modelViewMatrix * vec4(to, 1.0);
      vec2 span = (b.xy / b.w - a.xy / a.w) * screen / 2.0;
      vec2 across = normalize(vec2(-span.y, span.x)) * (stroke.x * position.y + (stroke.x + 1.0) * stroke.z);
      gl_Position = position.x < 0.5 ? a : b;
      gl_Position.xy += across * 2.0 / screen * gl_Position.w;
      shade = ink;
      dashes = vec2(stroke.y > 0.0 ? position.x * length(span) / stroke.y : 0.0, 1.0) * gl_Position.w;
    }`,
  fragmentShader: `
    varying vec4 shade;
    varying vec2 dashes;
    void main() {
      if (fract(dashes.x / dashes.y) > 0.62) discard;
      gl_FragColor = shade;
    }`,
  transparent: true,
  depthWrite: false,
  side: THREE.DoubleSide,
  forceSinglePass: true,
});

export const ribbons = new THREE.Mesh(new THREE.InstancedBufferGeometry(), material);
ribbons.frustumCulled = false;

/** @param {number[]} numbers */
function geometryOf(numbers) {
  const geometry = new THREE.InstancedBufferGeometry().setIndex([0, 1, 2, 2, 1, 3]);
  const corners = [0, -0.5, 0, 1, -0.5, 0, 0, 0.5, 0, 1, 0.5, 0];
  geometry.setAttribute("position", new THREE.Float32BufferAttribute(corners, 3));
  const buffer = new THREE.InstancedInterleavedBuffer(new Float32Array(numbers), STRIDE);
  let offset = 0;
  for (const [name, size] of Object.entries(ATTRIBUTES)) {
    geometry.setAttribute(name, new THREE.InterleavedBufferAttribute(buffer, size, offset));
    offset += size;
  }
  geometry.instanceCount = numbers.length / STRIDE;
  return geometry;
}

const inks = Object.fromEntries(
  Object.keys(STROKES).map((it) => [it, new THREE.Color(colour(it)).convertLinearToSRGB()]),
);

/** @param {import("./picture.js").Sight} sight */
export function arrangeEdges({ places, size }) {
  /** @type {number[]} */
  const numbers = [];
  /** @param {number[]} ends */
  const isOwn = (ends) => ends.some((id) => state.selected.has(id));
  const own = measures.edges.filter(({ task, datum }) => isOwn([task, datum]));
  const raised = Math.min(0.7, 20 / own.length);
  /** @type {(ends: number[], kind: Kind, width: number, opacity: number) => void} */
  const add = (ends, kind, width, opacity) => {
    const [from, to] = ends.map((id) => places.get(id)?.clone());
    if (!from || !to || from.distanceTo(to) <= radiusOf(ends[0]) + radiusOf(ends[1])) return;
    const along = to.clone().sub(from).normalize();
    from.addScaledVector(along, radiusOf(ends[0]));
    to.addScaledVector(along, -radiusOf(ends[1]));
    const seen = isOwn(ends)
      ? Math.max(opacity, raised)
      : opacity * (state.selected.size ? 0.3 : 1);
    numbers.push(...from, ...to, ...inks[kind], seen, width, ...STROKES[kind]);
  };
  const costliest = most(measures.edges.map((it) => it.cost));
  const faintest = Math.min(0.3, 25 / measures.edges.length);
  const isCutOnly = input("cut-only").checked;
  for (const { task, datum, kind, cost, remote } of measures.edges) {
    const strength = Math.sqrt(cost / costliest);
    const opacity = (faintest + (1 - faintest) * Math.sqrt(strength)) * (remote ? 1 : 0.8);
    if (remote || !isCutOnly) add([task, datum], kind, 1 + 3 * strength, opacity);
  }
  const drawn = new Set();
  for (const { from, to, kind } of input("controls").checked ? program.controls : []) {
    const ends = [from, to].map((id) => measures.shown[id] ?? id);
    if (!drawn.has(`${ends} ${kind}`)) add(ends, kind, kind === "flow" ? 1 : 2, 0.6);
    drawn.add(`${ends} ${kind}`);
  }
  material.uniforms.screen.value.copy(size);
  ribbons.geometry.dispose();
  ribbons.geometry = geometryOf(numbers);
}
