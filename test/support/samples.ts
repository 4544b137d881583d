import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

/** Seeded draws from a few distributions. */
export function seeded(seed) {
  const generator = xoroshiro128plus(seed);
  generator.jump();
  const uniform = () => uniformFloat64(generator);
  const normal = (mean = 0, deviation = 1) =>
    mean + deviation * Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  /** One of the keys, with its value as its chance. */
  const category = (shares) => {
    let rest = uniform();
    return Object.keys(shares).find((key) => {
      rest -= shares[key];
      return rest < 0;
    });
  };
  /** From 1 to `most`, with small numbers the commonest. */
  const skewed = (most) => Math.floor((most + 1) ** uniform());
  return { uniform, normal, category, skewed };
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
