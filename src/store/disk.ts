import { closeSync, fsync, openSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { promisify } from "node:util";
import { LakegateError, messageOf } from "../errors.ts";

/** Files worked on at once: enough to keep a disk busy, and far below any limit on open files. */
export const DISK_CONCURRENCY = 16;

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

/** Resolves to undefined in place of failing on a file that is not there. */
export async function unlessMissing<Result>(work: Promise<Result>): Promise<Result | undefined> {
  try {
    return await work;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw error;
  }
}

export async function withFile<Result>(
  path: string,
  flags: string,
  use: (file: FileHandle) => Promise<Result>,
): Promise<Result> {
  const file = await open(path, flags);
  try {
    return await use(file);
  } finally {
    await file.close();
  }
}

/** Makes a file's bytes survive a power cut. Only the sync waits for the disk, so only it is worth a thread. */
export async function syncFile(path: string): Promise<void> {
  const descriptor = openSync(path, process.platform === "win32" ? "r+" : "r");
  try {
    await promisify(fsync)(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Writes a file, or with the flag "a" adds to it, in as few calls as the system allows. */
export function writePieces(path: string, pieces: readonly Uint8Array[], flag: "w" | "a" = "w"): Promise<void> {
  return onDisk(`write ${path}`, () =>
    withFile(path, flag, async (file) => {
      const { bytesWritten } = await file.writev(pieces);
      // A full disk shows first as a short write, and as an error on the next.
      const size = pieces.reduce((total, { length }) => total + length, 0);
      if (bytesWritten < size) await file.writeFile(Buffer.concat(pieces).subarray(bytesWritten));
    }),
  );
}

/** Makes a folder's names survive a power cut. Windows has no such call. */
export async function syncFolder(path: string): Promise<void> {
  if (process.platform !== "win32") await syncFile(path);
}

/** Runs file system calls, and words their failure as "Could not <action>". */
export async function onDisk<Result>(action: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new LakegateError("system", `Could not ${action}: ${messageOf(error)}.${remedyFor(error)}`, { cause: error });
  }
}

function remedyFor(error: Error & { syscall: unknown }): string {
  if (hasCode(error, "ENOSPC", "EDQUOT")) return " Free some space and try again.";
  if (error.syscall === "link" && hasCode(error, "EPERM", "ENOTSUP", "ENOSYS", "EXDEV")) {
    return " Keep the whole table on one file system that has hard links.";
  }
  if (hasCode(error, "EACCES", "EPERM", "EROFS")) return " Check the folder's permissions.";
  return hasCode(error, "ENOTDIR", "EEXIST") ? " Check that the table's location is a folder." : "";
}
