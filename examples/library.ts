// Run with: npx tsx examples/library.ts
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { singleResult, Table, ValidationFailedError } from "lakegate";
import { NoMassDelete } from "./no-mass-delete.ts";

const folder = await mkdtemp(join(tmpdir(), "lakegate-example-"));
const table = await Table.create(folder, {
  key: ["id"],
  validators: [singleResult("select count(*) from <TABLE_NAME> where name is null#0"), new NoMassDelete()],
});

try {
  const report = await table.upsert([
    { id: 1, name: "Ada" },
    { id: 2, name: "Bruno" },
  ]);
  console.log(report.outcome, report.rows);
  await table.upsert([{ id: 2, name: null }]);
} catch (error) {
  if (!(error instanceof ValidationFailedError)) throw error;
  console.log(error.message, error.report.checks[0]?.sample);
  // Bruno still has his name.
  console.log(await (await table.snapshot()).sql("select * from <TABLE_NAME> order by id").toArray());
} finally {
  await table.close();
  await rm(folder, { recursive: true });
}
