import { runSuite } from "../../src/expectations.ts";
import { Dataset } from "../../src/index.ts";

export const SCHEMA = "id int, n int, m int, x double, s string, day date, doc string, at string";

export const ROWS = [
  { id: 1, n: 1, m: 1, x: 1, s: "ab", day: "2024-01-01", doc: '{"a":1}', at: "2024-02-29" },
  { id: 2, n: 2, m: 1, x: 2, s: "abc", day: "2024-01-02", doc: '{"a":"1"}', at: "2023-02-29" },
  { id: 3, n: 2, m: 1, x: 3, s: "abc", day: "2024-01-03", doc: "{", at: "1 March 2024" },
  { id: 4, n: 4, m: null, x: 4, s: "x😀_z", day: "2024-01-04", doc: null, at: null },
  { id: 5, n: null, m: null, x: 90, s: null, day: null, doc: null, at: null },
];

export const rows = () => Dataset.from(ROWS, { schema: SCHEMA });

export const suiteOf = (...expectations) => ({
  name: "test",
  expectations: expectations.map(([type, kwargs, rest]) => ({
    type: type.startsWith("unexpected") ? type : `expect_${type}`,
    kwargs,
    ...rest,
  })),
});

export async function runOne(dataset, type, kwargs, options) {
  return (await runSuite(await dataset, suiteOf([type, kwargs]), options)).results[0];
}

export const column = (type, values) =>
  Dataset.from(
    values.map((c) => ({ c })),
    { schema: `c ${type}` },
  );
