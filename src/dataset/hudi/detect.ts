import { statSync } from "node:fs";
import { join } from "node:path";
import { isS3 } from "../../store/open.ts";
import type { Store } from "../../store/store.ts";

/** Any `.hoodie` folder counts, so that a damaged table is never taken for a folder of plain Parquet files. */
export async function holdsHudiTable(store: Store, signal: AbortSignal | undefined): Promise<boolean> {
  if (isS3(store.location)) return (await store.list(".hoodie", { recursive: true, signal })).length > 0;
  try {
    return statSync(join(store.location, ".hoodie")).isDirectory();
  } catch {
    return false;
  }
}
