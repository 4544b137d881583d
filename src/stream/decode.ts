/** From a batch's deliveries to parts that the engine holds. */

import { readInput } from "../dataset/input.ts";
import type { SourcePart } from "../dataset/source.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { LakegateError } from "../errors.ts";
import type { Schema } from "../schema/types.ts";
import { readMessages, type Unreadable } from "./messages.ts";
import type { Delivery, MessageDelivery, RowDelivery } from "./source.ts";

export interface Decoded {
  readonly parts: SourcePart[];
  readonly unreadable: Unreadable[];
}

export interface Decoding {
  readonly key: readonly string[];
  readonly schema: Schema | undefined;
  /** Name a file that cannot be read in the error table, instead of throwing. */
  readonly passesBadFiles: boolean;
}

export async function decode(session: Session, deliveries: readonly Delivery[], how: Decoding): Promise<Decoded> {
  const pieces: Decoded[] = [];
  for (const run of runsOf(deliveries)) {
    pieces.push(
      "messages" in run[0]
        ? await readMessages(session, run as MessageDelivery[], how.key)
        : await readRows(session, run as RowDelivery[], how),
    );
  }
  return { parts: pieces.flatMap(({ parts }) => parts), unreadable: pieces.flatMap(({ unreadable }) => unreadable) };
}

async function readRows(
  session: Session,
  run: readonly RowDelivery[],
  { schema, passesBadFiles }: Decoding,
): Promise<Decoded> {
  const { rows, origin } = run[0] as RowDelivery;
  try {
    const input = run.length === 1 ? rows : run.map((delivery) => delivery.rows);
    return { parts: await readInput(session, input, { schema }), unreadable: [] };
  } catch (error) {
    if (!(passesBadFiles && origin && error instanceof LakegateError && error.kind === "invalid")) throw error;
    return { parts: [], unreadable: [{ meta_stream_position: origin, meta_stream_problem: error.message }] };
  }
}

/** Neighbours that can be read as one, in order, without those that only move the position. */
function runsOf(deliveries: readonly Delivery[]): [Delivery, ...Delivery[]][] {
  const runs: [Delivery, ...Delivery[]][] = [];
  for (const delivery of deliveries) {
    const content = "messages" in delivery ? delivery.messages : delivery.rows;
    if (Array.isArray(content) && content.length === 0) continue;
    const run = runs.at(-1);
    if (run && areAlike(run[0], delivery)) run.push(delivery);
    else runs.push([delivery]);
  }
  return runs;
}

function areAlike(first: Delivery, second: Delivery): boolean {
  if ("messages" in first && "messages" in second) {
    return JSON.stringify(first.columns ?? []) === JSON.stringify(second.columns ?? []);
  }
  return [first, second].every((delivery) => "rows" in delivery && Array.isArray(delivery.rows));
}
