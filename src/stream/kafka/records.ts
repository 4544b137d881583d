import type { Message } from "../source.ts";
import type { Fetched } from "./cluster.ts";

/** A stretch of a partition that ends before `next`. */
export interface Stretch {
  readonly messages: Message[];
  readonly next: number;
  /** Those that held a committed message, even if compaction has removed it since. */
  readonly offsets: number;
}

const IS_TRANSACTIONAL = 1 << 4;
const IS_CONTROL = 1 << 5;
const ABORT = 0;

/** The committed messages from an offset on, at most `most` to a stretch. */
export function* committedIn(
  { records = [], abortedTransactions }: Fetched,
  from: number,
  most: number,
): Generator<Stretch> {
  const upcoming = (abortedTransactions ?? []).toSorted((a, b) => Number(b.firstOffset - a.firstOffset));
  /** The producers whose current transaction is one that will abort. */
  const aborting = new Set<bigint>();
  let start = from;
  for (const batch of records) {
    const first = Number(batch.firstOffset);
    const end = first + batch.lastOffsetDelta + 1;
    for (let next = upcoming.at(-1); next && next.firstOffset < end; next = upcoming.at(-1)) {
      aborting.add(next.producerId);
      upcoming.pop();
    }
    const isMarker = (batch.attributes & IS_CONTROL) !== 0;
    if (isMarker && batch.records[0]?.key?.readInt16BE(2) === ABORT) aborting.delete(batch.producerId);
    if (end <= start) continue;

    if (isMarker || (batch.attributes & IS_TRANSACTIONAL && aborting.has(batch.producerId))) {
      yield { messages: [], next: end, offsets: Math.max(0, first - start) };
    } else {
      let messages: Message[] = [];
      for (const { offsetDelta, key, value } of batch.records) {
        const offset = first + offsetDelta;
        if (offset < start) continue;
        if (messages.length === most) {
          yield { messages, next: offset, offsets: offset - start };
          [messages, start] = [[], offset];
        }
        messages.push({ offset, key, value });
      }
      yield { messages, next: end, offsets: end - start };
    }
    start = end;
  }
}
