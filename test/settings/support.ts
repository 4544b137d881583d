import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { resolveOptions } from "../../src/settings/index.ts";
import { tempFolder } from "../support/environment.ts";

export const LIST = "hoodie.precommit.validators";
export const QUERIES = `${LIST}.single.value.sql.queries`;
export const SINGLE = "org.apache.hudi.client.validator.SqlQuerySingleResultPreCommitValidator";
export const EQUALITY = "org.apache.hudi.client.validator.SqlQueryEqualityPreCommitValidator";
export const COUNT = "select count(*) from <TABLE_NAME>";

export async function resolve(sources) {
  const notices = [];
  return { ...(await resolveOptions({ ...sources, onNotice: (message) => notices.push(message) })), notices };
}

export function saved(name, content, folder = tempFolder()) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}
