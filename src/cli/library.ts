import type * as Lakegate from "../index.ts";
import type { EngineFlags } from "./flags.ts";

export type Library = typeof Lakegate;

/** Commands reach the library only through this, so that `--help` and usage errors do not wait for it. */
export async function loadLibrary({ memoryLimit, threads, tempDirectory }: EngineFlags = {}): Promise<Library> {
  const library = await import("../index.ts");
  library.configureEngine({ memoryLimit, threads, tempDirectory });
  return library;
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
