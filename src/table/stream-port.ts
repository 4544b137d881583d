/** What a stream needs of a table, and its users do not. */

import { LakegateError } from "../errors.ts";
import type { Operation, Report } from "../plugin/index.ts";
import type { Timeline } from "../timeline/timeline.ts";
import type { Request, WriteOptions } from "../write/request.ts";

export interface StreamPort {
  readonly timeline: Timeline;
  readonly settings: Readonly<Record<string, string>>;
  write(operation: Operation, options: WriteOptions, batch: StreamBatch): Promise<Report>;
  /** Tells listeners that the stream has stopped with this error. */
  stopped(operation: Operation, error: unknown): void;
}

export type StreamBatch = Pick<Request, "input" | "alsoHeld" | "stream">;

export const streamPorts = new WeakMap<object, StreamPort>();

export function portOf(table: object): StreamPort {
  const port = streamPorts.get(table);
  if (port) return port;
  throw new LakegateError("invalid", "Expected a Table. Open one with Table.open or Table.openOrCreate.");
}
