/** The fixture was written by the first release. It is never made again: every later release must take it as it is. */

import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Dataset, Table } from "../../src/index.ts";
import { projectRoot, tempFolder } from "../support/environment.ts";
import { rejection, rowsOf } from "../support/tables.ts";

it("opens, verifies and writes to a table in format 1", async () => {
  const folder = tempFolder();
  cpSync(join(projectRoot, "test/fixtures/format-1"), folder, { recursive: true });
  const table = await Table.open(join(folder, "people"));
  const amounts = async (source) => (await rowsOf(source)).map(({ id, amount }) => `${id}:${amount}`);
  const held = async () => (await rowsOf(await Dataset.open(join(folder, "people_error")))).map(({ email }) => email);

  expect(await amounts(table)).toEqual(["1:10", "3:3", "4:4"]);
  expect(await amounts(await table.snapshot({ savepoint: "first" }))).toEqual(["1:1", "2:2", "3:3", "4:4"]);
  expect((await table.timeline()).map(({ state }) => state)).toEqual([...Array(4).fill("completed"), "rejected"]);
  expect(await held()).toEqual(["none"]);
  expect(await table.profiles().filter("column_name = 'amount'").count()).toBeGreaterThan(0);
  expect((await table.verify()).problems).toEqual([]);

  const row = (id, email) => ({ id, ts: 9, region: "eu", email, amount: 7 });
  await rejection(table.upsert([row(7, "u3@example.com")]));
  const report = await table.upsert([row(4, "u4@example.com"), row(8, "none either")]);
  expect(report.rows).toMatchObject({ updated: 1, quarantined: 1 });
  expect(await amounts(table)).toEqual(["1:10", "3:3", "4:7"]);
  expect(await held()).toEqual(["none", "none either"]);
  expect((await table.verify()).problems).toEqual([]);
});
