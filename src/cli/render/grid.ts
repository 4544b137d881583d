import type { JsonRow, JsonValue } from "../../plugin/index.ts";
import { escapeControls } from "../terminal.ts";

/** A longer cell is shown whole, but does not widen its column. */
const MAX_PADDED_WIDTH = 60;

export function formatValue(value: JsonValue | undefined): string {
  if (value === null || value === undefined) return "NULL";
  return escapeControls(typeof value === "object" ? JSON.stringify(value) : String(value));
}

/** Rows as aligned columns under a header. Numbers go to the right. */
export async function formatGrid(
  rows: readonly JsonRow[],
  columns: readonly string[] = Object.keys(rows[0] ?? {}),
): Promise<string> {
  const { default: widthOf } = await import("string-width");
  const padded = columns.map((name) => {
    const values = rows.map((row) => row[name]);
    const cells = [name, ...values].map(formatValue).map((text) => ({ text, width: widthOf(text) }));
    const widest = cells.reduce((most, cell) => Math.max(most, Math.min(cell.width, MAX_PADDED_WIDTH)), 1);
    const numeric = values.some((value) => typeof value === "number");
    const [header = "", ...body] = cells.map(({ text, width }) => {
      const gap = " ".repeat(Math.max(0, widest - width));
      return numeric ? gap + text : text + gap;
    });
    return [header, "-".repeat(widest), ...body];
  });
  const lines = Array.from({ length: rows.length + 2 }, (_, line) => padded.map((cells) => cells[line]).join("  "));
  return lines.map((line) => line.trimEnd()).join("\n");
}
