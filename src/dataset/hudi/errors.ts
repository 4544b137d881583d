import { LakegateError } from "../../errors.ts";

/** `what` completes "The Hudi table has …". */
export function unsupported(what: string, nextStep = "Export its rows to Parquet with Hudi."): LakegateError {
  return new LakegateError("unsupported", `The Hudi table has ${what}, which Lakegate does not read. ${nextStep}`);
}

export function damaged(path: string, fault: string, cause?: unknown): LakegateError {
  return new LakegateError("corrupt", `${path} in the Hudi table ${fault}. Restore it, or copy the table again.`, {
    cause,
  });
}

/** Runs a decoder. What it throws may quote the bytes, so it stays out of the message. */
export function decoding<T>(path: string, decode: () => T): T {
  try {
    return decode();
  } catch (error) {
    throw error instanceof LakegateError ? error : damaged(path, "cannot be decoded", error);
  }
}

/** Compaction folds log files into base files, after which nothing in them matters. */
export const COMPACT = "Compact the table with Hudi first.";
