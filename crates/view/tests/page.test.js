// The page in real Chromium, as a user drives it. Build parac first; PARAC and CHROMIUM name others.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const root = fileURLToPath(new URL("../../..", import.meta.url));
const built = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug/parac");
const folder = mkdtempSync(join(tmpdir(), "parac-page-"));
const settings = { PARAC_THREADS: "2", XDG_CACHE_HOME: join(root, "target/cache") };
const env = { ...process.env, ...settings, DISPLAY: "", WAYLAND_DISPLAY: "" };
const run = (program, ...words) => execFileSync(program, words, { cwd: folder, env }).toString();
const parac = (...words) => run(process.env.PARAC ?? built, ...words);
const QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"];

after(() => rmSync(folder, { recursive: true }));

/** Fails the test on any error in the page, and on any request but for the page itself. */
async function withPage(name, flags, use) {
  const executablePath = process.env.CHROMIUM ?? run("sh", "-c", "command -v chromium").trim();
  const browser = await chromium.launch({ executablePath, args: [...QUIET, ...flags] });
  try {
    const page = await browser.newPage({ viewport: { width: 1100, height: 700 } });
    const [address, faults] = [pathToFileURL(join(folder, name)).href, []];
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (it) => it.type() === "error" && faults.push(it.text()));
    page.on("request", (it) => it.url() !== address && faults.push(it.url()));
    await page.goto(address);
    await page.waitForSelector("body[data-ready]");
    await use(page);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

const drawn = (page) =>
  page.evaluate(() => new Promise((it) => requestAnimationFrame(() => requestAnimationFrame(it))));
const remote = async (page) => Math.round(await page.getAttribute("#remote", "data-exact"));
const sent = async (page) => Math.round(await page.getAttribute("#rank-bytes", "data-exact"));

const save = async (page) =>
  (await Promise.all([page.waitForEvent("download"), page.click("#save")]))[0];

function statedCosts() {
  const view = JSON.parse(parac("view", "climate.c", "--json"));
  return [view.remote_cost, view.rank_bytes].map(Math.round);
}

test("load, select, move, save and rebuild", async () => {
  copyFileSync(join(root, "examples/climate.c"), join(folder, "climate.c"));
  writeFileSync(join(folder, "parac.toml"), "# Mine.\nversion = 1\n");
  parac("view", "climate.c");
  await withPage("climate.html", ["--enable-unsafe-swiftshader"], async (page) => {
    const [proposed, cut] = [await remote(page), await page.textContent("#cut")];
    const predicted = await sent(page);
    assert.deepEqual([proposed, predicted], statedCosts());
    assert.ok(await page.isHidden("#no-picture"));
    assert.match(await page.textContent("#effect"), /^A build puts the 8 /);

    await page.click("#play");
    await page.waitForFunction(() => document.getElementById("time").valueAsNumber < 48);
    await page.fill("#time", "48");
    assert.equal(await page.textContent("#play"), "Play");

    // The search puts what it finds in the middle.
    await page.fill("#search", "seabed");
    await page.press("#search", "Enter");
    await page.click("#overlay", { position: { x: 1, y: 1 } });
    assert.match(await page.textContent("#chosen"), /^Hottest/);
    await drawn(page);
    await page.click("#overlay");
    assert.equal(await page.textContent("#chosen"), "seabed");
    assert.match(await page.textContent(".line.selected"), /\*seabed = filled/);

    await page.click("#show-all");
    await page.check("#controls");
    await page.check("#lasso");
    await drawn(page);
    const { x, y, width, height } = await page.locator("#overlay").boundingBox();
    await page.mouse.move(x + 1, y + 1);
    await page.mouse.down();
    await page.mouse.move(x + width - 1, y + 1);
    await page.mouse.move(x + width - 1, y + height - 1);
    await page.mouse.move(x + 1, y + height - 1);
    await page.mouse.up();
    await page.click(".move >> nth=2");
    assert.deepEqual([await remote(page), await page.textContent("#balance")], [0, "4.00"]);
    await page.click("#undo");
    assert.deepEqual([await remote(page), await page.textContent("#cut")], [proposed, cut]);

    await page.click(".line:has-text('drag(wind')");
    assert.equal(await page.textContent("#chosen"), "drag(wind…)");
    await page.keyboard.press("3");
    assert.ok((await remote(page)) > 5 * proposed);
    assert.match(await page.textContent("#effect"), /^Until these are saved, .* 1 of the 8 /);
    const earlier = await save(page);
    assert.ok((await sent(page)) > 1.2 * predicted);
    await page.click(".line:has-text('carry(sea')");
    await page.click("#open");
    await page.click("#open");
    await page.click("[data-tab=tasks]");
    await page.click("tr.selected >> nth=1");
    await page.keyboard.press("0");

    assert.ok(await page.isHidden("#saved"));
    const download = await save(page);
    const name = download.suggestedFilename();
    assert.notEqual(name, earlier.suggestedFilename());
    assert.equal(
      await page.textContent("#command"),
      `parac view climate.c --save ~/Downloads/${name}`,
    );
    parac("view", "climate.c", "--save", await download.path());
    assert.deepEqual([await remote(page), await sent(page)], statedCosts());
  });
  assert.match(readFileSync(join(folder, "parac.toml"), "utf8"), /^# Mine.\nversion = 1\n/);
  assert.match(parac("explain", "climate.c"), /drag\(wind.*\n.*on processor 3 /);
  run("gcc", "-O2", "-ffp-contract=off", "climate.c", "-o", "serial");
  assert.equal(parac("run", "climate.c"), run("./serial"));
});

test("a scheduled statement moves with all its calls", async () => {
  const text = `static double a[90000], b[90000];
    static void sweep(double *x) { for (int i = 1; i < 90000; i++) x[i] = 1 / (1 + x[i - 1]); }
    static void both(void) { sweep(a); sweep(b); }
    int getchar(void);
    int main(void) { both(); getchar(); both(); return a[9] > b[9]; }`;
  writeFileSync(join(folder, "twice.c"), text);
  parac("view", "twice.c");
  await withPage("twice.html", ["--disable-3d-apis"], async (page) => {
    await page.click("[data-tab=tasks]");
    const calls = page.locator("tr:has-text('sweep(b)') td:last-child");
    await calls.last().click();
    assert.match(await page.textContent("#facts"), /runs where its first call does/);
    for (const cluster of ["0", "3"]) {
      await page.keyboard.press(cluster);
      assert.deepEqual(await calls.allTextContents(), [cluster, cluster]);
    }
  });
});

test("without WebGL there are tables and the source, and all text stays text", async () => {
  const name = `<b id="made">'&.c`;
  const comment = '// </script><!-- <img id="made" src="x"> {program} $& \u2028 é';
  const loop = "int main(void) { for (int i = 1; i < 9; i++) __proto__[i] += __proto__[i - 1]; }";
  writeFileSync(join(folder, name), `\ufeff${comment}\r\ndouble __proto__[9];\r\n${loop}\r\n`);
  parac("view", name, "-o", "text.html");
  await withPage("text.html", ["--disable-3d-apis"], async (page) => {
    assert.match(await page.textContent("#no-picture"), /no WebGL/);
    assert.equal(await page.textContent("#title"), name);
    assert.equal(await page.textContent(".line"), comment);
    assert.match(await page.textContent(".line[data-line='3'] + .verdict"), /^serial: ./);
    await page.click("[data-tab=data]");
    await page.click("td:has-text('__proto__')");
    assert.equal(await page.textContent("#chosen"), "__proto__");
    assert.equal(await page.locator("#made").count(), 0);
  });
});
