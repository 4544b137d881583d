import { expect, it } from "vitest";
import { expectOrDrop, Table } from "../../src/index.ts";
import { describeWith, peerPython } from "../support/environment.ts";
import { describeWithMinio } from "../support/minio.ts";
import { newTable, rowsOf } from "../support/tables.ts";
import { expectSameRows, usePeer } from "./readers.ts";

const DEFINITION = { schema: "id int, x int", key: "id", validators: [expectOrDrop("positive", "x > 0")] };
const ROWS = [1, -2, "three"].map((x, id) => ({ id, x }));
const FIX = "x = abs(x)";

describeWith(peerPython, "run scripts/install-peers", "side tables", () => {
  const python = usePeer(peerPython);

  it("are read by delta-rs, even through pyarrow, after a replay", async () => {
    const table = await newTable(DEFINITION);
    await table.upsert(ROWS);
    await table.replay({ fix: FIX });
    for (const suffix of ["_error", "_stats", "_stats_detailed"]) {
      for (const reader of ["delta_rs", "pyarrow"]) await expectSameRows(python, reader, table.location + suffix);
    }
  });
});

describeWithMinio("side tables on S3", (newBucket) => {
  it("lie beside the table", async () => {
    const { location, s3 } = await newBucket();
    const table = await Table.create(`${location}/people`, { ...DEFINITION, s3 });
    expect((await table.upsert(ROWS)).sideTablesPending).toBeUndefined();
    await table.replay({ fix: FIX });
    const side = (suffix) => Table.open(table.location + suffix, { s3 });
    expect((await rowsOf(await side("_error"))).map((row) => row.meta_lakegate_status)).toEqual([
      "replayed",
      "dropped",
    ]);
    expect(await rowsOf(await side("_stats_detailed"), "rule")).not.toEqual([]);
  });
});
