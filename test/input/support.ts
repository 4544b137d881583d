import { onTestFinished } from "vitest";
import { typedRelation } from "../../src/dataset/conform/index.ts";
import { readFiles } from "../../src/dataset/files/index.ts";
import { readInput } from "../../src/dataset/input.ts";
import { readJsonRows } from "../../src/engine/duckdb/rows.ts";
import { Session } from "../../src/engine/duckdb/session.ts";
import { formatSchema } from "../../src/schema/ddl.ts";
import { parseSchema } from "../../src/sql/index.ts";
import { saved } from "../support/environment.ts";

export function openSession() {
  const session = new Session();
  onTestFinished(() => session.close());
  return session;
}

async function typed(session, parts, ddl) {
  const relation = await typedRelation(session, parts, typeof ddl === "string" ? parseSchema(ddl) : ddl);
  return { schema: formatSchema(relation.schema), rows: await readJsonRows(session, relation) };
}

export async function readPaths(paths, { schema, ...options } = {}) {
  const session = openSession();
  return typed(session, await readFiles(session, paths, options), schema);
}

export function readFile(name, content, options) {
  return readPaths([saved(name, content)], options);
}

export async function readObjects(rows, schema) {
  const session = openSession();
  return typed(session, await readInput(session, rows), schema);
}

/** The error that a promise is rejected with. */
export function failure(promise) {
  return promise.then(
    (result) => Promise.reject(new Error(`Expected an error, but got ${JSON.stringify(result)}`)),
    (error) => error,
  );
}
