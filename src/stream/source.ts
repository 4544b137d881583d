import type { Input } from "../dataset/input.ts";
import { LakegateError } from "../errors.ts";
import type { Position } from "../timeline/positions.ts";

export type { Position };

/** Anything that can say what came after a position. */
export interface StreamSource {
  /** The table stores the position under this name, unless the stream is given another. */
  readonly name: string;
  /** The next delivery is not asked for until there is room for it. */
  read(context: SourceContext): AsyncIterable<Delivery>;
}

export interface SourceContext {
  /** As of the stream's last commit. Empty at first. */
  readonly position: Position;
  /** End when all that is there now has been delivered. */
  readonly once: boolean;
  /** The most rows that a delivery should have, if it can be split. */
  readonly batchRows: number;
  /** The columns that the table which is written to has for these. */
  readonly key: readonly string[];
  readonly ordering: readonly string[];
  /** Fires when the stream stops. */
  readonly signal: AbortSignal;
}

/** A piece of a source. It is never split between commits. */
export type Delivery = {
  /** The marks of the position that this changes, as whole numbers from 0 up. Null forgets one. */
  readonly position: Readonly<Record<string, number | null>>;
} & (RowDelivery | MessageDelivery);

export interface RowDelivery {
  /** Anything that `table.write` takes. */
  readonly rows: Input;
  /** The size of rows that are not an array. With neither, they fill a batch. */
  readonly count?: number | undefined;
  readonly bytes?: number | undefined;
  /** What the error table calls them if they cannot be read. */
  readonly origin?: string | undefined;
}

export interface MessageDelivery {
  readonly messages: readonly Message[];
  /** A partition or a file. A message's position is shown as `origin@offset`. */
  readonly origin: string;
  /** Values for columns that the messages lack. */
  readonly columns?: readonly (readonly [name: string, value: string | null])[] | undefined;
  /** How many offsets of a log this passes, for the offset validator. */
  readonly offsets?: number | undefined;
}

export interface Message {
  readonly offset: number;
  /** One JSON object, in UTF-8. Null deletes the row that `key` names. */
  readonly value: Uint8Array | null;
  readonly key?: Uint8Array | null | undefined;
}

/** A position that another source left would be misread, and rows skipped or repeated. */
export function assertOwnMarks(position: Position, isOwn: (mark: string) => boolean, source: string): void {
  if ([...position.keys()].every(isOwn)) return;
  throw new LakegateError(
    "invalid",
    `The stored position is not one of ${source}: it is another source's, or this one was deleted and made again. To read it from its start, give the stream a new name (--stream-name).`,
  );
}
