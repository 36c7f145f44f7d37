// The picture's switches, and the playing of the settling.

import { button, byId, input } from "./dom.js";
import { measures } from "./measures.js";
import { Picture } from "./picture.js";
import { END, hotPart } from "./places.js";
import { startPointer } from "./pointer.js";
import { state, watch } from "./state.js";

const FRAMES_IN_A_SECOND = 8;

/** @param {Picture} picture */
function startTimeline(picture) {
  const [play, slider] = [button("play"), input("time")];
  /** @type {number|undefined} */
  let playing;
  /** @param {number} time */
  const show = (time) => {
    picture.time = slider.valueAsNumber = Math.min(time, END);
    picture.request();
  };
  const pause = () => {
    cancelAnimationFrame(playing ?? 0);
    [playing, play.textContent] = [undefined, "Play"];
  };
  play.onclick = () => {
    if (playing !== undefined) return pause();
    const [from, start] = [picture.time % END, performance.now()];
    const advance = () => {
      show(from + ((performance.now() - start) * FRAMES_IN_A_SECOND) / 1000);
      if (picture.time < END) playing = requestAnimationFrame(advance);
      else pause();
    };
    play.textContent = "Pause";
    advance();
  };
  slider.oninput = () => {
    pause();
    show(slider.valueAsNumber);
  };
  slider.max = String(END);
  show(END);
}

/**
 * @param {WebGL2RenderingContext} context
 * @returns {() => void} What turns the camera to the selection.
 */
export function startPicture(context) {
  const picture = new Picture(context);
  startPointer(picture);
  startTimeline(picture);
  input("cut-only").onchange = () => picture.request();
  input("controls").onchange = () => {
    byId("legend").classList.toggle("controls", input("controls").checked);
    picture.request();
  };
  button("show-hot").onclick = () => picture.lookAt(hotPart());
  button("show-all").onclick = () => picture.lookAt([...hotPart(), ...measures.visible]);
  picture.lookAt(hotPart());
  watch(() => picture.request());
  return () => picture.lookAt([...state.selected]);
}
