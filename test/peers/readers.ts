import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, beforeAll } from "vitest";
import { scanTable } from "../../src/dataset/delta-scan.ts";
import { DeltaLog } from "../../src/delta/log.ts";
import { query } from "../../src/engine/relation.ts";
import { Dataset } from "../../src/index.ts";
import { duckdbType, quoteName, quoteText } from "../../src/sql/duckdb/text.ts";
import { LocalStore } from "../../src/store/local.ts";
import { fileBench } from "../support/data-files.ts";
import { tempFolder } from "../support/environment.ts";

/** Keeps readers.py running for the current suite, and gives a way to call its functions. */
export function usePeer(python) {
  let child: ChildProcess;
  let answers: AsyncIterator<string>;
  beforeAll(() => {
    child = spawn(python, [join(import.meta.dirname, "readers.py")], {
      cwd: tmpdir(),
      env: { ...process.env, SPARK_LOCAL_IP: "127.0.0.1" },
      stdio: ["pipe", "ignore", "ignore", "pipe"],
    });
    answers = createInterface({ input: child.stdio[3] })[Symbol.asyncIterator]();
  });
  afterAll(async () => {
    child.stdin.end();
    if (child.exitCode === null && child.signalCode === null) await once(child, "exit");
  });
  return async (...call) => {
    child.stdin.write(`${JSON.stringify(call)}\n`);
    const { value, done } = await answers.next();
    const failure = done ? `${python} ended during ${call[0]}` : JSON.parse(value);
    if (failure) throw new Error(failure);
  };
}

/** Compares, as multisets, the rows that we and a peer's reader find in a table. */
export async function expectSameRows(peer, reader, location, condition = "true") {
  const file = join(tempFolder(), "rows.parquet");
  await peer(`read_${reader}`, location, condition, file);
  const { store, expectRows } = fileBench(new LocalStore(location));
  const table = scanTable(store, await new DeltaLog(store).latest());
  const columns = table.schema.map(({ name, type }) =>
    type.kind === "void" ? "NULL" : `${quoteName(name)}::${duckdbType(type)}`,
  );
  const ours = query(`select * from source where ${condition}`, { source: table });
  await expectRows(ours, `SELECT ${columns} FROM read_parquet(${quoteText(file)})`).catch((error) => {
    error.message = `${reader}: ${error.message}`;
    throw error;
  });
}

/** The change data feed from a version on, as a peer's reader gives it. */
export async function feedOf(peer, reader, location, version) {
  const file = join(tempFolder(), "feed.parquet");
  await peer(`feed_${reader}`, location, version, file);
  return Dataset.open(file);
}
