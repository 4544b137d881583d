/** Writes the list of functions in docs/sql.md from the compiler's own table. Run: npx tsx scripts/sql-functions.ts */

import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { FUNCTIONS } from "../src/sql/functions/index.ts";
import { GENERATORS } from "../src/sql/resolve/generator.ts";

export const MANUAL = fileURLToPath(new URL("../docs/sql.md", import.meta.url));
const LIST = /(?<=<!-- functions -->\n).*(?=<!-- end -->)/s;
/** These are written as syntax, which the manual describes apart. */
const SYNTAX = new Set(["and", "or", "not", "in", "between", "case", "div"]);

export function withCurrentList(manual: string): string {
  const families = new Map<string, string[]>();
  for (const [name, { family }] of FUNCTIONS) {
    if (/^\w+$/.test(name) && !SYNTAX.has(name)) families.set(family, [...(families.get(family) ?? []), name]);
  }
  families.set("Generator", GENERATORS);
  const rows = [...families].map(([family, names]) => `| ${family} | \`${names.toSorted().join("`, `")}\` |\n`);
  if (!LIST.test(manual)) throw new Error(`${MANUAL} has lost the comments that mark its list of functions.`);
  return manual.replace(LIST, `\n| Kind | Functions |\n|---|---|\n${rows.join("")}\n`);
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  writeFileSync(MANUAL, withCurrentList(readFileSync(MANUAL, "utf8")));
