import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import { describeWith, peerPython } from "../support/environment.ts";
import { newTable, rowsOf } from "../support/tables.ts";

function python(table, script) {
  const prelude = `
import json, sys, deltalake, pyarrow as pa
table = deltalake.DeltaTable(sys.argv[1])
def rows(sql): return pa.table(deltalake.QueryBuilder().register("t", table).execute(sql).read_all()).to_pylist()
`;
  return execFileSync(peerPython, ["-c", prelude + script, table.location], { encoding: "utf8", stdio: "pipe" });
}

const readByPeer = (table, sql = "select * from t order by id") =>
  JSON.parse(python(table, `print(json.dumps(rows(${JSON.stringify(sql)}), default=str))`));

const APPEND = `deltalake.write_deltalake(table, pa.table({"id": pa.array([9], pa.int32())}), mode="append")`;

describeWith(peerPython, "run scripts/install-peers", "delta-rs", () => {
  it.each(["merge-on-read", "copy-on-write"])(
    "reads a %s table's rows after upserts and deletes",
    async (tableType) => {
      const schema = "id int not null, ts int, p string, v string";
      const table = await newTable({ schema, key: "id", ordering: "ts", partitionBy: "p", tableType });
      const partitions = ["a", "a/", "a?", "é", "a b%20", null];
      const row = (id, ts) => ({ id, ts, p: partitions[(id + ts) % partitions.length], v: `${id}@${ts}` });
      const every = (step, ts) => Array.from({ length: 6000 / step }, (_, index) => row(index * step, ts));
      await table.upsert(every(1, 1));
      await table.upsert(every(3, 2));
      await table.upsert(every(5, 3).map((gone) => ({ ...gone, _hoodie_is_deleted: true })));
      await table.delete(every(100, 0).map(({ id }) => ({ id: id + 1 })));
      await table.delete("id > 5000");
      const ours = await rowsOf(table);
      expect(ours).toHaveLength(3950);
      expect(readByPeer(table)).toEqual(ours);
      expect(readByPeer(table, "select * from t where v = '3@2'")).toEqual([row(3, 2)]);
    },
  );

  it("reads every type", async () => {
    const table = await newTable({
      key: "id",
      schema: `id int, b boolean, i8 tinyint, i16 smallint, i64 bigint, f float, d double, n decimal(38,6), s string,
        bin binary, day date, at timestamp, local timestamp_ntz, list array<int>, dict map<string,int>, \`a b\` struct<x:string>`,
    });
    const same = {
      id: 1,
      b: true,
      i8: -128,
      i16: 32767,
      f: 0.5,
      d: 0.1,
      n: `${"9".repeat(32)}.999999`,
      s: "😀",
      day: "1900-02-28",
      list: [1, null],
      "a b": { x: "y" },
    };
    await table.upsert([
      {
        ...same,
        i64: 2n ** 40n,
        bin: Uint8Array.of(0),
        at: "2026-01-02T03:04:05.123456Z",
        local: "2026-01-02 03:04:05.000001",
        dict: new Map([["k", 1]]),
      },
    ]);
    expect(readByPeer(table)).toEqual([
      {
        ...same,
        i64: 2 ** 40,
        bin: "b'\\x00'",
        at: "2026-01-02 03:04:05.123456+00:00",
        local: "2026-01-02 03:04:05.000001",
        dict: [["k", 1]],
      },
    ]);
  });

  it("refuses to write to a guarded table until the guard is lifted", async () => {
    const table = await newTable({ schema: "id int", key: "id" });
    await table.upsert([{ id: 1 }]);
    expect(() => python(table, APPEND)).toThrow(/lakegate/);
    await table.setContract({ guarded: false });
    python(table, APPEND);
    expect((await table.upsert([{ id: 9 }])).rows).toMatchObject({ inserted: 0, updated: 1 });
    expect((await table.timeline()).at(-2)).toMatchObject({ instant: null, state: "completed", checked: false });
    expect(readByPeer(table)).toEqual([{ id: 1 }, { id: 9 }]);
  });
});
