import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { serveReport, writeReport } from "../../src/html/index.ts";
import { drift, expectOrDrop, expectOrFail, Table } from "../../src/index.ts";
import { rejection } from "../html/support.ts";
import { chromiumPath, launchBrowser } from "../support/browser.ts";
import { describeWith } from "../support/environment.ts";

const VALUE = '</script><img src=x onerror="alert(1)">';
const COLUMN = "<u>note</u>";
const RULE = '<b>"priced"</b> 100% #1?';

describeWith(chromiumPath, "run scripts/install-peers", "the report in Chromium", () => {
  let [folder, table, browser, url] = [];
  const row = (id, rest) => ({ id, price: id % 50, email: `secret${id}@example.com`, [COLUMN]: VALUE, ...rest });

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "lakegate-test-"));
    const fillers = Array.from({ length: 55 }, (_, place) => expectOrFail(`filler ${place}`, "id >= 0"));
    table = await Table.create(join(folder, "orders"), {
      key: "id",
      sensitive: "email",
      statsTable: false,
      validators: [expectOrFail(RULE, "price is not null"), expectOrDrop("not free", "price > 0"), drift(), ...fillers],
    });
    for (const first of [0, 200]) await table.upsert(Array.from({ length: 200 }, (_, place) => row(first + place)));
    await rejection(table.upsert([row(901), row(902, { price: null })]));
    url = pathToFileURL(await writeReport(table, { output: join(folder, "report") })).href;
    browser = await launchBrowser();
  });

  afterAll(async () => {
    await Promise.all([browser?.close(), table?.close()]);
    rmSync(folder, { recursive: true, force: true });
  });

  /** The test fails on any console message, dialog, or request for something outside the site. */
  async function open(address, options) {
    const page = await browser.newPage(options);
    const faults = [];
    for (const event of ["console", "dialog"]) page.on(event, (what) => faults.push(`${event}: ${what.text?.()}`));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => request.url().startsWith(new URL(".", address).href) || faults.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(address);
    return page;
  }

  const titled = (page, name) => page.getByRole("heading", { level: 1, name, exact: true }).waitFor();

  it("leads from the overview to a rejected write's rows, with markup as text", async () => {
    const page = await open(url);
    await titled(page, "The latest write was rejected");
    await page.getByRole("link", { name: "See what happened" }).click();
    await titled(page, "Rejected upsert");
    const sample = page.getByRole("group", { name: `Sample rows of ${RULE}` });
    expect(await sample.locator("th").allTextContents()).toEqual(["id", "price", "email", COLUMN]);
    expect(await sample.locator("td").allTextContents()).toEqual(["902", "null", "***", VALUE]);
    expect(await page.locator(".result").first().textContent()).toContain("1 of 2 (50%)");
    await page.getByRole("link", { name: RULE }).press("Enter");
    await titled(page, RULE);
    await page.goto(`${url}#/columns`);
    await page.getByRole("link", { name: COLUMN }).click();
    await titled(page, COLUMN);
    expect(await page.locator(".chart svg").textContent()).toContain(VALUE.slice(0, 15));
    expect(await page.locator("main :is(img, b, u, script)").count()).toBe(0);
  });

  it("pages, searches and filters, and comes back to the same list", async () => {
    const page = await open(`${url}#/checks`);
    const status = () => page.getByRole("status").textContent();
    expect(await status()).toBe("1–50 of 58");
    await page.getByRole("button", { name: "Next" }).press("Enter");
    expect(await page.locator("tbody tr").count()).toBe(8);
    await page.getByRole("checkbox").press("Space");
    expect(await status()).toBe("2 of 58");
    await page.getByRole("searchbox").fill("FREE");
    await page.getByRole("link", { name: "not free" }).click();
    await titled(page, "not free");
    await page.goBack();
    await titled(page, "Checks");
    expect(await status()).toBe("1 of 58");
  });

  it.each([
    ["light, on a desktop", { colorScheme: "light" }],
    ["dark, on a phone", { colorScheme: "dark", viewport: { width: 360, height: 740 } }],
  ])("has no serious accessibility finding, and fits the width: %s", async (_, options) => {
    const page = await open(url, options);
    await page.evaluate(axe.source);
    const { instant } = (await table.timeline()).at(-1);
    for (const [route, title] of [
      ["", "The latest write was rejected"],
      ["timeline", "Timeline"],
      [`timeline/${instant}?failed=1`, "Rejected upsert"],
      ["checks?q=not", "Checks"],
      ["checks/not%20free", "not free"],
      ["columns", "Columns"],
      ["columns/price", "price"],
      ["contract?q=price", "Contract"],
    ]) {
      await page.goto(`${url}#/${route}`);
      await titled(page, title);
      await page.locator(".chart:empty").waitFor({ state: "detached" });
      const { violations } = await page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      expect(serious.map(({ id, nodes }) => `${route}: ${id} at ${nodes[0].html}`)).toEqual([]);
      expect(await page.evaluate("document.documentElement.scrollWidth - innerWidth"), route).toBeLessThanOrEqual(0);
    }
  });

  it("follows the table when it is served", async () => {
    const served = await serveReport(table);
    onTestFinished(served.close);
    const page = await open(served.url);
    await titled(page, "The latest write was rejected");
    await table.upsert([row(903)]);
    await titled(page, "Healthy: the latest write passed");
  });
});
