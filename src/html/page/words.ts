import type { JsonValue } from "../../plugin/report.ts";
import type { Attempt } from "../model.ts";

const WHOLE = new Intl.NumberFormat("en");
const ROUNDED = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

export const count = WHOLE.format;
export const compact = COMPACT.format;

export function countOf(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

export function figure(value: number): string {
  if (value !== 0 && Math.abs(value) < 1e-4) return value.toExponential(1);
  return Math.abs(value) >= 1000 ? count(Math.round(value)) : ROUNDED.format(value);
}

/** Some is never rounded to none, nor most to all. */
export function percent(share: number): string {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.999 && share < 1) return ">99.9%";
  return `${Number((share * 100).toFixed(1))}%`;
}

export function day(time: string): string {
  return DAY.format(new Date(time));
}

export function moment(time: string): string {
  return `${day(time)}, ${time.slice(11, 19)}`;
}

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Exact, and with the characters that would hide or reorder text spelt out. */
export function valueText(value: JsonValue): string {
  const text = typeof value === "object" ? JSON.stringify(value) : String(value);
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (found) =>
    found === "\n" ? found : `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function titleOf({ version, operation, outcome }: Attempt): string {
  if (version !== null) return `Version ${version}`;
  return outcome === "passed" || outcome === "failed"
    ? operation
    : `${capital(outcome.replace("-", " "))} ${operation}`;
}

/** Where the rows of some attempts went. */
export function fatesOf(
  attempts: readonly Attempt[],
): Record<"written" | "dropped" | "quarantined" | "rejected", number> {
  const fates = { written: 0, dropped: 0, quarantined: 0, rejected: 0 };
  for (const { outcome, rows } of attempts) {
    if (!rows) continue;
    if (outcome === "rejected") fates.rejected += rows.input;
    else {
      fates.written += rows.inserted + rows.updated;
      fates.dropped += rows.dropped;
      fates.quarantined += rows.quarantined;
    }
  }
  return fates;
}
