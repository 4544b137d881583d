import { configureEngine, startAhead } from "../engine/duckdb/instance.ts";
import type * as Lakegate from "../index.ts";
import type { CheckFlags } from "./check-flags.ts";
import type { EngineFlags } from "./flags.ts";

export type Library = typeof Lakegate;

/** Commands reach the library only through this, so that `--help` and usage errors do not wait for it. */
export function loadLibrary({ memoryLimit, threads, tempDirectory }: EngineFlags = {}): Promise<Library> {
  configureEngine({ memoryLimit, threads, tempDirectory });
  return import("../index.ts");
}

/** For a command that is sure to need the engine, which then starts while the library loads. */
export async function loadLibraryAndEngine(flags: EngineFlags & Pick<CheckFlags, "plugin">): Promise<Library> {
  // A plugin may configure the engine as it loads.
  if (flags.plugin?.length) return loadLibrary(flags);
  const { memoryLimit, threads, tempDirectory } = flags;
  configureEngine({ memoryLimit, threads, tempDirectory });
  await startAhead();
  return import("../index.ts");
}

export async function using<Result>(
  opening: Promise<Lakegate.Table>,
  work: (table: Lakegate.Table) => Promise<Result>,
): Promise<Result> {
  const table = await opening;
  try {
    return await work(table);
  } finally {
    await table.close();
  }
}
