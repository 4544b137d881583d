/** The entries that a search has found, as a relation. Unless they are many, they reach the engine only if it is read. */

import { copyBytes, GrowingBytes } from "../engine/bytes.ts";
import { bytesOf, CHUNK_ROWS, type Chunk, type Column } from "../engine/column.ts";
import { Loader } from "../engine/duckdb/loader.ts";
import type { HeldRelation, Session } from "../engine/duckdb/session.ts";
import type { Relation } from "../engine/relation.ts";
import { field, type Schema } from "../schema/types.ts";
import { type Entry, type EntryLayout, FILE_AT, layoutOf, POSITION_AT } from "./entries.ts";
import { type IndexSpec, withDigests } from "./index-spec.ts";

const MOST_KEPT_BYTES = 16 * 2 ** 20;

export class FoundRows {
  readonly #session: Session;
  readonly #spec: IndexSpec;
  readonly #layout: EntryLayout;
  /** What an entry holds besides its digest. */
  readonly #values: Schema;
  /** Entries that the engine does not have, each with the table's number for its file. */
  readonly #kept = new GrowingBytes();
  #loader: Loader | undefined;
  #rowCount = 0;

  constructor(session: Session, spec: IndexSpec) {
    this.#session = session;
    this.#spec = spec;
    this.#layout = layoutOf(spec);
    const carried = [...spec.carried].map(([name, { type }]) => field(name, type));
    this.#values = [...carried, field("file", "integer"), field("position", "long")];
  }

  add({ bytes, at }: Entry, file: number): void {
    const kept = this.#kept;
    const size = this.#layout.endOf(bytes, at) - at;
    kept.reserve(size);
    copyBytes(bytes, at, kept.view, kept.length, size);
    kept.view.setUint32(kept.length + FILE_AT, file, true);
    kept.length += size;
    this.#rowCount++;
  }

  /** Hands the entries to the engine if they have grown many. */
  async relieve(): Promise<void> {
    if (this.#kept.length > MOST_KEPT_BYTES) await this.#load();
  }

  /** As `findRows` gives them. An entry does not hold its key, which is that of the `wanted` rows with its digest. */
  relation(wanted: Relation): HeldRelation | undefined {
    if (this.#rowCount === 0) return undefined;
    const keyFields = this.#spec.columns.map(({ type }, index) => field(`k${index}`, type));
    const keys = keyFields.map(({ name }) => name);
    const schema = [...keyFields, ...this.#values];
    let loaded: Promise<string> | undefined;
    return {
      kind: "source",
      schema,
      rowCount: this.#rowCount,
      select: async (reader, { columns }) => {
        loaded ??= this.#load();
        const entries = await loaded;
        if (columns && !keys.some((key) => columns.has(key))) return entries;
        const digests = await reader.select(await withDigests(reader, this.#spec, wanted, keys, "distinct"));
        return `SELECT ${schema.map(({ name }) => name).join(", ")} FROM (${digests}) JOIN (${entries}) USING (high, low)`;
      },
    };
  }

  async #load(): Promise<string> {
    this.#loader ??= await Loader.create(this.#session, [field("high", "long"), field("low", "long"), ...this.#values]);
    const chunks = chunksOf(this.#kept, this.#layout);
    await this.#loader.append(this.#rowCount <= CHUNK_ROWS ? [...chunks] : chunks);
    this.#kept.length = 0;
    return this.#loader.select();
  }
}

function* chunksOf({ view: bytes, length }: GrowingBytes, layout: EntryLayout): Generator<Chunk> {
  for (let at = 0; at < length; ) {
    const entries: Entry[] = [];
    for (; at < length && entries.length < CHUNK_ROWS; at = layout.endOf(bytes, at)) entries.push({ bytes, at });
    const present = new Uint8Array(entries.length).fill(1);
    const column = (offset: number, size: number, width: number): Column => {
      const values = new DataView(new ArrayBuffer(entries.length * width));
      for (const [row, entry] of entries.entries()) copyBytes(bytes, entry.at + offset, values, row * width, size);
      return { layout: "fixed", present, bytes: bytesOf(values) };
    };
    const columns = [
      column(0, 8, 8),
      column(8, 8, 8),
      ...layout.decode(entries),
      column(FILE_AT, 4, 4),
      column(POSITION_AT, 4, 8),
    ];
    yield { rowCount: entries.length, columns };
  }
}
