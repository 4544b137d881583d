/**
 * A distribution of numbers in a bounded number of bins. A bin holds the doubles that agree in all but their lowest
 * bits, so every histogram's bins nest in every coarser one's, and merging adds no error however often it is done.
 */

export const MOST_BINS = 400;

/** How much was seen of what some counts stand for. */
export interface Evidence {
  readonly total: number;
  /** The sum, over the values seen, of the square of the number of rows that each stands for. */
  readonly squares: number;
}

export interface Histogram extends Evidence {
  /** How many low bits are cleared. At 0 each bin is one value. */
  readonly shift: number;
  /** Each bin's edge nearest to zero, rising. */
  readonly edges: readonly number[];
  readonly counts: readonly number[];
}

/** Two histograms in the same bins. */
export interface Aligned extends Pick<Histogram, "shift" | "edges"> {
  readonly left: readonly number[];
  readonly right: readonly number[];
}

const bits = new DataView(new ArrayBuffer(8));

/** The size of a plain sample that would say as much. */
export function effectiveSize({ total, squares }: Evidence): number {
  return total ** 2 / squares;
}

/** What sampling may have moved any cumulative share by, 999 times in 1,000 (Dvoretzky, Kiefer and Wolfowitz). */
export function samplingError(evidence: Evidence): number {
  return evidence.squares > evidence.total ? Math.sqrt(Math.log(2000) / (2 * effectiveSize(evidence))) : 0;
}

/** A bin for each value. `values` are finite and rising, and may repeat. */
export function histogramOf(
  values: ArrayLike<number>,
  countAt: (index: number) => number,
): Omit<Histogram, keyof Evidence> {
  return regrouped(values, countAt, 0);
}

/** The finest bins of which there are not too many. */
export function bounded(histogram: Histogram): Histogram {
  const { edges } = histogram;
  if (edges.length <= MOST_BINS) return histogram;
  // Two neighbours fall together once the highest bit in which they differ is cleared.
  const joinedBy = new Uint32Array(64);
  for (let index = 1; index < edges.length; index++) {
    const bit = highestDifference(edges[index - 1] as number, edges[index] as number);
    joinedBy[bit] = (joinedBy[bit] as number) + 1;
  }
  let shift = 0;
  for (let bins = edges.length; bins > MOST_BINS; shift++) bins -= joinedBy[shift] as number;
  return coarsened(histogram, shift);
}

export function mergeHistograms(first: Histogram, second: Histogram): Histogram {
  const { shift, edges, left, right } = align(first, second);
  const counts = left.map((count, index) => count + (right[index] as number));
  return bounded({ shift, edges, counts, total: first.total + second.total, squares: first.squares + second.squares });
}

export function align(first: Histogram, second: Histogram): Aligned {
  const shift = Math.max(first.shift, second.shift);
  const [a, b] = [coarsened(first, shift), coarsened(second, shift)];
  const [edges, left, right]: [number[], number[], number[]] = [[], [], []];
  for (let i = 0, j = 0; i < a.edges.length || j < b.edges.length; ) {
    const edge = Math.min(a.edges[i] ?? Number.POSITIVE_INFINITY, b.edges[j] ?? Number.POSITIVE_INFINITY);
    edges.push(edge);
    left.push(a.edges[i] === edge ? (a.counts[i++] as number) : 0);
    right.push(b.edges[j] === edge ? (b.counts[j++] as number) : 0);
  }
  return { shift, edges, left, right };
}

/** The value that stands for a bin. Zero stands for itself, since it is so common. */
export function middleOf(edge: number, shift: number): number {
  if (shift === 0 || edge === 0) return edge;
  bits.setFloat64(0, edge);
  const offset = shift > 32 ? 0 : 4;
  bits.setUint32(offset, bits.getUint32(offset) | (1 << ((shift - 1) % 32)));
  return bits.getFloat64(0);
}

/** For each of some rising shares, the least value with at least that share at or below it. */
export function quantilesOf({ edges, counts, total, shift }: Histogram, shares: readonly number[]): number[] {
  let [index, below] = [0, 0];
  return shares.map((share) => {
    while (index < edges.length - 1 && (below + (counts[index] as number)) / total < share) {
      below += counts[index++] as number;
    }
    return middleOf(edges[index] as number, shift);
  });
}

/** The largest share that bins of these counts can hide. */
export function binningError(
  { shift, edges }: Pick<Histogram, "shift" | "edges">,
  counts: readonly number[],
  total: number,
): number {
  const MANTISSA = 52;
  const isOneValue = (index: number): boolean => shift === 0 || (edges[index] === 0 && shift <= MANTISSA);
  return counts.reduce((most, count, index) => (isOneValue(index) ? most : Math.max(most, count)), 0) / total;
}

function coarsened(histogram: Histogram, shift: number): Histogram {
  if (shift === histogram.shift) return histogram;
  return { ...histogram, ...regrouped(histogram.edges, (index) => histogram.counts[index] as number, shift) };
}

function regrouped(
  values: ArrayLike<number>,
  countAt: (index: number) => number,
  shift: number,
): Omit<Histogram, keyof Evidence> {
  const [edges, counts]: [number[], number[]] = [[], []];
  const [high, low] = shift >= 32 ? [-1 << (shift - 32), 0] : [-1, -1 << shift];
  for (let index = 0; index < values.length; index++) {
    bits.setFloat64(0, values[index] as number);
    bits.setUint32(0, bits.getUint32(0) & high);
    bits.setUint32(4, bits.getUint32(4) & low);
    // Adding zero turns -0 into 0.
    const edge = bits.getFloat64(0) + 0;
    if (edge === edges[edges.length - 1]) counts[counts.length - 1] = (counts.at(-1) as number) + countAt(index);
    else {
      edges.push(edge);
      counts.push(countAt(index));
    }
  }
  return { shift, edges, counts };
}

function highestDifference(left: number, right: number): number {
  bits.setFloat64(0, left);
  const [high, low] = [bits.getUint32(0), bits.getUint32(4)];
  bits.setFloat64(0, right);
  const upper = high ^ bits.getUint32(0);
  return upper === 0 ? 31 - Math.clz32(low ^ bits.getUint32(4)) : 63 - Math.clz32(upper);
}
