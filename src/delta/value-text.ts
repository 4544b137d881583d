/** Decimals and times as the log spells them, to and from exact integers. */

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;
const INSTANT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(?:Z|([+-]\d\d)(?::?(\d\d))?)?)?$/;

/** The number in units of `10^-scale`. Undefined if the text is not a whole number of those. */
export function parseDecimal(text: string, scale: number): bigint | undefined {
  const match = DECIMAL.exec(text);
  if (!match) return undefined;
  const [, sign, whole, fraction = "", exponent = "0"] = match;
  const digits = BigInt(`${sign}${whole}${fraction}`);
  const shift = scale + Number(exponent) - fraction.length;
  const unit = 10n ** BigInt(Math.abs(shift));
  if (shift >= 0) return digits * unit;
  return digits % unit === 0n ? digits / unit : undefined;
}

/** With exactly `scale` digits after the point. */
export function formatDecimal(units: bigint, scale: number): string {
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, "0");
  const point = digits.length - scale;
  return `${units < 0n ? "-" : ""}${digits.slice(0, point)}${scale > 0 ? "." : ""}${digits.slice(point)}`;
}

/** Microseconds since 1970 of a date or time in the years 1 to 9999. With no zone it is taken to be in UTC. */
export function parseInstant(text: string): bigint | undefined {
  const match = INSTANT.exec(text);
  if (!match || text.startsWith("0000")) return undefined;
  const [, date, time = "00:00:00", fraction = "", zoneHours = "+00", zoneMinutes = "00"] = match;
  const millis = Date.parse(`${date}T${time}${zoneHours}:${zoneMinutes}`);
  // JavaScript reads 30 February as a day in March.
  if (Number.isNaN(millis) || !new Date(`${date}`).toISOString().startsWith(`${date}`)) return undefined;
  return BigInt(millis) * 1000n + BigInt(fraction.padEnd(6, "0").slice(0, 6));
}

/** Such as `2024-01-31T10:00:00.123456`, in UTC. Undefined past the year 9999. */
export function formatInstant(micros: bigint): string | undefined {
  const rest = ((micros % 1000n) + 1000n) % 1000n;
  const text = new Date(Number((micros - rest) / 1000n)).toISOString();
  return /^\d/.test(text) ? text.slice(0, -1) + String(rest).padStart(3, "0") : undefined;
}
