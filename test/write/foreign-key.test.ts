import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { expectOrDrop, foreignKey } from "../../src/index.ts";
import { tempFolder } from "../support/environment.ts";
import { dataFiles, newTable, rowsOf } from "../support/tables.ts";

const DROP = { action: "drop" };

async function shopsTable(key) {
  const shops = await newTable({ schema: "region string, n int, open boolean", key });
  await shops.upsert([1, 2, 3].map((n) => ({ region: "eu", n, open: n > 1 })));
  await shops.delete("n = 3");
  return shops;
}

/** Any read of the table's rows now fails. */
function removeDataFiles(table) {
  for (const name of dataFiles(table)) if (name.startsWith("part-")) rmSync(join(table.location, name));
}

async function idsKept(validators, shops, rows) {
  const schema = "id int, region string, shop bigint, back struct<shop: smallint>";
  const table = await newTable({ schema, validators, views: { shops }, errorTable: false, statsTable: false });
  await table.insert(rows.map((row, id) => ({ id, ...row })));
  return (await rowsOf(table)).map(({ id }) => id);
}

describe("a foreign key to a table's key", () => {
  it("is looked up in its index, and reads none of its data files", async () => {
    const shops = await shopsTable("n");
    removeDataFiles(shops);
    const checks = ["shop", "back.shop"].map((column) => foreignKey(column, { view: "shops", columns: "n" }, DROP));
    const rows = [1, 3, 4, null, 2 ** 32 + 1].map((shop) => ({ shop }));
    const returns = [2, 3].map((shop) => ({ shop: 1, back: { shop } }));
    expect(await idsKept(checks, shops.location, [...rows, ...returns])).toEqual([0, 3, 5]);
    expect(await idsKept(checks, await shops.snapshot(), [{ shop: 9 }, {}])).toEqual([1]);
  });

  it("may have several columns, in any order", async () => {
    const shops = await shopsTable(["region", "n"]);
    removeDataFiles(shops);
    const check = foreignKey(["shop", "region"], { view: "shops", columns: ["n", "region"] }, DROP);
    const rows = ["us", "eu", null].map((region) => ({ region, shop: 2 }));
    expect(await idsKept([check], shops.location, rows)).toEqual([1, 2]);
  });

  it.each([
    ["shop in (select n from shops where open)", [1]],
    ["(select count(*) from shops) = 2", [0, 1]],
    ["shop + 1 in (select n from shops)", [0]],
    ["shop in (select n + 1 from shops)", [1]],
    ["shop in (select row_number() over (order by n desc) from shops)", [0, 1]],
  ])("leaves the whole table to a rule that asks more: %s", async (predicate, kept) => {
    const checks = [foreignKey("shop", { view: "shops", columns: "n" }, DROP), expectOrDrop("more", predicate)];
    const { location } = await shopsTable("n");
    for (const [id, shop] of [1, 2].entries()) {
      expect(await idsKept(checks, location, [{ shop }])).toHaveLength(kept.includes(id) ? 1 : 0);
    }
  });

  it("is found by a scan once the index is gone", async () => {
    const shops = await shopsTable("n");
    const copy = join(tempFolder(), "shops");
    cpSync(shops.location, copy, { recursive: true, filter: (path) => !path.endsWith(".run") });
    const check = foreignKey("shop", { view: "shops", columns: "n" }, DROP);
    expect(await idsKept([check], copy, [{ shop: 3 }, { shop: 2 }])).toEqual([1]);
  });
});
