/** One kind for each remedy. Branch on these; message text is for people and may change. */
export type ErrorKind =
  /** A check refused the write. Fix the rows or the check. */
  | "rejected"
  /** Wrong usage, settings, SQL or input. Fix the call. */
  | "invalid"
  /** Valid elsewhere, but not something Lakegate does. The message names the construct. */
  | "unsupported"
  /** The table, version or file is not there. */
  | "not-found"
  /** Other writers got in the way and nothing was published. Try again. */
  | "conflict"
  /** The commit may or may not have landed. Look for its instant on the timeline. */
  | "unknown-outcome"
  /** Stored files are missing or damaged. */
  | "corrupt"
  /** The disk, the object store or the engine failed. */
  | "system";

export interface LakegateErrorOptions extends ErrorOptions {
  readonly detail?: string | undefined;
}

export class LakegateError extends Error {
  override readonly name: string = "LakegateError";
  readonly kind: ErrorKind;
  readonly #detail: string | undefined;

  constructor(kind: ErrorKind, message: string, options?: LakegateErrorOptions) {
    super(message, options);
    this.kind = kind;
    this.#detail = options?.detail;
  }

  /** The part of the explanation that quotes row values. A getter, so that loggers do not pick it up. */
  get detail(): string | undefined {
    return this.#detail;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
