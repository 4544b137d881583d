/** Commits made as another Delta engine would make them, and edits to the log that no engine should make. */

import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { commitPath } from "../../src/delta/paths.ts";
import { encodeSchema } from "../../src/delta/schema-json.ts";
import { Dataset } from "../../src/index.ts";
import { parseSchema } from "../../src/sql/index.ts";
import { tempFolder } from "./environment.ts";

export const newestVersion = (location) =>
  readdirSync(join(location, "_delta_log"))
    .filter((name) => /^\d{20}\.json$/.test(name))
    .map((name) => Number.parseInt(name, 10))
    .sort((a, b) => a - b)
    .at(-1) ?? -1;

export function readCommit(location, version = newestVersion(location)) {
  return readFileSync(join(location, commitPath(version)), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export function writeCommit(location, actions, version = newestVersion(location) + 1) {
  writeFileSync(join(location, commitPath(version)), actions.map((action) => JSON.stringify(action)).join("\n"));
}

/** Changes each action of the newest commit in place. */
export function editCommit(location, edit) {
  const actions = readCommit(location);
  for (const action of actions) edit(action);
  writeCommit(location, actions, newestVersion(location));
}

/** Writes a Parquet file into a table's folder, and gives the action that would add it. */
export async function foreignFile(location, path, schema, rows) {
  const file = join(tempFolder(), "rows.parquet");
  await (await Dataset.from(rows, { schema })).toFile(file);
  copyFileSync(file, join(location, path));
  return { add: { path, partitionValues: {}, size: readFileSync(file).length, modificationTime: 0, dataChange: true } };
}

/** A table with no statistics and no field ids, at the lowest protocol. */
export async function foreignTable(schema, rows) {
  const location = join(tempFolder(), "theirs");
  mkdirSync(join(location, "_delta_log"), { recursive: true });
  const schemaString = encodeSchema(parseSchema(schema));
  writeCommit(location, [
    { protocol: { minReaderVersion: 1, minWriterVersion: 2 } },
    {
      metaData: {
        id: "theirs",
        format: { provider: "parquet" },
        schemaString,
        partitionColumns: [],
        configuration: {},
      },
    },
    await foreignFile(location, "first.parquet", schema, rows),
  ]);
  return location;
}
