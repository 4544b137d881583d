/** What a table's report is made from. */

import { sensitiveColumns } from "../contract/columns.ts";
import type { ReadOptions } from "../plugin/index.ts";
import { formatType } from "../schema/ddl.ts";
import { sameName } from "../schema/types.ts";
import { labelsOf } from "../side/rule-facts.ts";
import { listOf } from "../table/definition.ts";
import { portOf } from "../table/stream-port.ts";
import type { Table } from "../table/table.ts";
import type { TimelineEntry } from "../timeline/history.ts";
import { discloser } from "./disclosure.ts";
import { readHeldRows } from "./held-rows.ts";
import { readProfiles } from "./profiles.ts";
import { factsOfCheck, factsOfTable } from "./sentences.ts";
import type { Source, SourceAttempt, SourceColumn } from "./site.ts";

export interface ContentOptions extends ReadOptions {
  /** `false` leaves out sample rows, and every other value from a row that is not a computed figure. */
  readonly samples?: boolean | undefined;
  /** Columns to mask, beside those that the table's contract names. */
  readonly sensitive?: string | readonly string[] | undefined;
  /** Only this many of the newest attempts. */
  readonly limit?: number | undefined;
}

export async function tableSource(table: Table, options: ContentOptions): Promise<Source> {
  const { samples = true, limit, signal } = options;
  const { timeline } = portOf(table);
  const entries = await table.timeline({ limit, signal });
  const stored = await table.contract({ signal });
  const contract = { ...stored, sensitive: [...new Set([...stored.sensitive, ...(listOf(options.sensitive) ?? [])])] };
  const schema = (await timeline.head(signal)).snapshot?.schema;
  const disclose = discloser({ ...contract, schema, samples });
  const held = await readHeldRows(timeline.store, contract, samples ? entries : [], signal);
  const ruleNames = new Map(contract.checks.map((check) => [check.name, labelsOf(check).rule]));

  const roles = {
    key: contract.key,
    ordering: contract.ordering,
    partition: contract.partitionBy,
    sensitive: schema ? sensitiveColumns(contract.sensitive, schema).map(({ name }) => name) : [],
  };
  const profileOf = await readProfiles(table, contract.checks, samples, signal);
  const columns = (schema ?? []).map(
    ({ name, type }): SourceColumn => ({
      name,
      type: formatType(type),
      ...profileOf(name, roles.sensitive.includes(name)),
      roles: Object.entries(roles).flatMap(([role, names]) => (names.some((one) => sameName(one, name)) ? role : [])),
    }),
  );
  const names = columns.map(({ name }) => name);
  const attempts = entries.map(attemptOf);
  return {
    subject: "table",
    name: contract.name,
    facts: factsOfTable(contract),
    samples,
    attempts,
    standing: latestVerdict(attempts),
    checks: contract.checks.map((check) => factsOfCheck(check, names)),
    columns,
    disclose(result, { id }) {
      const { name, failedRows, sample } = result;
      return disclose(
        failedRows && sample.length === 0 ? { ...result, sample: held(id, ruleNames.get(name) ?? name) } : result,
      );
    },
  };
}

export function attemptOf({ instant, state, operation, time, version, checked, report }: TimelineEntry): SourceAttempt {
  const outcome = state !== "completed" ? state : checked ? "committed" : "unchecked";
  const id = instant ?? `version-${version}`;
  return { id, time, outcome, operation, version, rows: report?.rows, results: report?.checks ?? [] };
}

/** Upkeep, or a change of contract, says nothing of the rows that are arriving, and must not hide a rejection. */
function latestVerdict(attempts: readonly SourceAttempt[]): number[] {
  const latest = attempts.findLastIndex(
    ({ outcome, operation, rows }) => outcome === "unchecked" || (rows && operation !== "contract"),
  );
  return latest < 0 ? [] : [latest];
}
