import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import { Dataset } from "../../src/index.ts";
import { describeWith, peerPython } from "../support/environment.ts";
import { seeded, times } from "../support/samples.ts";
import { newTable } from "../support/tables.ts";

const SCIPY = `
import json, sys
from collections import Counter
import numpy as np
from scipy import stats
from scipy.spatial import distance

def numbers(a, b):
    ks = stats.ks_2samp(a, b, method="asymp").statistic
    edges = np.unique(np.sort(b)[[-(-k * len(b) // 10) - 1 for k in range(1, 10)]])
    p, q = (np.maximum(np.bincount(np.searchsorted(edges, x), minlength=len(edges) + 1) / len(x), 1e-4) for x in (a, b))
    return {
        "ks_test.statistic": ks,
        "ks_test.pvalue": stats.kstwobign.sf(ks * np.sqrt(len(a) * len(b) / (len(a) + len(b)))),
        "wasserstein_distance": stats.wasserstein_distance(a, b),
        "population_stability_index": np.sum((p - q) * np.log(p / q)),
        "avg_delta": np.mean(a) - np.mean(b),
    }

def categories(a, b):
    values = sorted(set(a) | set(b))
    table = np.array([[counts[value] for value in values] for counts in (Counter(a), Counter(b))])
    p, q = table / table.sum(axis=1, keepdims=True)
    test = stats.chi2_contingency(table, correction=False)
    return {
        "chi_squared_test.statistic": test.statistic,
        "chi_squared_test.pvalue": test.pvalue,
        "tv_distance": distance.cityblock(p, q) / 2,
        "l_infinity_distance": distance.chebyshev(p, q),
        "js_distance": distance.jensenshannon(p, q, base=2),
    }

now, then = json.load(sys.stdin)
def compare(name):
    a, b = ([row[name] for row in rows if row[name] is not None] for rows in (now, then))
    return categories(a, b) if isinstance(a[0], str) else numbers(a, b)
print(json.dumps({name: compare(name) for name in now[0]}))
`;

function sample(seed, count, shift) {
  const { uniform, normal, category, skewed } = seeded(seed);
  return times(count, (index) => ({
    centred: normal(shift),
    narrow: normal(1000 + shift, 1),
    price: index > 0 && uniform() < 0.1 ? null : Math.exp(normal(3 + shift)),
    tied: skewed(40 + 40 * shift),
    region: category({ eu: 0.5 - shift / 4, us: 0.3, asia: 0.2 + shift / 4 }),
    product: `p${skewed(2000)}`,
  }));
}

describeWith(peerPython, "run scripts/install-peers", "drift metrics beside SciPy's", () => {
  it.each([
    [1, 40, 70, 0],
    [2, 3000, 2000, 0.05],
    [3, 500, 5000, 1],
    [4, 30_000, 25_000, 0.02],
  ])(
    "agree to 1e-9 when exact, and within their bounds when sketched (seed %i, %i and %i rows)",
    async (seed, n, m, shift) => {
      const [now, then] = [sample(seed, n, shift), sample(seed + 100, m, 0)];
      const expected = JSON.parse(
        execFileSync(peerPython, ["-c", SCIPY], { input: JSON.stringify([now, then]), encoding: "utf8" }),
      );
      const table = await newTable({ views: { earlier: await Dataset.from(then) } });
      await table.insert(now);
      const read = (exact) =>
        table
          .drift({ window: "table", against: { view: "earlier" }, exact })
          .filter("column_name != ':table'")
          .toArray();
      const exact = await read(true);
      expect(exact).toHaveLength(6);
      for (const row of exact) {
        for (const [path, value] of Object.entries(expected[row.column_name])) {
          const actual = path.split(".").reduce((inner, name) => inner[name], row);
          expect(Math.abs(actual - value), `${path} of ${row.column_name}`).toBeLessThan(1e-9);
        }
      }
      for (const { column_name, ks_test, ks_error, js_distance } of await read(false)) {
        const truth = expected[column_name];
        if (ks_test)
          expect(Math.abs(ks_test.statistic - truth["ks_test.statistic"])).toBeLessThanOrEqual(ks_error + 1e-9);
        if (column_name === "region") expect(js_distance).toBeCloseTo(truth.js_distance, 9);
      }
    },
  );
});
