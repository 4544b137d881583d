/** A writer to be killed, or to be given a disk that fills. Each batch moves a set of rows on together, and adds one. */

import { rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { configureEngine, expectOrDrop, singleResult, Table } from "lakegate";

const [job, folder] = process.argv.slice(2);
const MOVING = [-1, -2, -3, -4];

configureEngine({ threads: 1 });
/** A writer that is killed also has each batch's row `HELD + batch` dropped, and keeps side tables. */
const HELD = 1_000_000;
const hasSides = job === "write";
const open = () =>
  Table.openOrCreate(join(folder, "table"), {
    schema: "id int, batch int, p int",
    key: "id",
    partitionBy: "p",
    validators: [
      singleResult("select count(*) from <TABLE_NAME> where batch is null#0"),
      ...(hasSides ? [expectOrDrop("small", `id < ${HELD}`)] : []),
    ],
  });
const write = (table, batch) =>
  table.upsert([...MOVING, batch, ...(hasSides ? [HELD + batch] : [])].map((id) => ({ id, batch, p: id & 1 })));

/** Opens the table afresh. `batch` is the last one in it, and `whole` says that none is missing or there in part. */
async function inspect() {
  const table = await open();
  const { problems } = await table.verify();
  const rows = await (await table.snapshot()).toArray();
  const batch = Math.max(0, ...rows.map((row) => row.batch));
  const whole =
    rows.length === (batch && batch + MOVING.length) &&
    rows.every((row) => row.batch === (row.id < 0 ? batch : row.id));
  return { table, found: { problems, batch, whole } };
}

async function writeUntilKilled() {
  const { table, found } = await inspect();
  process.send(found);
  for (let batch = found.batch + 1; ; batch++) {
    await write(table, batch);
    await new Promise((resolve) => process.send(batch, resolve));
    if (batch % 3 === 0) await table.compact();
    if (batch % 4 === 0) await table.checkpoint();
    if (batch % 5 === 0) await table.clean();
  }
}

/** Leaves one more page free each time, so that the disk fills at each of the work's steps in turn. */
async function fillTheDisk() {
  const works = { write, compact: (table) => table.compact(), checkpoint: (table) => table.checkpoint() };
  const ballast = join(folder, "ballast");
  const tries = [];
  for (const [name, work] of Object.entries(works)) {
    for (let pages = 0, failed = true; failed; pages++) {
      const { table, found } = await inspect();
      await write(table, found.batch + 1);
      const { bavail, bsize } = statfsSync(folder);
      writeFileSync(ballast, Buffer.alloc((bavail - pages) * bsize));
      const error = await work(table, found.batch + 2).then(
        () => undefined,
        ({ kind, message }) => ({ kind, message }),
      );
      rmSync(ballast);
      failed = error !== undefined;
      const expected = found.batch + (name === "write" && !failed ? 2 : 1);
      tries.push({ name, error, expected, found: (await inspect()).found });
    }
  }
  console.log(JSON.stringify(tries));
}

await (job === "write" ? writeUntilKilled() : fillTheDisk());
