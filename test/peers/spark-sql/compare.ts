/** Puts the same SQL to Spark and to Lakegate. */

import { execFile } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { withSession } from "../../../src/engine/duckdb/session.ts";
import { query } from "../../../src/engine/relation.ts";
import { backquote, formatType } from "../../../src/schema/ddl.ts";
import { duckdbType } from "../../../src/sql/duckdb/text.ts";
import { fixtures, views } from "../../sql/support.ts";
import { peerPython } from "../../support/environment.ts";
import { sampleTable } from "./values.ts";

export async function askSpark(folder, expressions, queries) {
  const [request, response] = [join(folder, "request.json"), join(folder, "response.json")];
  const stored = (name) => `select * from parquet.${backquote(join(fixtures, `${name}.parquet`))}`;
  await writeFile(
    request,
    JSON.stringify({
      views: { v: sampleTable(), t: stored("t"), ref: stored("ref") },
      table: "v",
      expressions,
      queries,
    }),
  );
  const env = {
    ...process.env,
    SPARK_LOCAL_IP: "127.0.0.1",
    JAVA_TOOL_OPTIONS: "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
  };
  await promisify(execFile)(peerPython, [join(import.meta.dirname, "oracle.py"), request, response], {
    cwd: folder,
    env,
    maxBuffer: 2 ** 28,
  });
  return JSON.parse(await readFile(response, "utf8"));
}

export function askLakegate(expressions, queries) {
  return withSession(undefined, async (session) => {
    const tables = { ...views, v: await session.hold(query(sampleTable(), {})) };
    const answers = [];
    for (const sql of [...expressions.map((expression) => `select ${expression} from v`), ...queries]) {
      answers.push(
        await answer(session, sql, tables).catch((error) => ({
          error: error.message,
          kind: error.kind,
          fromEngine: error.cause !== undefined,
        })),
      );
    }
    return answers;
  });
}

async function answer(session, sql, tables) {
  const relation = query(sql, tables);
  const cells = relation.schema.map(({ name }) => `string(${backquote(name)})`);
  const result = await session.run(await session.select(query(`select ${cells}, * from q`, { q: relation })));
  const bare = (type) => String(type).replaceAll('"', "").replace("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ");
  const types = relation.schema.map(({ type }, index) => {
    const actual = bare(result.columnType(cells.length + index));
    return actual === bare(duckdbType(type)) ? formatType(type) : `${formatType(type)}, held as ${actual}`;
  });
  return { types, rows: (await result.getRows()).map((row) => row.slice(0, cells.length)) };
}

function sameCell(ours, theirs, type) {
  if (ours === theirs) return true;
  const tolerance = { double: 1e-12, float: 1e-7 }[type];
  return (
    Boolean(tolerance && ours && theirs) &&
    Math.abs(ours - theirs) <= tolerance * Math.abs(theirs) &&
    Number.isFinite(Number(theirs))
  );
}

/** How an answer that Lakegate gave departs from Spark's, if it does. */
export function difference(ours, theirs, ordered) {
  if (theirs.error) return `Spark fails: ${theirs.error}`;
  if (String(ours.types) !== String(theirs.types)) return `${ours.types} for Spark's ${theirs.types}`;
  if (ours.rows.length !== theirs.rows.length) return `${ours.rows.length} rows for Spark's ${theirs.rows.length}`;
  const [left, right] = [ours.rows, theirs.rows].map((rows) =>
    ordered ? rows : rows.toSorted((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b))),
  );
  const at = left.findIndex((row, index) =>
    row.some((cell, column) => !sameCell(cell, right[index][column], ours.types[column])),
  );
  return at < 0 ? undefined : `row ${at} is ${JSON.stringify(left[at])} for Spark's ${JSON.stringify(right[at])}`;
}
