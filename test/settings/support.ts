import { resolveOptions } from "../../src/settings/index.ts";

export const LIST = "hoodie.precommit.validators";
export const QUERIES = `${LIST}.single.value.sql.queries`;
export const SINGLE = "org.apache.hudi.client.validator.SqlQuerySingleResultPreCommitValidator";
export const EQUALITY = "org.apache.hudi.client.validator.SqlQueryEqualityPreCommitValidator";
export const COUNT = "select count(*) from <TABLE_NAME>";

export async function resolve(sources) {
  const notices = [];
  return { ...(await resolveOptions({ ...sources, onNotice: (message) => notices.push(message) })), notices };
}
