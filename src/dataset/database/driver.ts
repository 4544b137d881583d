/** What each database's driver does for us. */

import { LakegateError } from "../../errors.ts";
import type { Reading } from "./readings.ts";

export type Cell = string | null | readonly (string | null)[];

export interface ResultColumn {
  readonly name: string;
  /** Its cells are lists. */
  readonly isArray?: boolean;
  /** The first that holds every value is used. Asked for after the last row, as SQLite has types only in its values. */
  readings(): readonly Reading[];
}

export interface Result {
  readonly columns: readonly ResultColumn[];
  readonly rows: AsyncIterable<readonly (readonly Cell[])[]> | Iterable<readonly (readonly Cell[])[]>;
}

export interface Connection {
  quoteName(name: string): string;
  /** Connects, and starts one query in a session that cannot write. Rows come in groups of at most CHUNK_ROWS. */
  read(query: string): Promise<Result>;
  /** Also ends a query that is under way. */
  close(): void;
  /** The driver's error as ours, with no password in it and no row value in its message. */
  explain(error: unknown): LakegateError;
}

export async function loadDriver<Module>(name: string, load: () => Promise<Module>): Promise<Module> {
  try {
    return await load();
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw cause;
    const message = `Reading this database needs the package ${name}. Install it beside Lakegate: npm install ${name}`;
    throw new LakegateError("unsupported", message, { cause });
  }
}

export function unreadable(column: string, why: string): LakegateError {
  return new LakegateError("unsupported", `Column ${column} ${why}. Cast it to text, or leave it out, in a query.`);
}

/** Sorts a server's error by its SQLSTATE, which PostgreSQL and MySQL share. */
export function serverError(database: string, state: string | undefined, text: string): LakegateError {
  if (state === undefined) return new LakegateError("system", `Cannot read from ${database}: ${text}`);
  if (/^(22|23|45|P0)/.test(state)) {
    return new LakegateError("invalid", `The query failed on a value in ${database}.`, { detail: text });
  }
  if (/^(42P01|42S02|3D|3F)/.test(state)) return new LakegateError("not-found", `${database}: ${text}`);
  return new LakegateError(/^(0A|21|25|28|42)/.test(state) ? "invalid" : "system", `${database}: ${text}`);
}
