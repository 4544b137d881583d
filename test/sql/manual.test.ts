import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { MANUAL, withCurrentList } from "../../scripts/sql-functions.ts";
import { rowsOf } from "./support.ts";

const manual = readFileSync(MANUAL, "utf8");

it("lists the functions that the compiler has (if not, run npx tsx scripts/sql-functions.ts)", () => {
  expect(manual).toBe(withCurrentList(manual));
});

it("gives the results that its table of surprises shows", async () => {
  const examples = [...manual.matchAll(/^\| `(.+)` \| (NULL|true|false|-1) \|/gm)];
  expect(examples).toHaveLength(7);
  for (const [, written, result] of examples) {
    for (const sql of written.split("`, `"))
      expect(await rowsOf(`select ${sql}`), sql).toEqual([[JSON.parse(result.toLowerCase())]]);
  }
});
