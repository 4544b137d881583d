/** Snappy, for the pages that gain by it. */

/** Compressing a shorter page would hardly save a block on disk. */
const LEAST_COMPRESSED = 8192;
const SAMPLE_BYTES = 16_384;
/** Random ids shrink by a tenth, and take longer to compress and to read than all other columns together. */
const WORTHWHILE_RATIO = 7 / 8;

let snappy: Promise<typeof import("snappy")> | undefined;

/** A column's pages, compressed on another thread. Undefined if they are better left as they are. */
export async function compressPages(bodies: readonly Uint8Array[]): Promise<Uint8Array[] | undefined> {
  const longest = bodies.reduce((one, other) => (other.length > one.length ? other : one));
  if (longest.length < LEAST_COMPRESSED) return undefined;
  snappy ??= import("snappy");
  const { compress, compressSync } = await snappy;
  const middle = Math.max(0, (longest.length - SAMPLE_BYTES) >> 1);
  const sample = longest.subarray(middle, middle + SAMPLE_BYTES);
  if (compressSync(sample).length > WORTHWHILE_RATIO * sample.length) return undefined;
  return Promise.all(bodies.map((body) => compress(body)));
}
