import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Dataset, Table } from "../../src/index.ts";
import { rowsOf } from "../support/tables.ts";

export function rule(name, predicate, action, more = {}) {
  return { kind: "row", name, predicate, action, ...more };
}

export async function sideRows(table, suffix, orderBy) {
  return rowsOf(await Dataset.open(table.location + suffix), orderBy);
}

export const errorsOf = (table) => sideRows(table, "_error", "meta_lakegate_version, meta_lakegate_row_id");
export const statsOf = (table) => sideRows(table, "_stats", "meta_lakegate_instant");

export async function storedRows(store, orderBy) {
  return rowsOf(await Table.open(store), orderBy);
}

/** A map's entries as an object, however the library hands it out. */
export function plain(map) {
  return map instanceof Map ? Object.fromEntries(map) : map;
}

export function brokenBy(row) {
  return row.meta_row_dq_results.map((result) => plain(result).rule);
}

export function outboxOf(table) {
  const folder = join(table.location, "_delta_log/_lakegate/outbox");
  return existsSync(folder) ? readdirSync(folder) : [];
}
