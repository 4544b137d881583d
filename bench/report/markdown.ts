/** Results as Markdown, padded so that it reads as well in a terminal. */

import type { Result, Row } from "../results.ts";

function cell(value: string | number | undefined): string {
  if (typeof value !== "number") return (value ?? "").replaceAll("|", "\\|");
  return value.toLocaleString("en-US", value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

export function table(rows: readonly Row[]): string {
  const names = [...new Set(rows.flatMap(Object.keys))];
  const columns = names.map((name) => {
    const cells = [name, ...rows.map((row) => cell(row[name]))];
    const width = Math.max(3, ...cells.map(({ length }) => length));
    const numeric = rows.some((row) => typeof row[name] === "number");
    const padded = cells.map((text) => (numeric ? text.padStart(width) : text.padEnd(width)));
    return padded.toSpliced(1, 0, (numeric ? ":" : "").padStart(width, "-"));
  });
  const line = (index: number): string => `| ${columns.map((column) => column[index]).join(" | ")} |`;
  return Array.from({ length: rows.length + 2 }, (_, index) => line(index)).join("\n");
}

export function targetsTable(results: readonly (readonly [string, Result])[]): string {
  return table(
    results.flatMap(([scenario, { targets, fullSize }]) =>
      targets.map(({ what, bound, limit, value, met }) => ({
        scenario,
        target: `${bound} ${cell(limit)} ${what}`,
        measured: value ?? "not measured",
        met: `${met ? "yes" : "no"}${fullSize ? "" : " (not at the target's size)"}`,
      })),
    ),
  );
}

export const section = (name: string, { title, rows }: Result): string => `### \`${name}\`: ${title}\n\n${table(rows)}`;
