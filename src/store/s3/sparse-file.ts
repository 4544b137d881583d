import { appendFile, readFile } from "node:fs/promises";
import { syncFile, unlessMissing, withFile } from "../disk.ts";
import type { ByteRange } from "../store.ts";
import { subtract } from "./ranges.ts";

type Write = (position: number, bytes: Uint8Array) => Promise<void>;

/**
 * A local copy of an immutable file, with holes. A journal beside it lists the ranges that are filled. Any number of
 * processes can fill one copy with no lock: they write the same bytes, and list a range only once it is on disk.
 */
export class SparseFile {
  readonly path: string;
  readonly size: number;
  /** Bytes written through this object. */
  added = 0;
  readonly #journal: string;
  readonly #filled: ByteRange[] = [];

  constructor(path: string, size: number, journal: string) {
    this.path = path;
    this.size = size;
    this.#journal = journal;
  }

  async readJournal(): Promise<void> {
    const text = (await unlessMissing(readFile(this.#journal, "utf8"))) ?? "";
    // The brackets keep an entry that was cut short from being read as another range.
    for (const [, start, end] of text.matchAll(/\[(\d+),(\d+)\]/g)) {
      this.#filled.push({ start: Number(start), end: Number(end) });
    }
  }

  missing(wanted: readonly ByteRange[]): ByteRange[] {
    return subtract(wanted, this.#filled);
  }

  read({ start, end }: ByteRange): Promise<ArrayBuffer> {
    const bytes = new Uint8Array(end - start);
    return withFile(this.path, "r", async (file) => (await file.read(bytes, 0, bytes.length, start)).buffer.buffer);
  }

  async fill(work: (write: Write) => Promise<unknown>): Promise<void> {
    const written: ByteRange[] = [];
    await withFile(this.path, "r+", (file) =>
      work(async (start, bytes) => {
        for (let done = 0; done < bytes.length; ) {
          done += (await file.write(bytes, done, bytes.length - done, start + done)).bytesWritten;
        }
        written.push({ start, end: start + bytes.length });
      }),
    );
    await this.record(written);
  }

  async record(ranges: readonly ByteRange[]): Promise<void> {
    await syncFile(this.path);
    // If the copy has been evicted meanwhile, it stays ours and needs no journal.
    await unlessMissing(appendFile(this.#journal, ranges.map(({ start, end }) => `[${start},${end}]`).join("")));
    for (const range of ranges) {
      this.#filled.push(range);
      this.added += range.end - range.start;
    }
  }
}
