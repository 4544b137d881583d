import type { CheckResult, RowCounts } from "../plugin/index.ts";
import { type OffsetTolerance, TOLERANCE_KEY } from "../settings/offset-keys.ts";
import { countOf, resultOf } from "../validation/results.ts";

/** Hudi's measure: the offsets that a batch passes against the rows that it inserts or updates. */
export function checkOffsets(offsets: number, rows: RowCounts, { percent, onlyWarns }: OffsetTolerance): CheckResult {
  const written = rows.inserted + rows.updated;
  const deviation = offsets === written ? 0 : (100 * Math.abs(offsets - written)) / (offsets || written);
  const findings = { evaluation: "batch", expected: offsets, actual: written } as const;
  if (deviation <= percent) return resultOf("kafka offsets", findings);
  const message = `the batch passes ${countOf(offsets, "offset")} but writes ${countOf(written, "row")}, which is ${deviation.toFixed(2)}% off. ${TOLERANCE_KEY} allows ${percent}%`;
  return resultOf("kafka offsets", { ...findings, message, status: onlyWarns ? "warned" : "failed" });
}
