/** Gathers deliveries into batches, and stops asking for more while a full one waits. */

import { LakegateError } from "../errors.ts";
import type { Delivery } from "./source.ts";

export interface Limits {
  readonly rows: number;
  readonly bytes: number;
  readonly milliseconds: number;
}

export interface Gathered {
  readonly deliveries: Delivery[];
  readonly marks: Map<string, number | null>;
}

/** Each file or dataset is a branch of one query, whose time to plan grows with them. */
const MOST_INPUTS = 128;
const MOST_MARK_LENGTH = 1024;
/** Node fires a timer set for longer than this at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Size {
  rows: number;
  bytes: number;
  inputs: number;
}

export class Batcher {
  readonly #limits: Limits;
  readonly #signal: AbortSignal;
  /** Settles once the source has ended or been closed. */
  readonly #reading: Promise<void>;
  #batch: Gathered | undefined;
  #size: Size = { rows: 0, bytes: 0, inputs: 0 };
  #isDue = false;
  #timer: NodeJS.Timeout | undefined;
  #end: { readonly error?: unknown } | undefined;
  /** The reader has a delivery that did not fit, and waits for this to be called. */
  #makeRoom: (() => void) | undefined;
  #wake = (): void => {};

  constructor(deliveries: AsyncIterable<Delivery>, limits: Limits, signal: AbortSignal) {
    this.#limits = limits;
    this.#signal = signal;
    signal.addEventListener("abort", () => this.#wake());
    this.#reading = this.#read(deliveries).then(
      () => this.#finish({}),
      (error) => this.#finish(signal.aborted ? {} : { error }),
    );
  }

  /** Undefined at the end. What came before a source's error is handed out before the error is thrown. */
  async next(): Promise<Gathered | undefined> {
    while (!(this.#isDue || this.#end || this.#signal.aborted)) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    const batch = this.#take();
    if (!batch && this.#end && "error" in this.#end) throw this.#end.error;
    return batch;
  }

  /** Call after the signal has fired. A source that has stalled is closed when it next yields, and is not waited for. */
  async close(patienceMs: number): Promise<void> {
    this.#take();
    let timer: NodeJS.Timeout | undefined;
    const impatient = new Promise((resolve) => {
      timer = setTimeout(resolve, patienceMs);
    });
    await Promise.race([this.#reading, impatient]);
    clearTimeout(timer);
    clearTimeout(this.#timer);
  }

  async #read(deliveries: AsyncIterable<Delivery>): Promise<void> {
    for await (const delivery of deliveries) {
      const size = this.#sizeOf(delivery);
      if (this.#batch && !this.#signal.aborted && this.#wouldOverflow(size)) await this.#untilTaken();
      this.#add(delivery, size);
      if (this.#signal.aborted) return;
      const { rows, bytes } = this.#size;
      if (rows >= this.#limits.rows || bytes >= this.#limits.bytes) await this.#untilTaken();
      if (this.#signal.aborted) return;
    }
  }

  #sizeOf(delivery: Delivery): Size {
    if ("messages" in delivery) {
      let bytes = 0;
      for (const { value, key } of delivery.messages) bytes += (value?.length ?? 0) + (key?.length ?? 0);
      const last = this.#batch?.deliveries.at(-1);
      const continues = !delivery.columns?.length || (last && "columns" in last && last.columns === delivery.columns);
      return { rows: delivery.messages.length, bytes, inputs: continues ? 0 : 1 };
    }
    const { rows, count, bytes } = delivery;
    if (Array.isArray(rows)) return { rows: rows.length, bytes: bytes ?? 0, inputs: 0 };
    return { rows: count ?? (bytes === undefined ? this.#limits.rows : 0), bytes: bytes ?? 0, inputs: 1 };
  }

  #wouldOverflow({ rows, bytes, inputs }: Size): boolean {
    const size = this.#size;
    return (
      (size.rows > 0 && size.rows + rows > this.#limits.rows) ||
      (size.bytes > 0 && size.bytes + bytes > this.#limits.bytes) ||
      size.inputs + inputs > MOST_INPUTS
    );
  }

  #add(delivery: Delivery, { rows, bytes, inputs }: Size): void {
    const marks = Object.entries(delivery.position);
    for (const [name, value] of marks) assertMark(name, value);
    if (!this.#batch) {
      this.#batch = { deliveries: [], marks: new Map() };
      const wait = Math.min(this.#limits.milliseconds, LONGEST_TIMER_MS);
      if (!this.#signal.aborted) this.#timer = setTimeout(() => this.#fallDue(), wait);
    }
    this.#batch.deliveries.push(delivery);
    for (const [name, value] of marks) this.#batch.marks.set(name, value);
    this.#size.rows += rows;
    this.#size.bytes += bytes;
    this.#size.inputs += inputs;
  }

  #untilTaken(): Promise<void> {
    return new Promise((resolve) => {
      this.#makeRoom = resolve;
      this.#fallDue();
    });
  }

  #take(): Gathered | undefined {
    const batch = this.#batch;
    clearTimeout(this.#timer);
    this.#batch = undefined;
    this.#size = { rows: 0, bytes: 0, inputs: 0 };
    this.#isDue = false;
    this.#makeRoom?.();
    this.#makeRoom = undefined;
    return batch;
  }

  #fallDue(): void {
    this.#isDue = true;
    this.#wake();
  }

  #finish(end: { readonly error?: unknown }): void {
    this.#end = end;
    this.#wake();
  }
}

function assertMark(name: string, value: number | null): void {
  const isCount = value === null || (Number.isSafeInteger(value) && value >= 0);
  // Half of a surrogate pair would not come back from a checkpoint as it went in.
  if (isCount && name.length <= MOST_MARK_LENGTH && !/\p{Cs}/u.test(name)) return;
  throw new LakegateError(
    "invalid",
    `A source gave a position that cannot be stored. Each mark is a whole number from 0 up, under a name of at most ${MOST_MARK_LENGTH} characters.`,
  );
}
