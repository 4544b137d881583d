/** Sorts the rows of chunk after chunk into partitions. */

import { encodePartitionValue } from "../delta/partition-values.ts";
import { CHUNK_ROWS, type Positions, range, type SlicedColumn } from "../engine/column.ts";
import { Dictionary } from "../parquet/dictionary.ts";
import type { Schema } from "../schema/types.ts";

type Texts = readonly (string | null)[];

/** The rows that agree in some first partition columns. */
interface Branch {
  readonly texts: Texts;
  /** Numbers of other branches, by the next column's code, where 0 is NULL. */
  readonly next: number[];
  /** The number of their partition, once they agree in all the columns. Otherwise -1. */
  readonly partition: number;
}

export class Partitioner<Partition> {
  /** In the order in which they were first met. */
  readonly partitions: Partition[] = [];
  readonly #fields: Schema;
  readonly #open: (texts: Texts) => Partition;
  readonly #dictionaries: readonly Dictionary[];
  readonly #branches: Branch[] = [{ texts: [], next: [], partition: -1 }];
  readonly #numbers = new Map<string, number>();
  /** For each partition, how many rows of the chunk in hand it has, and then where the next of them goes. */
  readonly #cursors: number[] = [];
  readonly #reached = new Int32Array(CHUNK_ROWS);
  readonly #rows = range(0, CHUNK_ROWS);

  /** `open` is called once for each partition, with its values as text. */
  constructor(fields: Schema, open: (texts: Texts) => Partition) {
    this.#fields = fields;
    this.#open = open;
    this.#dictionaries = fields.map(() => new Dictionary(0));
  }

  /** `columns` are the partition columns, as text. The rows are valid until the next call. */
  split(columns: readonly SlicedColumn[], rowCount: number): [Partition, Positions][] {
    const [rows, cursors, reached] = [this.#rows, this.#cursors, this.#reached.fill(0)];
    if (columns.length === 0) return [[this.partitions[this.#numberOf([])] as Partition, rows.subarray(0, rowCount)]];
    for (const [index, column] of columns.entries()) this.#descend(column, this.#dictionaries[index] as Dictionary);
    const met: number[] = [];
    for (let row = 0; row < rowCount; row++) {
      const { partition } = this.#branches[reached[row] as number] as Branch;
      reached[row] = partition;
      if ((cursors[partition] as number)++ === 0) met.push(partition);
    }
    let end = 0;
    const groups = met.map((partition): [Partition, Positions] => {
      const start = end;
      end += cursors[partition] as number;
      cursors[partition] = start;
      return [this.partitions[partition] as Partition, rows.subarray(start, end)];
    });
    for (let row = 0; row < rowCount; row++) rows[(cursors[reached[row] as number] as number)++] = row;
    for (const partition of met) cursors[partition] = 0;
    return groups;
  }

  #descend({ present, view, starts, lengths }: SlicedColumn, dictionary: Dictionary): void {
    const [branches, reached] = [this.#branches, this.#reached];
    for (let row = 0; row < present.length; row++) {
      const start = starts[row] as number;
      const length = lengths[row] as number;
      const code = present[row] ? 1 + dictionary.codeOf(view, start, length) : 0;
      const { texts, next } = branches[reached[row] as number] as Branch;
      next[code] ??= this.#branch([
        ...texts,
        code ? Buffer.from(view.buffer, view.byteOffset + start, length).toString() : null,
      ]);
      reached[row] = next[code];
    }
  }

  #branch(texts: Texts): number {
    const partition = texts.length === this.#fields.length ? this.#numberOf(texts) : -1;
    return this.#branches.push({ texts, next: [], partition }) - 1;
  }

  /** Texts that differ may still be one value to the log, as the two zeros are. */
  #numberOf(texts: Texts): number {
    const name = JSON.stringify(
      this.#fields.map((column, index) => encodePartitionValue(column, texts[index] ?? null)),
    );
    if (!this.#numbers.has(name)) {
      this.#numbers.set(name, this.partitions.push(this.#open(texts)) - 1);
      this.#cursors.push(0);
    }
    return this.#numbers.get(name) as number;
  }
}
