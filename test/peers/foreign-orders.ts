/** One table that uses the features a writer must honour, and the same writes to it whichever engine made it. */

import { expect } from "vitest";
import { Table } from "../../src/index.ts";
import { rejection, rowsOf } from "../support/tables.ts";
import { expectSameRows, feedOf } from "./readers.ts";

/** Name, type, whether it may be null, and the expression that generates it. */
export const COLUMNS = [
  ["id", "integer", false, null],
  ["amount", "integer", true, null],
  ["doubled", "integer", true, "amount * 2"],
  ["size", "string", true, "case when amount >= 100 then 'large' else 'small' end"],
];
export const CHECK = "amount > 0";
export const FIRST_ROWS = [1, 2, 3, 4, 5, 10].map((id) => ({ id, amount: id, doubled: id * 2, size: "small" }));

export async function writeAndReadBack(peer, reader, location) {
  const table = await Table.openOrCreate(location, { key: "id" });
  expect((await rejection(table.upsert([{ id: 6, amount: 0 }]))).message).toContain("positive");
  expect((await rejection(table.upsert([{ id: 6, amount: 1, doubled: 3 }]))).message).toContain("column doubled");

  const { version } = await table.upsert([
    { id: 1, amount: 100 },
    { id: 2, _hoodie_is_deleted: true },
    { id: 6, amount: 6 },
  ]);
  await table.upsert([{ id: 3, amount: 30 }], { partial: true });
  await table.delete("id = 4");
  await table.insert([{ id: 7, amount: 700 }]);
  await table.overwrite([{ id: 5, amount: 500 }], { replace: "partitions" });
  expect(await rowsOf(table)).toEqual([
    { id: 3, amount: 30, doubled: 60, size: "small" },
    { id: 5, amount: 500, doubled: 1000, size: "large" },
    { id: 6, amount: 6, doubled: 12, size: "small" },
    { id: 10, amount: 10, doubled: 20, size: "small" },
  ]);
  await expectSameRows(peer, reader, location);
  await table.overwrite([{ id: 11, amount: 11 }], { replace: "partitions" });

  const feed = await feedOf(peer, reader, location, version);
  const line = `concat_ws(' ', _commit_version - ${version}, id, _change_type, amount, doubled, size) as line`;
  const lines = await feed.sql(`select ${line} from <TABLE_NAME> order by line`).toArray();
  expect(lines.map(({ line }) => line)).toEqual([
    "0 1 update_postimage 100 200 large",
    "0 1 update_preimage 1 2 small",
    "0 2 delete 2 4 small",
    "0 6 insert 6 12 small",
    "1 3 update_postimage 30 60 small",
    "1 3 update_preimage 3 6 small",
    "2 4 delete 4 8 small",
    "3 7 insert 700 1400 large",
    "4 1 delete 100 200 large",
    "4 5 update_postimage 500 1000 large",
    "4 5 update_preimage 5 10 small",
    "4 7 delete 700 1400 large",
    "5 10 delete 10 20 small",
    "5 11 insert 11 22 small",
    "5 3 delete 30 60 small",
    "5 6 delete 6 12 small",
  ]);
  return table;
}
