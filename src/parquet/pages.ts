/** A column's values as one page, after a dictionary's page if they repeat enough. */

import { packBits } from "../engine/column.ts";
import { type Bounds, boundsOf } from "./bounds.ts";
import { Dictionary } from "./dictionary.ts";
import { writeVarint } from "./thrift.ts";
import { HEADROOM, type PlainRun, type PlainValues } from "./values.ts";

export interface Pages {
  /** The dictionary's, if there is one. Then which rows are NULL, and the other values or their codes. */
  readonly bodies: readonly Uint8Array[];
  /** Zero without one. */
  readonly dictionarySize: number;
  readonly nullCount: number;
  readonly bounds: Bounds | undefined;
}

/** Fewer values take too little room for a dictionary to matter. */
const LEAST_FOR_DICTIONARY = 256;
/** How often values must repeat. Trying one on distinct values then costs this fraction of a pass over them. */
const LEAST_REPEATS = 8;
const MOST_DISTINCT = 8192;
/** Parquet's own writer ends a run of packed codes here, so every reader is known to take one as long. */
const MOST_PACKED = 504;

/** The pages may share memory with the values. */
export function encodePages(values: PlainValues): Pages {
  const { run, type, nullCount } = values;
  const count = values.rowCount - nullCount;
  const levels = encodeLevels(values);
  const coded = type.kind === "boolean" || count < LEAST_FOR_DICTIONARY ? undefined : codeAll(run, count);
  if (!coded) {
    return { bodies: [plainPage(values, levels)], dictionarySize: 0, nullCount, bounds: boundsOf(run, type) };
  }
  const { dictionary, codes } = coded;
  return {
    bodies: [dictionary.bytes, codePage(levels, codes, dictionary.size)],
    dictionarySize: dictionary.size,
    nullCount,
    bounds: boundsOf(dictionary.run, type),
  };
}

/** Their length, then either one run of ones or a bit for each row. */
function encodeLevels(values: PlainValues): Buffer {
  const bits = values.nullCount > 0 ? values.presence() : undefined;
  const levels = Buffer.allocUnsafe(HEADROOM + (bits?.length ?? 0));
  let end = writeVarint(levels, 4, bits ? (bits.length << 1) | 1 : values.rowCount << 1);
  if (bits) levels.set(bits, end);
  else levels[end] = 1;
  end += bits?.length ?? 1;
  levels.writeUInt32LE(end - 4, 0);
  return levels.subarray(0, end);
}

function plainPage({ bytes, type }: PlainValues, levels: Buffer): Uint8Array {
  const filled = bytes.filled();
  if (type.kind === "boolean") {
    const flags = new Uint8Array((filled.length - HEADROOM) / 4).map((_, at) => filled[HEADROOM + 4 * at] as number);
    return Buffer.concat([levels, packBits(flags).subarray(0, Math.ceil(flags.length / 8))]);
  }
  if (levels.length > HEADROOM) return Buffer.concat([levels, filled.subarray(HEADROOM)]);
  filled.set(levels, HEADROOM - levels.length);
  return filled.subarray(HEADROOM - levels.length);
}

/** Undefined if too many values differ. */
function codeAll(
  { view, start, width }: PlainRun,
  count: number,
): { dictionary: Dictionary; codes: Uint16Array } | undefined {
  const most = Math.min(MOST_DISTINCT, Math.floor(count / LEAST_REPEATS));
  const dictionary = new Dictionary(width);
  const codes = new Uint16Array(count);
  for (let index = 0, at = start; index < count; index++) {
    const length = width || view.getInt32(at, true);
    if (!width) at += 4;
    const code = dictionary.codeOf(view, at, length);
    // When the first values are all different, the rest are not worth a try.
    if (code >= most || (code === index && index > most / LEAST_REPEATS && index > LEAST_FOR_DICTIONARY))
      return undefined;
    codes[index] = code;
    at += length;
  }
  return { dictionary, codes };
}

/** The codes' width in bits, then runs of them. */
function codePage(levels: Buffer, codes: Uint16Array, distinct: number): Uint8Array {
  const bitWidth = Math.max(1, 32 - Math.clz32(distinct - 1));
  const room = Math.ceil(codes.length / 8) * bitWidth + Math.ceil(codes.length / MOST_PACKED);
  const page = Buffer.alloc(levels.length + 1 + (distinct === 1 ? 6 : room));
  let at = levels.copy(page);
  page[at++] = bitWidth;
  // One code, repeated. It is zero, as the page's bytes are.
  if (distinct === 1) return page.subarray(0, writeVarint(page, at, codes.length << 1) + 1);
  for (let first = 0; first < codes.length; first += MOST_PACKED) {
    const end = Math.min(first + MOST_PACKED, codes.length);
    page[at++] = (Math.ceil((end - first) / 8) << 1) | 1;
    let [pending, bits] = [0, 0];
    for (let index = first; index < end; index++) {
      pending |= (codes[index] as number) << bits;
      for (bits += bitWidth; bits >= 8; bits -= 8, pending >>>= 8) page[at++] = pending;
    }
    if (bits > 0) page[at++] = pending;
  }
  return page;
}
