/** HyperLogLog over the engine's hashes. Its own aggregate keeps no state that could be stored and merged. */

const REGISTERS = 1024;
const RANKS = 32;

export interface DistinctSketch {
  /** Tells one of the engine's hash functions from another, since a release may change it. */
  readonly hash: string;
  /** A base-32 digit for each register. */
  readonly registers: string;
}

export const HASH_PROBE = "hash('lakegate', 0.1::DOUBLE)::VARCHAR";

/** An aggregate over a column of hashes, which gives a `0` or `1` for each rank of each register. */
export function ranksSql(hash: string): string {
  // Unsigned throughout, since casts and checks for overflow cost as much as the rest.
  const rest = `(${hash} | ${2 ** (RANKS - 2)}::UBIGINT)`;
  const register = `((${hash} >> 49::UBIGINT) & ${(REGISTERS - 1) * RANKS}::UBIGINT)::SMALLINT`;
  const slot = `${register} | bit_count(xor(${rest}, ${rest} - 1::UBIGINT))`;
  return `bitstring_agg(${slot}, 0::SMALLINT, ${REGISTERS * RANKS - 1}::SMALLINT)::VARCHAR`;
}

export function sketchOf(ranks: string, hash: string): DistinctSketch {
  const highest = (_: unknown, register: number): string =>
    Math.max(0, ranks.slice(register * RANKS, (register + 1) * RANKS).lastIndexOf("1")).toString(RANKS);
  return { hash, registers: Array.from({ length: REGISTERS }, highest).join("") };
}

/** Undefined if they were made with different hash functions. */
export function mergeSketches(first: DistinctSketch, second: DistinctSketch): DistinctSketch | undefined {
  if (first.hash !== second.hash) return undefined;
  const others = Buffer.from(second.registers, "latin1");
  const highest = Buffer.from(first.registers, "latin1");
  for (let index = 0; index < REGISTERS; index++) highest[index] = Math.max(highest[index] ?? 0, others[index] ?? 0);
  return { hash: first.hash, registers: highest.toString("latin1") };
}

export function estimateDistinct({ registers }: DistinctSketch): number {
  let [sum, empty] = [0, 0];
  for (const digit of registers) {
    sum += 2 ** -Number.parseInt(digit, RANKS);
    if (digit === "0") empty++;
  }
  const raw = ((0.7213 / (1 + 1.079 / REGISTERS)) * REGISTERS ** 2) / sum;
  return Math.round(raw <= 2.5 * REGISTERS && empty > 0 ? REGISTERS * Math.log(REGISTERS / empty) : raw);
}
