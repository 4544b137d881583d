/** The process's one embedded DuckDB, started on first use. */

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import type { DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { LakegateError } from "../../errors.ts";

export interface EngineOptions {
  /** Such as `"2GiB"`. Work past it spills to disk. The default is half of the memory that the process may use. */
  readonly memoryLimit?: string | undefined;
  /** The default is one for each core. */
  readonly threads?: number | undefined;
  /** Where a private folder for spilled work is made. The default is the system's temporary folder. */
  readonly tempDirectory?: string | undefined;
}

let options: EngineOptions = {};
let instance: Promise<DuckDBInstance> | undefined;
let scratch: string | undefined;

/** Sets the engine's limits for the whole process. Call it before the first read or write. */
export function configureEngine(settings: EngineOptions): void {
  if (instance) {
    throw new LakegateError(
      "invalid",
      "The engine has already started. Call configureEngine before any read or write.",
    );
  }
  if (settings.memoryLimit !== undefined && !/^\d+(\.\d+)? ?[KMGT]i?B$/i.test(settings.memoryLimit)) {
    throw new LakegateError(
      "invalid",
      `"${settings.memoryLimit}" is not a memory limit. Write one like 512MB or 2GiB.`,
    );
  }
  options = settings;
}

/** A folder that only this user can read, removed when the process exits. */
export function scratchFolder(): string {
  if (scratch === undefined) {
    const folder = mkdtempSync(join(options.tempDirectory ?? tmpdir(), "lakegate-"));
    process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
    scratch = folder;
  }
  return scratch;
}

export async function connect(): Promise<DuckDBConnection> {
  instance ??= start();
  return (await instance).connect();
}

async function start(): Promise<DuckDBInstance> {
  const { DuckDBInstance } = await import("@duckdb/node-api");
  const available = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const started = await DuckDBInstance.create(":memory:", {
    memory_limit: options.memoryLimit ?? `${Math.floor(available / 2 ** 21)}MiB`,
    temp_directory: join(scratchFolder(), "spill"),
    autoinstall_known_extensions: "false",
    autoload_known_extensions: "false",
    ...(options.threads === undefined ? {} : { threads: String(options.threads) }),
  });
  const connection = await started.connect();
  // Answers must not depend on the machine's zone or locale.
  await connection.run("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'");
  connection.closeSync();
  return started;
}
