/** The process's one embedded DuckDB, started on first use. */

import { existsSync } from "node:fs";
import { totalmem } from "node:os";
import { join } from "node:path";
import type * as Api from "@duckdb/node-api";
import type * as Bindings from "@duckdb/node-bindings";
import { LakegateError } from "../../errors.ts";
import { scratchFolder } from "../../store/process-folder.ts";
import { translateError } from "./errors.ts";

export interface EngineOptions {
  /** Such as `"2GiB"`. Work past it spills to disk. The default is half of the memory that the process may use. */
  readonly memoryLimit?: string | undefined;
  /** The default is one for each core. */
  readonly threads?: number | undefined;
  /** Where a private folder for spilled work is made. The default is the system's temporary folder. */
  readonly tempDirectory?: string | undefined;
}

const MEMORY_LIMIT = /^(\d+(?:\.\d+)?) ?([KMGT])(i?)B$/i;
const MAX_IDLE_CONNECTIONS = 8;

const idle: Api.DuckDBConnection[] = [];
let options: EngineOptions = {};
let defaultMemory: number | undefined;
let instance: Promise<Api.DuckDBInstance> | undefined;
let loadedApi: Omit<typeof Api, "default">;
let loadedBindings: Omit<typeof Bindings, "default">;

/** Sets the engine's limits for the whole process. Call it before the first read or write. */
export function configureEngine(settings: EngineOptions): void {
  if (instance) {
    throw new LakegateError(
      "invalid",
      "The engine has already started. Call configureEngine before any read or write.",
    );
  }
  if (settings.memoryLimit !== undefined && !MEMORY_LIMIT.test(settings.memoryLimit)) {
    throw new LakegateError(
      "invalid",
      `"${settings.memoryLimit}" is not a memory limit. Write one like 512MB or 2GiB.`,
    );
  }
  if (settings.threads !== undefined && !(Number.isInteger(settings.threads) && settings.threads > 0)) {
    throw new LakegateError("invalid", `The engine's threads must be a whole number above 0, not ${settings.threads}.`);
  }
  // With the slash, a file of that name does not count.
  if (settings.tempDirectory !== undefined && !existsSync(join(settings.tempDirectory, "/"))) {
    throw new LakegateError(
      "invalid",
      `There is no folder ${settings.tempDirectory}. Create it, or change tempDirectory (--temp-directory).`,
    );
  }
  options = settings;
}

/** Where the engine keeps its temporary files. */
export function engineFolder(): string {
  return scratchFolder(options.tempDirectory);
}

/** In bytes. */
export function engineMemory(): number {
  const [, amount, prefix = "", binary] = MEMORY_LIMIT.exec(options.memoryLimit ?? "") ?? [];
  if (amount) return Number(amount) * (binary ? 1024 : 1000) ** "_KMGT".indexOf(prefix.toUpperCase());
  defaultMemory ??= Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY) / 2;
  return defaultMemory;
}

/** DuckDB's package. It is there once a connection has been borrowed: importing Lakegate does not load it. */
export function api(): typeof loadedApi {
  return loadedApi;
}

/** The C functions under it. */
export function native(): typeof loadedBindings {
  return loadedBindings;
}

export async function borrowConnection(): Promise<Api.DuckDBConnection> {
  instance ??= start().catch((error: unknown) => {
    // Settings that the engine refused can then be put right.
    instance = undefined;
    throw translateError(error);
  });
  return idle.pop() ?? (await instance).connect();
}

/** A connection is not reusable after a failure, an interrupt or a stream that was left unfinished. */
export function returnConnection(connection: Api.DuckDBConnection, reusable: boolean): void {
  if (reusable && idle.length < MAX_IDLE_CONNECTIONS) idle.push(connection);
  else connection.closeSync();
}

/** Resolves once the engine is starting, on a thread of its own. A failure shows on first use. */
export async function startAhead(): Promise<void> {
  await loadDriver().catch(() => {});
  borrowConnection().then(
    (connection) => returnConnection(connection, true),
    () => {},
  );
}

async function loadDriver(): Promise<void> {
  loadedApi ??= (await import("@duckdb/node-api")).default;
  loadedBindings ??= (await import("@duckdb/node-bindings")).default;
}

async function start(): Promise<Api.DuckDBInstance> {
  await loadDriver();
  const started = await api().DuckDBInstance.create(":memory:", {
    memory_limit: options.memoryLimit ?? `${Math.floor(engineMemory() / 2 ** 20)}MiB`,
    temp_directory: join(engineFolder(), "spill"),
    autoinstall_known_extensions: "false",
    autoload_known_extensions: "false",
    // With threads of its own for writing, a COPY to Parquet that fails or is interrupted can wait for ever.
    async_threads: "0",
    // By default it gathers ten times as many rows for each partition before it writes any, and spills to hold them.
    partitioned_write_flush_threshold: "50000",
    // This cache keeps an entry for every path ever read, and no bytes of local files, which are all that it is given.
    enable_external_file_cache: "false",
    ...(options.threads === undefined ? {} : { threads: String(options.threads) }),
  });
  const connection = await started.connect();
  // Answers must not depend on the machine's zone or locale.
  await connection.run("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'");
  // Imported late, so that this file can start the engine before the rest of the library is loaded.
  (await import("./host-function.ts")).registerHostFunction(api(), connection);
  idle.push(connection);
  return started;
}
