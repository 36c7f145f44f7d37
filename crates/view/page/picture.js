// The scene and its camera. It is drawn only when something has changed.

import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { byId, colour } from "./dom.js";
import { arrangeEdges, ribbons } from "./edges.js";
import { drawOverlay, overlay } from "./labels.js";
import { measures } from "./measures.js";
import { clearestDirection, END, placeOf, radiusOf } from "./places.js";
import { arrangeShapes, shapes } from "./shapes.js";
import { state } from "./state.js";

const FIELD_OF_VIEW = 30;
/** Below this share of the work and of the accesses, a node is dim. */
const COLD = 0.001;
/** The share of the stage that the nodes being looked at fill, and their least half width. */
const [FILL, LEAST_REACH] = [0.84, 7];

/**
 * All that one drawing needs.
 * @typedef {object} Sight
 * @property {THREE.PerspectiveCamera} camera
 * @property {THREE.Vector2} size
 * @property {Map<number, THREE.Vector3>} places
 * @property {import("./labels.js").Spot[]} spots
 * @property {(id: number) => boolean} isDim Away from the selection, or cold if there is none.
 * @property {number|undefined} hovered
 * @property {Path2D|undefined} lasso
 */

function dimNodes() {
  const lit = new Set(state.selected);
  for (const { task, datum } of measures.edges) {
    if (state.selected.has(task) || state.selected.has(datum)) lit.add(task).add(datum);
  }
  return (/** @type {number} */ id) => (lit.size ? !lit.has(id) : measures.importance[id] < COLD);
}

export class Picture {
  time = END;
  /** @type {Sight} */
  sight = {
    camera: new THREE.PerspectiveCamera(FIELD_OF_VIEW, 1, 1, 20000),
    size: new THREE.Vector2(),
    places: new Map(),
    spots: [],
    isDim: () => false,
    hovered: undefined,
    lasso: undefined,
  };
  orbit = new OrbitControls(this.sight.camera, overlay);
  #scene = new THREE.Scene();
  #renderer;
  #isRequested = false;

  /** @param {WebGL2RenderingContext} context */
  constructor(context) {
    this.#renderer = new THREE.WebGLRenderer({ canvas: context.canvas, context });
    const lamp = new THREE.DirectionalLight(0xffffff, 2.4);
    lamp.position.set(-0.5, 0.7, 1);
    this.sight.camera.add(lamp, lamp.target);
    this.#scene.background = new THREE.Color(colour("ground"));
    this.#scene.add(this.sight.camera, new THREE.AmbientLight(0xffffff, 0.8), shapes, ribbons);
    this.orbit.zoomToCursor = true;
    this.orbit.addEventListener("change", () => this.request());
    new ResizeObserver(() => this.#resize()).observe(byId("stage"));
    this.#resize();
  }

  #resize() {
    const { camera, size } = this.sight;
    size.set(byId("stage").clientWidth, byId("stage").clientHeight).clampScalar(1, Infinity);
    this.#renderer.setDrawingBufferSize(size.x, size.y, devicePixelRatio);
    camera.aspect = size.x / size.y;
    camera.updateProjectionMatrix();
    this.request();
  }

  /** @param {number[]} chosen Fills the stage with them, the first ones most clearly. */
  lookAt(chosen) {
    if (!chosen.length) return;
    const [{ camera }, points] = [this.sight, chosen.map((id) => placeOf(id, END))];
    const direction = clearestDirection(points);
    camera.position.copy(direction);
    camera.lookAt(0, 0, 0);
    const seen = points.map((it) => it.applyQuaternion(camera.quaternion.clone().invert()));
    const centre = new THREE.Box3().setFromPoints(seen).getCenter(new THREE.Vector3());
    const slope = FILL * Math.tan(THREE.MathUtils.degToRad(FIELD_OF_VIEW / 2));
    const distance = seen.reduce((farthest, point) => {
      const { x, y, z } = point.sub(centre);
      return Math.max(
        farthest,
        z + (Math.max(Math.abs(x) / camera.aspect, Math.abs(y)) + 1) / slope,
      );
    }, LEAST_REACH / slope);
    this.orbit.target.copy(centre.applyQuaternion(camera.quaternion));
    camera.position.copy(this.orbit.target).addScaledVector(direction, distance);
    this.orbit.update();
  }

  request() {
    if (!this.#isRequested) requestAnimationFrame(() => this.#draw());
    this.#isRequested = true;
  }

  #draw() {
    const { sight } = this;
    const { camera, size } = sight;
    this.#isRequested = false;
    sight.places = new Map(measures.visible.map((id) => [id, placeOf(id, this.time)]));
    sight.isDim = dimNodes();
    arrangeShapes(sight);
    arrangeEdges(sight);
    this.#renderer.render(this.#scene, camera);
    const spots = [...sight.places].map(([id, place]) => {
      const { x, y } = place.clone().project(camera);
      const depth = -place.clone().applyMatrix4(camera.matrixWorldInverse).z;
      const radius = (radiusOf(id) * camera.projectionMatrix.elements[5] * size.y) / 2 / depth;
      return { id, x: ((1 + x) * size.x) / 2, y: ((1 - y) * size.y) / 2, radius, depth };
    });
    sight.spots = spots.filter(({ x, y, depth }) => {
      return depth > camera.near && x >= 0 && y >= 0 && x <= size.x && y <= size.y;
    });
    drawOverlay(sight);
  }
}
