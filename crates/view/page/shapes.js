// Spheres for the tasks, and for the data discs that face the viewer.

import * as THREE from "three";
import { colour } from "./dom.js";
import { measures } from "./measures.js";
import { radiusOf } from "./places.js";
import { isTask, nodes } from "./program.js";
import { colourOf } from "./words.js";

const GROUND = new THREE.Color(colour("ground"));
/** How far a dim node's colour fades into the ground, and the face of a disc from its rim's. */
const [DIMMED, HOLLOW] = [0.9, 0.86];

/** @type {(geometry: THREE.BufferGeometry, material: THREE.Material) => THREE.InstancedMesh} */
function instances(geometry, material) {
  const mesh = new THREE.InstancedMesh(geometry, material, nodes.length + 1);
  mesh.setColorAt(0, GROUND);
  mesh.frustumCulled = false;
  mesh.renderOrder = Number(material.depthWrite);
  return mesh;
}

/** @param {THREE.MaterialParameters} settings */
const layer = (settings) => ({
  spheres: instances(new THREE.SphereGeometry(1, 24, 16), new THREE.MeshLambertMaterial(settings)),
  rims: instances(new THREE.RingGeometry(0.86, 1, 40), new THREE.MeshBasicMaterial(settings)),
  faces: instances(new THREE.CircleGeometry(0.865, 40), new THREE.MeshBasicMaterial(settings)),
});

// Dim nodes are drawn first, and hide nothing.
const [dim, bright] = [layer({ depthWrite: false }), layer({})];
const meshes = [dim, bright].flatMap(Object.values);

export const shapes = new THREE.Group().add(...meshes);

/** @param {import("./picture.js").Sight} sight */
export function arrangeShapes({ places, camera, isDim }) {
  const matrix = new THREE.Matrix4();
  for (const mesh of meshes) mesh.count = 0;
  /** @type {(mesh: THREE.InstancedMesh, shade: THREE.Color) => void} */
  const add = (mesh, shade) => {
    mesh.setMatrixAt(mesh.count, matrix);
    mesh.setColorAt(mesh.count++, shade);
  };
  for (const [id, place] of places) {
    matrix.compose(place, camera.quaternion, new THREE.Vector3().setScalar(radiusOf(id)));
    const { spheres, rims, faces } = isDim(id) ? dim : bright;
    const shade = new THREE.Color(colourOf(measures.clusters[id]));
    if (isDim(id)) shade.lerp(GROUND, DIMMED);
    add(isTask(id) ? spheres : rims, shade);
    if (!isTask(id)) add(faces, shade.lerp(GROUND, HOLLOW));
  }
  for (const mesh of meshes) {
    mesh.instanceMatrix.needsUpdate = true;
    if (mesh.instanceColor) mesh.instanceColor.needsUpdate = true;
  }
}
