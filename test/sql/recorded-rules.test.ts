import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { formatType } from "../../src/schema/ddl.ts";
import { execute, fixtures, rowsOf } from "./support.ts";

const rules = readFileSync(join(fixtures, "rules.jsonl"), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** Spark wraps an integer around in these, and we raise. */
const WRAPPING = { "row-084": /out of range/, "aggregate-019": /overflows bigint/ };

async function answer({ kind, sql }) {
  if (kind === "row") {
    const rows = await rowsOf(`select (${sql}) from t order by id`);
    return rows.map(([verdict]) => (verdict === null ? "N" : verdict ? "T" : "F")).join("");
  }
  const select = kind === "query" ? sql : `select ${sql} from t`;
  const { schema, rows } = await execute(`select answer, cast(answer as string) from (${select}) q(answer)`);
  return { value: rows[0][1], type: formatType(schema[0].type) };
}

describe("rules with Spark's recorded answers", () => {
  it("has them all", () => expect(rules).toHaveLength(166));

  it.each(rules)("$id: $sql", async (rule) => {
    const { id, legacy } = rule;
    if (WRAPPING[id]) return expect(answer(rule)).rejects.toThrow(WRAPPING[id]);
    if (legacy.error) return expect(answer(rule)).rejects.toMatchObject({ kind: "invalid" });
    const actual = await answer(rule);
    if (legacy.type !== "double" || legacy.value === "NaN") return expect(actual).toEqual(legacy);
    expect(actual.type).toBe("double");
    expect(Number(actual.value) / Number(legacy.value)).toBeCloseTo(1, 9);
  });
});
