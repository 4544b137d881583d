import { compareBytes, copyBytes, GrowingBytes } from "../engine/bytes.ts";
import type { PlainRun } from "./values.ts";

/** Values cannot be chosen to collide under a seed that is not known. It has no effect on any file. */
const SEED = (Math.random() * 2 ** 32) | 0;
/** A slot's words. The first is 0 in a free slot. A value of up to eight bytes is told by its slot alone. */
const [CODE_PLUS_ONE, LENGTH, FIRST_WORD, LAST_WORD, HASH, START] = [0, 1, 2, 3, 4, 5];
const SLOT_WORDS = 6;

/** Numbers distinct values from 0, in the order in which they first come, and keeps them in the plain encoding. */
export class Dictionary {
  size = 0;
  readonly #width: number;
  readonly #bytes = new GrowingBytes(0, 256);
  /** At most half are in use. */
  #slots = new Int32Array(16 * SLOT_WORDS);
  #shift = 28;

  /** `width` is as in a plain run. */
  constructor(width: number) {
    this.#width = width;
  }

  get run(): PlainRun {
    return { view: this.#bytes.view, start: 0, end: this.#bytes.length, width: this.#width };
  }

  get bytes(): Uint8Array {
    return this.#bytes.filled();
  }

  codeOf(source: DataView, start: number, length: number): number {
    const first = length < 4 ? shortWord(source, start, length) : source.getInt32(start, true);
    const last = length <= 4 ? 0 : source.getInt32(start + length - 4, true);
    let hash = mix(mix(SEED ^ length, first), last);
    for (let at = 4; at < length - 4; at += 4) hash = mix(hash, source.getInt32(start + at, true));
    const slots = this.#slots;
    let slot = (hash >>> this.#shift) * SLOT_WORDS;
    for (; slots[slot]; slot = slot + SLOT_WORDS < slots.length ? slot + SLOT_WORDS : 0) {
      const isAlike =
        slots[slot + FIRST_WORD] === first && slots[slot + LAST_WORD] === last && slots[slot + LENGTH] === length;
      if (isAlike && (length <= 8 || this.#holds(slot, source, start)))
        return (slots[slot + CODE_PLUS_ONE] as number) - 1;
    }
    return this.#add([this.size + 1, length, first, last, hash, this.#store(source, start, length)]);
  }

  #holds(slot: number, source: DataView, start: number): boolean {
    const slots = this.#slots;
    return (
      compareBytes(source, start, this.#bytes.view, slots[slot + START] as number, slots[slot + LENGTH] as number) === 0
    );
  }

  /** Returns where it starts. */
  #store(source: DataView, start: number, length: number): number {
    const bytes = this.#bytes;
    bytes.reserve(4 + length);
    const at = this.#width ? bytes.length : bytes.buffer.writeInt32LE(length, bytes.length);
    copyBytes(source, start, bytes.view, at, length);
    bytes.length = at + length;
    return at;
  }

  #add(words: readonly number[]): number {
    const old = this.#slots;
    if (2 * SLOT_WORDS * this.size >= old.length) {
      this.#slots = new Int32Array(4 * old.length);
      this.#shift -= 2;
      for (let slot = 0; slot < old.length; slot += SLOT_WORDS) if (old[slot]) this.#place(old, slot);
    }
    this.#place(words, 0);
    return this.size++;
  }

  #place(words: ArrayLike<number>, from: number): void {
    const slots = this.#slots;
    let slot = ((words[from + HASH] as number) >>> this.#shift) * SLOT_WORDS;
    while (slots[slot]) slot = (slot + SLOT_WORDS) % slots.length;
    for (let word = 0; word < SLOT_WORDS; word++) slots[slot + word] = words[from + word] as number;
  }
}

function shortWord(source: DataView, start: number, length: number): number {
  let word = 0;
  for (let at = 0; at < length; at++) word = (word << 8) | source.getUint8(start + at);
  return word;
}

/** Its high bits are the best mixed. */
function mix(hash: number, word: number): number {
  return Math.imul(((hash << 13) | (hash >>> 19)) ^ word, 0x9e3779b1);
}
