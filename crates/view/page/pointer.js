// Clicks, the lasso and hovering. All other dragging is the orbit's.

import { byId, input } from "./dom.js";
import { drawOverlay, overlay } from "./labels.js";
import { parts } from "./program.js";
import { closeSelection, openSelection, select, state, toggle } from "./state.js";

/** In pixels: how far a click may move or miss. */
const SLACK = 4;

/** @type {(event: MouseEvent) => boolean} */
const adds = ({ ctrlKey, metaKey }) => ctrlKey || metaKey;

/** @param {import("./picture.js").Picture} picture */
export function startPointer({ sight, orbit }) {
  /** @param {MouseEvent} event */
  const nodeAt = ({ offsetX, offsetY }) =>
    sight.spots
      .filter(({ x, y, radius }) => Math.hypot(x - offsetX, y - offsetY) <= radius + SLACK)
      .sort((a, b) => Number(sight.isDim(a.id)) - Number(sight.isDim(b.id)) || a.depth - b.depth)[0]
      ?.id;
  /** @type {PointerEvent|undefined} */
  let pressed;
  let hasMoved = false;

  /** @param {PointerEvent} event */
  const press = (event) => {
    if (event.button !== 0) return;
    [pressed, hasMoved] = [event, false];
    orbit.enabled = !event.shiftKey && !input("lasso").checked;
    if (orbit.enabled) return;
    overlay.setPointerCapture(event.pointerId);
    sight.lasso = new Path2D(`M ${event.offsetX} ${event.offsetY}`);
  };
  // On the way down to the canvas, so before the orbit hears of it.
  byId("stage").addEventListener("pointerdown", press, { capture: true });

  overlay.addEventListener("pointermove", (event) => {
    hasMoved ||= !!pressed && Math.hypot(event.x - pressed.x, event.y - pressed.y) > SLACK;
    sight.lasso?.lineTo(event.offsetX, event.offsetY);
    const before = sight.hovered;
    sight.hovered = pressed ? undefined : nodeAt(event);
    overlay.style.cursor = sight.hovered === undefined ? "" : "pointer";
    if (sight.lasso || sight.hovered !== before) drawOverlay(sight);
  });

  overlay.addEventListener("pointerup", (event) => {
    if (!pressed) return;
    const [{ lasso }, pen, id] = [sight, overlay.getContext("2d"), nodeAt(event)];
    [pressed, sight.lasso, orbit.enabled] = [undefined, undefined, true];
    if (lasso && hasMoved) {
      pen?.resetTransform();
      const caught = sight.spots.filter(({ x, y }) => pen?.isPointInPath(lasso, x, y));
      select([...caught.map((it) => it.id), ...(adds(event) ? state.selected : [])]);
    } else if (hasMoved) return;
    else if (id !== undefined && (adds(event) || event.shiftKey)) toggle(id);
    else select(id === undefined ? [] : [id]);
  });

  overlay.addEventListener("dblclick", (event) => {
    const id = nodeAt(event);
    if (id !== undefined) (parts[id].length ? openSelection : closeSelection)();
  });
}
