import { datasetFrom, openDataset } from "./dataset/open.ts";
import type { Dataset as DatasetInterface } from "./plugin/index.ts";

export { equality, inequality, singleResult } from "../validators/sql/index.ts";
export type { FileOptions } from "./dataset/files/index.ts";
export type { Input } from "./dataset/input.ts";
export { configureEngine, type EngineOptions } from "./engine/duckdb/instance.ts";
export * from "./plugin/index.ts";
export { resolveOptions } from "./settings/index.ts";
export { MemoryStore } from "./store/memory.ts";
export type { Store } from "./store/store.ts";
export type * from "./table/options.ts";
export type { StagedWrite } from "./table/staged-write.ts";
export { Table, type TableContract } from "./table/table.ts";
export { type ValidateOptions, type Validation, validate } from "./table/validate.ts";
export type { TimelineEntry, TimelineOptions } from "./timeline/history.ts";

export type Dataset = DatasetInterface;

export const Dataset = {
  /** A Delta table, or CSV, TSV, JSON, JSON Lines or Parquet files and folders. */
  open: openDataset,
  /** Objects or Arrow data that are in memory. */
  from: datasetFrom,
} as const;
