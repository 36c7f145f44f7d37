// Starts the panels, and then the picture if there can be one.

import { startClusters } from "./clusters.js";
import { startDetails } from "./details.js";
import { byId } from "./dom.js";
import { program } from "./program.js";
import { startSaving } from "./saving.js";
import { startSearch } from "./search.js";
import { startSource } from "./source.js";
import { startTables } from "./tables.js";
import { FIGURES } from "./words.js";

/** @param {string} why */
function goWithoutPicture(why) {
  document.body.classList.add("flat");
  byId("no-picture").textContent = `There is no picture: ${why}. The tables and the source work.`;
  byId("no-picture").hidden = false;
}

document.title = `${program.listing.title} · parac view`;
byId("title").textContent = program.listing.title;
byId("figures").textContent = FIGURES;
startClusters();
startDetails();
startSaving();
startSource();
startTables();

let goToSelection = () => {};
startSearch(() => goToSelection());

const scene = byId("scene", HTMLCanvasElement);
const context = scene.getContext("webgl2", { antialias: true });
if (!program.hasThree) goWithoutPicture("this parac was built without three.js");
else if (!context) goWithoutPicture("this browser has no WebGL 2, or has it switched off");
else goToSelection = (await import("./toolbar.js")).startPicture(context);
document.body.dataset.ready = "";
