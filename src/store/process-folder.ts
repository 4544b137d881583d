/** Folders that belong to one process. Each goes at exit or, after a kill, when the next process comes. */

import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readlinkSync, rmSync } from "node:fs";
import { lstat, mkdir, readdir, rm } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { hasCode } from "./disk.ts";

/** Whether a process on another host, or in another container, is alive can only be guessed from its folder's age. */
const ABANDONED_AFTER = 7 * 86_400_000;
const NAMESPACE = "/proc/self/ns/pid";
/** The containers of a pod share a host name, and may share a folder, but do not see each other's processes. */
const HOST =
  encodeURIComponent(hostname()) + (existsSync(NAMESPACE) ? readlinkSync(NAMESPACE).replace(/\D+/g, "-") : "");
const OWN_NAME = `lakegate-${HOST}@${process.pid}@${randomUUID()}`;
const ANY_NAME = /^lakegate-([^@]*)@(\d+)@[\da-f-]{36}$/;
const made = new Set<string>();

/** This process's folder among those of others. It is made again if it has been removed. */
export async function processFolder(parent: string): Promise<string> {
  const folder = join(parent, OWN_NAME);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  if (!made.has(folder)) await claim(folder, parent);
  return folder;
}

/** A temporary folder that only this user can enter. The caller does not wait while those of dead processes go. */
export function scratchFolder(parent = tmpdir()): string {
  const folder = join(parent, OWN_NAME);
  if (made.has(folder)) return folder;
  mkdirSync(folder, { mode: 0o700 });
  void claim(folder, parent);
  return folder;
}

/** Never rejects: what cannot be removed now is no reason to fail, and is left for the next process. */
async function claim(folder: string, parent: string): Promise<void> {
  if (made.size === 0) process.once("exit", removeOwn);
  made.add(folder);
  for (const name of await readdir(parent).catch(() => [])) {
    const [, host, pid] = ANY_NAME.exec(name) ?? [];
    if (host !== undefined) await removeIfAbandoned(join(parent, name), host, Number(pid)).catch(() => {});
  }
}

function removeOwn(): void {
  for (const folder of made) rmSync(folder, { recursive: true, force: true });
}

async function removeIfAbandoned(folder: string, host: string, pid: number): Promise<void> {
  const { uid, mtimeMs } = await lstat(folder);
  if (process.getuid && uid !== process.getuid()) return;
  const isAbandoned = host === HOST ? !isRunning(pid) : Date.now() - mtimeMs > ABANDONED_AFTER;
  if (isAbandoned) await rm(folder, { recursive: true, force: true });
}

function isRunning(pid: number): boolean {
  try {
    // Signal 0 only asks.
    return process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, "ESRCH");
  }
}
