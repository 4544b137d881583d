/** Upper tails of the distributions that the tests need, from Cephes. */

import { createRequire } from "node:module";

interface Cephes {
  chdtrc(freedom: number, statistic: number): number;
  kolmogorov(scaled: number): number;
}

let loaded: Cephes | undefined;

/** Its CommonJS form is ready at once, so that the statistics need not be asynchronous. */
function cephes(): Cephes {
  loaded ??= createRequire(import.meta.url)("cephes") as Cephes;
  return loaded;
}

export function chiSquaredTail(statistic: number, freedom: number): number {
  // Cephes raises where its answer, or the other tail, would underflow. Chernoff's bound says when that is near.
  const ratio = statistic / freedom;
  if (freedom < 1 || statistic <= 0) return 1;
  if ((freedom / 2) * (ratio - 1 - Math.log(ratio)) > 600) return ratio > 1 ? 0 : 1;
  return cephes().chdtrc(freedom, statistic);
}

export function kolmogorovTail(scaled: number): number {
  // The series needs ever more terms towards zero, where the tail is 1 to the last digit.
  return scaled < 0.15 ? 1 : Math.min(1, cephes().kolmogorov(scaled));
}
