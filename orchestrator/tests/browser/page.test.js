// Run by .ci/test-browser.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, before, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");
const { largePage, smallPage } = require("./pages.js");

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "conformance-page-"));
let browser, small;

before(async () => {
  small = smallPage(folder);
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
});

after(async () => {
  await browser?.close();
  fs.rmSync(folder, { recursive: true });
});

/** Every test also shows that the page logs no error, opens no alert and asks for nothing. */
function pageTest(name, file, check) {
  test(name, async () => {
    const url = pathToFileURL(file()).href;
    const page = await browser.newPage({ offline: true });
    const surprises = [];
    page.on("pageerror", (error) => surprises.push(error.message));
    page.on("console", (message) => surprises.push(message.text()));
    page.on("dialog", (dialog) => (surprises.push(dialog.message()), dialog.dismiss()));
    page.on("request", (request) => request.url() === url || surprises.push(request.url()));
    await page.goto(url);
    assert.deepEqual(surprises, []);
    await check(page);
    assert.deepEqual(surprises, []);
    await page.close();
  });
}

const names = (page) => page.locator("[role=rowheader]").evaluateAll((rows) => rows.map((row) => row.firstChild.data));
const texts = (page, selector) => page.locator(selector).allTextContents();
const SPLIT = ["split/expected", "split/unasserted"];

pageTest("scores, findings and the trend are shown", () => small, async (page) => {
  assert.deepEqual(await texts(page, "#scores tbody tr:nth-child(2) > *"), ["python ", "0.2.4", "4/7", "1/1", "1", "3", "0", "pass41 passed", "failed"]);
  assert.deepEqual(await texts(page, "#endings .pill"), ["run: failed", "diff: failed", "unit: nothing new"]);
  assert.match(await page.textContent("#findings"), /1 finding, 1 of them new/);
  assert.equal(await page.locator("#trend figure").first().locator("circle").count(), 2);
  assert.match(await page.textContent("#provenance"), /conformance run --sdk javascript,python/);
});

pageTest("findings need no report", () => path.join(folder, "findings.html"), async (page) => {
  assert.deepEqual([await page.isVisible("#findings"), await page.isVisible("#scenarios")], [true, false]);
});

pageTest("search and filters narrow the matrix", () => small, async (page) => {
  const choose = async (choices) => {
    await page.click("#clear");
    for (const [id, label] of Object.entries(choices)) await page.selectOption(`#${id}`, { label });
    return names(page);
  };
  assert.deepEqual(await choose({ topic: "split" }), SPLIT);
  assert.deepEqual(await choose({ level: "should" }), ["split/unasserted"]);
  assert.deepEqual(await choose({ kind: "version-drift" }), ["split/expected"]);
  assert.deepEqual(await choose({ outcome: "fail", sdk: "python" }), ["split/expected", "wrong/wire"]);
  assert.deepEqual(await choose({ other: "SDKs disagree" }), SPLIT);
  assert.deepEqual(await choose({ outcome: "known failure", sdk: "javascript" }), []);
  assert.ok(await page.isVisible("#no-match"));
  assert.equal((await choose({})).length, 8);
  await page.fill("#search", "REQUEST wrong");
  assert.deepEqual([await names(page), await page.textContent("#count")], [["wrong/wire"], "1 of 8"]);
});

pageTest("the heat map counts values, and leads to the disagreements", () => small, async (page) => {
  await page.getByRole("button", { name: "javascript and python agree in 6 of 8 scenarios" }).click();
  assert.deepEqual(await names(page), SPLIT);
});

pageTest("symbols tell the states apart, in both themes", () => small, async (page) => {
  assert.deepEqual(await texts(page, ".mark:nth-child(3)"), ["✓", "✓", "✓", "✓", "(✕)", "≠", "✕", "∅"]);
  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  await page.click("#theme");
  assert.equal(await background(), light);
});

pageTest("the keyboard reaches a cell's steps, diff and wire trace", () => small, async (page) => {
  await page.keyboard.press("/");
  await page.keyboard.type("wrong/");
  for (const key of [...Array(8).fill("Tab"), "End", "ArrowUp", "ArrowRight", "ArrowLeft", "Enter"]) await page.keyboard.press(key);
  assert.equal(await page.textContent("#detail-title"), "wrong/wire on javascript");
  assert.deepEqual(await texts(page, ".change :is(.bad, .good)"), ["- 7", "+ 1"]);
  assert.match(await page.textContent(".exchange"), /GET \/context → 200/);
  assert.match(await page.textContent("#detail-body"), /\[1\.0,9007199254740993\]/);
  await page.keyboard.press("Escape");
  assert.deepEqual([await page.isVisible("#detail"), await page.evaluate("document.activeElement.id")], [false, "matrix"]);
});

pageTest("markup in a report stays text", () => small, async (page) => {
  assert.ok((await names(page))[7].startsWith("wrong/</script><img src=x onerror=alert(1)> ]]>"));
  assert.match(await page.textContent("#findings summary"), /<img src=x onerror=alert\(4\)>/);
  await page.click("#cell-4-1");
  assert.match(await page.textContent("#detail-body"), /<b>Drift<\/b>/);
  await page.click("#close");
  await page.click("#cell-7-0");
  assert.match(await page.textContent("#detail-body"), /<!--<script><\/script><img src=x onerror=alert\(2\)>.*alert\(3\)/s);
  assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 3]);
});

pageTest("21 SDKs by 2,000 scenarios draw only the rows in view", () => largePage(folder, 21, 2000), async (page) => {
  assert.equal(await page.textContent("#count"), "2000 of 2000");
  await page.focus("#matrix");
  for (const key of ["End", "ArrowUp", ...Array(25).fill("ArrowRight")]) await page.keyboard.press(key);
  const drawn = await names(page);
  assert.ok(drawn.length < 60 && drawn.includes("wrong/wire/1998"));
  await page.keyboard.press("Enter");
  assert.equal(await page.textContent("#detail-title"), "wrong/wire/1998 on sdk-20");
  await page.keyboard.press("Escape");
  await page.selectOption("#topic", "split");
  assert.equal(await page.textContent("#count"), "500 of 2000");
});
