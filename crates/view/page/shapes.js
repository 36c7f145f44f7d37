// Spheres for the tasks, and for the data discs that face the viewer.

import * as THREE from "three";
import { colour } from "./dom.js";
import { measures } from "./measures.js";
import { radiusOf } from "./places.js";
import { isTask, nodes } from "./program.js";
import { state } from "./state.js";
import { colourOf } from "./words.js";

/** Below this share of the work and of the accesses, a node is dim. */
const COLD = 0.001;
const GROUND = new THREE.Color(colour("ground"));

/** @type {(geometry: THREE.BufferGeometry, material: THREE.Material) => THREE.InstancedMesh} */
function instances(geometry, material) {
  const mesh = new THREE.InstancedMesh(geometry, material, nodes.length + 1);
  mesh.setColorAt(0, GROUND);
  mesh.frustumCulled = false;
  return mesh;
}

const spheres = instances(new THREE.SphereGeometry(1, 24, 16), new THREE.MeshLambertMaterial());
const rims = instances(new THREE.RingGeometry(0.86, 1, 40), new THREE.MeshBasicMaterial());
const faces = instances(new THREE.CircleGeometry(0.865, 40), new THREE.MeshBasicMaterial());

export const shapes = new THREE.Group().add(spheres, rims, faces);

/** @param {import("./picture.js").Sight} sight */
export function arrangeShapes({ places, camera, isLit }) {
  const matrix = new THREE.Matrix4();
  spheres.count = rims.count = faces.count = 0;
  /** @type {(mesh: THREE.InstancedMesh, shade: THREE.Color) => void} */
  const add = (mesh, shade) => {
    mesh.setMatrixAt(mesh.count, matrix);
    mesh.setColorAt(mesh.count++, shade);
  };
  for (const [id, place] of places) {
    matrix.compose(place, camera.quaternion, new THREE.Vector3().setScalar(radiusOf(id)));
    const isCold = measures.importance[id] < COLD && !state.selected.has(id);
    const shade = new THREE.Color(colourOf(measures.clusters[id]));
    shade.lerp(GROUND, isLit(id) ? (isCold ? 0.78 : 0) : 0.88);
    add(isTask(id) ? spheres : rims, shade);
    if (!isTask(id)) add(faces, shade.lerp(GROUND, 0.86));
  }
  for (const mesh of [spheres, rims, faces]) {
    mesh.instanceMatrix.needsUpdate = true;
    if (mesh.instanceColor) mesh.instanceColor.needsUpdate = true;
  }
}
