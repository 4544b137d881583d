/** When archived commits completed, from the Parquet files of the timeline's history (table version 8 on). */

import { assertSoundLengths } from "../../delta/parquet-lengths.ts";
import type { Store } from "../../store/store.ts";
import type { HudiConfig } from "./config.ts";
import { damaged, unsupported } from "./errors.ts";
import { readWhole } from "./folder.ts";
import { timelineFolder } from "./timeline.ts";

/** The lowest and highest instant in the file, and its level. */
const HISTORY_FILE = /\/(\d+)_(\d+)_\d+\.parquet$/;

/** By instant. A file that has been merged into another still tells the truth, so no manifest is needed. */
export async function readCompletionTimes(
  store: Store,
  config: HudiConfig,
  instants: readonly string[],
  signal: AbortSignal | undefined,
): Promise<Map<string, string>> {
  const times = new Map<string, string>();
  const wanted = new Set(instants);
  if (wanted.size === 0) return times;
  const folder = `${timelineFolder(config)}/${config.properties.get("hoodie.timeline.history.path") ?? "history"}`;
  const files = await store.list(folder, { signal });
  // The oldest first: the newest may be half written.
  for (const { path } of files.toSorted((left, right) => left.modified - right.modified)) {
    const [, lowest = "", highest = ""] = HISTORY_FILE.exec(path) ?? [];
    if (![...wanted].some((instant) => instant >= lowest && instant <= highest)) continue;
    for (const { instantTime, completionTime } of await entriesIn(path, await readWhole(store, path, signal))) {
      if (typeof completionTime === "string" && wanted.delete(instantTime)) times.set(instantTime, completionTime);
    }
  }
  const [unknown] = wanted;
  if (unknown === undefined) return times;
  throw unsupported(
    `a log file of commit ${unknown}, which is in neither the timeline nor its history, and may have overlapped a compaction`,
    `Copy ${folder} with the table, or compact and clean it with Hudi.`,
  );
}

async function entriesIn(path: string, bytes: Uint8Array) {
  const [{ parquetMetadata, parquetReadObjects }, { compressors }] = await Promise.all([
    import("hyparquet"),
    import("hyparquet-compressors"),
  ]);
  const file = new Uint8Array(bytes).buffer;
  try {
    const reading = { file, metadata: parquetMetadata(file), columns: ["instantTime", "completionTime"], compressors };
    assertSoundLengths(reading);
    return await parquetReadObjects(reading);
  } catch (error) {
    throw damaged(path, "cannot be decoded", error);
  }
}
