import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { mkdir, readdir, rm, stat } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { hasCode, unlessMissing } from "../disk.ts";

/** Whether a process on another host, or in another container, is alive can only be guessed from its folder's age. */
const ABANDONED_AFTER = 7 * 86_400_000;

const HOST = encodeURIComponent(hostname());
const OWN_NAME = `${HOST}@${process.pid}@${randomUUID()}`;
const made = new Set<string>();

/** This process's folder among those of others. It goes at exit or, after a kill, when the next process comes. */
export async function processFolder(parent: string): Promise<string> {
  const folder = join(parent, OWN_NAME);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  if (made.has(folder)) return folder;
  if (made.size === 0) process.once("exit", removeOwn);
  made.add(folder);
  for (const name of await readdir(parent)) {
    if (await isAbandoned(parent, name)) await rm(join(parent, name), { recursive: true, force: true });
  }
  return folder;
}

function removeOwn(): void {
  for (const folder of made) rmSync(folder, { recursive: true, force: true });
}

async function isAbandoned(parent: string, name: string): Promise<boolean> {
  const [host, pid] = name.split("@");
  if (host === HOST && !isRunning(Number(pid))) return true;
  const status = await unlessMissing(stat(join(parent, name)));
  return status !== undefined && Date.now() - status.mtimeMs > ABANDONED_AFTER;
}

function isRunning(pid: number): boolean {
  try {
    // Signal 0 only asks.
    return process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, "ESRCH");
  }
}
