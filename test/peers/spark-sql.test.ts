import { expect, it } from "vitest";
import { describeWith, peerPython, tempFolder } from "../support/environment.ts";
import { askLakegate, askSpark, difference } from "./spark-sql/compare.ts";
import { generateExpressions } from "./spark-sql/grammar.ts";
import { QUERIES } from "./spark-sql/queries.ts";

const SEED = Number(process.env.SQL_SEED ?? 1);
const COUNT = 5000;

describeWith(peerPython, "run scripts/install-peers", "Spark SQL against Spark", () => {
  it(`gives Spark's answer or an error for ${COUNT} generated expressions and for whole queries`, {
    timeout: 600_000,
  }, async () => {
    const expressions = generateExpressions(SEED, COUNT);
    const [theirs, ours] = await Promise.all([
      askSpark(tempFolder(), expressions, QUERIES),
      askLakegate(expressions, QUERIES),
    ]);
    const cases = [...expressions, ...QUERIES].map((sql, index) => ({
      sql,
      isQuery: index >= COUNT,
      ...ours[index],
      theirs: theirs[index],
    }));
    const declined = cases.filter(({ error }) => error);
    const differing = cases.flatMap((each) => {
      const found = !each.error && difference(each, each.theirs, !each.isQuery);
      return found ? [`${each.sql}: ${found}`] : [];
    });
    expect(differing).toEqual([]);
    // Declining must stay rare, and deliberate: SQL of ours that the engine cannot plan is a fault.
    expect(
      declined
        .filter(({ isQuery, kind, fromEngine }) => isQuery || !kind || fromEngine)
        .map(({ sql, error }) => `${sql}: ${error}`),
    ).toEqual([]);
    expect(declined.length).toBeLessThan(COUNT / 100);
  });
});
