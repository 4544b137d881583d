/** A savepoint keeps one version readable and restorable, whatever is cleaned or pruned around it. */

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { damagedLog, decodeCommit, encodeCommit } from "../delta/actions.ts";
import { applyCommit, type Snapshot } from "../delta/snapshot.ts";
import { LakegateError } from "../errors.ts";
import { onDisk } from "../store/disk.ts";
import type { CallOptions, Store, Upload } from "../store/store.ts";
import type { Instant } from "../timeline/instant.ts";
import { SAVEPOINT_FOLDER } from "../timeline/paths.ts";
import { type CarriedState, commitInfoOf, recordIn, type SavepointFile } from "../timeline/record.ts";
import type { Head, Timeline } from "../timeline/timeline.ts";
import type { Writer } from "../write/writer.ts";
import { commitUpkeep } from "./commit.ts";

export interface Savepoint {
  readonly name: string;
  readonly version: number;
  /** When it was added. ISO 8601, in UTC. */
  readonly time: string;
}

export interface SavepointOptions extends CallOptions {
  /** The default is the newest. */
  readonly version?: number | undefined;
}

export interface RetainedVersion {
  readonly snapshot: Snapshot;
  readonly state: CarriedState;
}

/** Every commit repeats the list. */
const MOST_SAVEPOINTS = 100;

export async function addSavepoint(writer: Writer, name: string, options: SavepointOptions = {}): Promise<Savepoint> {
  const { timeline } = writer;
  const { signal } = options;
  if (typeof name !== "string" || !/^[^\p{C}]{1,100}$/u.test(name)) {
    throw new LakegateError("invalid", "A savepoint's name is 1 to 100 printable characters.");
  }
  const { snapshot: newest, contract } = await timeline.head(signal);
  if (!newest || !contract) {
    const remedy = newest ? "is another engine's table. Adopt it" : "has no version to keep yet. Write to it";
    throw new LakegateError("invalid", `${timeline.store.location} ${remedy} first.`);
  }
  const { version = newest.version } = options;
  const time = Math.floor(timeline.clock.now());

  await commitUpkeep(writer, "savepoint", signal, async (head, instant) => {
    const { savepoints = [] } = head.state;
    assertRoomFor(name, savepoints);
    const { snapshot, state } = await retainedVersion(timeline, head, version, signal);
    if (writer.dryRun) return undefined;
    const { path, localPath } = await stageSavepoint(instant, { snapshot, state });
    return {
      state: { ...head.state, savepoints: [...savepoints, { name, version, time, path }] },
      uploads: [{ path, localPath }],
    };
  });
  return describe({ name, version, time });
}

/** Writes a copy of a version's log and state, for a commit to upload. */
export async function stageSavepoint(instant: Instant, { snapshot, state }: RetainedVersion): Promise<Upload> {
  const { checkpointActions } = await import("../delta/checkpoint/write.ts");
  const record = commitInfoOf({ ...instant.record(), state: { ...state, indexes: {} } }, undefined);
  const { id, folder, time } = await instant.newFiles();
  const [path, localPath] = [`${SAVEPOINT_FOLDER}/${id}.json`, join(folder, `${id}.json`)];
  const bytes = encodeCommit([record, ...checkpointActions(snapshot, time)]);
  await onDisk(`write ${localPath}`, () => writeFile(localPath, bytes));
  return { path, localPath };
}

/** The version's files go at a later cleaning, if nothing else needs them. */
export async function removeSavepoint(writer: Writer, name: string, { signal }: CallOptions = {}): Promise<Savepoint> {
  const savepoint = findSavepoint(await writer.timeline.head(signal), name);
  await commitUpkeep(writer, "savepoint", signal, async ({ state }) => {
    const savepoints = state.savepoints?.filter(({ path }) => path !== savepoint.path) ?? [];
    const changes = savepoints.length !== state.savepoints?.length;
    return changes && !writer.dryRun ? { state: { ...state, savepoints } } : undefined;
  });
  return describe(savepoint);
}

export async function listSavepoints(writer: Writer, { signal }: CallOptions = {}): Promise<Savepoint[]> {
  return ((await writer.timeline.head(signal)).state.savepoints ?? []).map(describe);
}

export function findSavepoint({ state }: Head, name: string): SavepointFile {
  const savepoint = state.savepoints?.find((saved) => saved.name === name);
  if (savepoint) return savepoint;
  const names = state.savepoints?.map((saved) => `"${saved.name}"`).join(", ") || "none";
  throw new LakegateError("not-found", `The table has no savepoint named "${name}". It has ${names}.`);
}

/**
 * A version whose files cleaning has not given up as of `head`. A commit on that head may use them again, provided that
 * its operation is `restore`.
 */
export async function retainedVersion(
  timeline: Timeline,
  head: Head,
  version: number,
  signal: AbortSignal | undefined,
): Promise<RetainedVersion> {
  const { store, log } = timeline;
  const { savepoints, retainedFrom = 0 } = head.state;
  const savepoint = savepoints?.find((saved) => saved.version === version);
  if (savepoint) return readSavepoint(store, savepoint, signal);
  if (version >= 0 && version < retainedFrom) {
    throw new LakegateError(
      "not-found",
      `Version ${version} of ${store.location} is past the retention time, and has been cleaned away. ` +
        `The oldest that is kept is ${retainedFrom}. A savepoint keeps a version for longer.`,
    );
  }
  const snapshot = await log.at(version, signal);
  return { snapshot, state: await timeline.stateAt(snapshot) };
}

export async function readSavepoint(
  store: Store,
  { path, version }: SavepointFile,
  signal: AbortSignal | undefined,
): Promise<RetainedVersion> {
  const source = `The savepoint ${store.location}/${path}`;
  const bytes = await store.get(path, { signal });
  if (!bytes) throw new LakegateError("not-found", `${source} is gone. If it is still listed, remove it.`);
  const actions = decodeCommit(bytes, source);
  const record = recordIn(actions);
  if (!record) throw damagedLog(source, "it has no record");
  return { snapshot: applyCommit(undefined, version, actions), state: record.state };
}

function assertRoomFor(name: string, savepoints: readonly SavepointFile[]): void {
  const taken = savepoints.find((saved) => saved.name === name);
  if (taken) {
    throw new LakegateError(
      "invalid",
      `The savepoint "${name}" already keeps version ${taken.version}. Remove it first, or choose another name.`,
    );
  }
  if (savepoints.length >= MOST_SAVEPOINTS) {
    throw new LakegateError("invalid", `A table keeps at most ${MOST_SAVEPOINTS} savepoints. Remove one first.`);
  }
}

function describe({ name, version, time }: Omit<SavepointFile, "path">): Savepoint {
  return { name, version, time: new Date(time).toISOString() };
}
