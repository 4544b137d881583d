import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Table } from "../../src/index.ts";
import { tempFolder } from "../support/environment.ts";

it("keeps a sensitive column's values out of the commit, and still finds rows by them", async () => {
  const folder = tempFolder();
  const table = await Table.create(folder, { key: "ssn", sensitive: ["ssn", "card.pin"] });
  await table.upsert([{ ssn: "secret-1", card: { pin: "secret-2" }, town: "Oslo" }]);
  const commit = readFileSync(join(folder, "_delta_log", "00000000000000000000.json"), "utf8");
  expect(commit).toContain("Oslo");
  expect(commit).not.toContain("secret");
  expect((await table.upsert([{ ssn: "secret-1" }])).rows.updated).toBe(1);
  expect(await (await table.snapshot()).filter("ssn = 'secret-1'").count()).toBe(1);
});
