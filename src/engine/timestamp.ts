import { LakegateError } from "../errors.ts";

/** A Date that also keeps the microseconds of a stored timestamp, so that it is written back as it was read. */
export class Timestamp extends Date {
  /** From 0 to 999, after the millisecond that `getTime` gives. */
  readonly microseconds: number;

  constructor(milliseconds: number, microseconds: number) {
    super(milliseconds);
    if (!Number.isInteger(microseconds) || microseconds < 0 || microseconds > 999) {
      throw new LakegateError("invalid", "A Timestamp's microseconds must be a whole number from 0 to 999.");
    }
    this.microseconds = microseconds;
  }

  override toISOString(): string {
    return `${super.toISOString().slice(0, -1)}${String(this.microseconds).padStart(3, "0")}Z`;
  }
}

/** A plain Date wherever one is exact, so that it equals the Date that was written. */
export function dateAt(milliseconds: number, microseconds: number): Date {
  return microseconds === 0 ? new Date(milliseconds) : new Timestamp(milliseconds, microseconds);
}

export function microsecondsOf(date: Date): number {
  return (date as Partial<Timestamp>).microseconds ?? 0;
}
