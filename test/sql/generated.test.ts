import { expect, it } from "vitest";
import { askLakegate } from "../peers/spark-sql/compare.ts";
import { generateExpressions } from "../peers/spark-sql/grammar.ts";
import { QUERIES } from "../peers/spark-sql/queries.ts";

// Values are compared with Spark's in the peer tests. This much can be checked with Node alone.
it("runs every shape of expression and query, and gives the types that it promised", async () => {
  const expressions = generateExpressions(7, 360);
  const answers = await askLakegate(expressions, QUERIES);
  const faults = [...expressions, ...QUERIES].flatMap((sql, index) => {
    const { error, types } = answers[index];
    return (error ? /overflows|out of range/.test(error) : !String(types).includes("held as"))
      ? []
      : [`${sql}: ${error ?? types}`];
  });
  expect(faults).toEqual([]);
});
