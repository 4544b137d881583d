import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { LakegateError } from "../errors.ts";
import type { Report } from "../plugin/index.ts";
import { onDisk } from "../store/disk.ts";
import { STAGING_FOLDER } from "../store/paths.ts";
import { scratchFolder } from "../store/process-folder.ts";
import type { Probe } from "../store/s3/probe.ts";
import type { Store, Upload } from "../store/store.ts";
import { Heartbeat } from "./heartbeat.ts";
import { fileId, instantTime, newInstant } from "./ids.ts";
import { attemptPath } from "./paths.ts";
import { encodeDocument, type InstantRecord, isFenced } from "./record.ts";
import type { Head, Timeline } from "./timeline.ts";

/** An attempt that has shown no sign of life for this long may be rolled back. Its start counts as one. */
export const LEASE_MS = 10 * 60_000;
/** Most attempts end sooner than this, and so never pay for a lease file. */
const FIRST_RENEWAL_MS = 2000;

/** A store with work to do before its first commit may start on it early. */
type ExpectantStore = Store & { expectCommit?(): Probe };

export interface FileSet {
  readonly id: string;
  readonly folder: string;
  readonly time: number;
}

/** One attempt at a commit, and the owner of the files made for it. Each of their names holds its id. */
export class Instant {
  readonly id: string;
  readonly operation: string;
  readonly #timeline: Timeline;
  readonly #dryRun: boolean;
  readonly #lease: Heartbeat;
  /** The files that are, or may be, in the store, and that no commit has claimed. */
  readonly #unclaimed = new Map<string, Promise<void>>();
  readonly #loans: Promise<unknown>[] = [];
  readonly #probes = new Set<Probe>();
  #folder: string | undefined;
  #signal: AbortSignal | undefined;
  #fileIdsIssued = 0;
  #announced = false;

  constructor(timeline: Timeline, operation: string, dryRun = false) {
    const { store, clock } = timeline;
    this.id = newInstant(clock);
    this.operation = operation;
    this.#timeline = timeline;
    this.#dryRun = dryRun;
    const lease = (): Uint8Array => encodeDocument(this.record());
    this.#lease = new Heartbeat(store, clock, attemptPath(this.id, "inflight"), LEASE_MS / 10, lease);
  }

  /** Puts the attempt on the timeline as inflight: now, or only if it turns out to take long. */
  async announce(when: "now" | "if-slow"): Promise<void> {
    if (this.#announced) return;
    this.#announced = true;
    if (when === "now") await this.#lease.beat();
    else this.#lease.startAfter(FIRST_RENEWAL_MS);
  }

  /** Lets the store get ready meanwhile. The signal ends any later wait for that. */
  expectCommit(signal: AbortSignal | undefined): void {
    this.#signal = signal;
    if (!this.#dryRun) this.#probe();
  }

  record(): InstantRecord {
    return { instant: this.id, operation: this.operation, time: Math.floor(this.#timeline.clock.now()) };
  }

  /** A UUID to name one set of files after, and a local folder for them that goes when the attempt ends. */
  async newFiles(): Promise<FileSet> {
    const id = fileId(this.id, this.#fileIdsIssued++);
    this.#folder ??= join(this.#dryRun ? scratchFolder() : await this.#timeline.store.stagingRoot(), this.id);
    const folder = this.#folder;
    await onDisk(`make ${folder}`, () => mkdir(folder, { recursive: true }));
    return { id, folder, time: Math.floor(this.#timeline.clock.now()) };
  }

  /** Gives a cluster a new folder in the store to write to. It goes when the attempt ends, after `work` has. */
  lendFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
    const loan = this.newFiles().then(({ id }) => work(`${STAGING_FOLDER}/${this.id}/${id}`));
    this.#loans.push(loan);
    return loan;
  }

  /** Stores each file once, however often it is asked to. */
  async upload(files: readonly Upload[], signal: AbortSignal | undefined): Promise<void> {
    const fresh = files.filter(({ path }) => !this.#unclaimed.has(path));
    if (fresh.length > 0) {
      const upload = this.#timeline.store.upload(fresh, { signal });
      for (const { path } of fresh) this.#unclaimed.set(path, upload);
    }
    await Promise.all(files.map(({ path }) => this.#unclaimed.get(path)));
  }

  /** Runs the commit put. Its files are deleted later only if it certainly did not land. */
  async committing(files: readonly Upload[], put: () => Promise<Head | undefined>): Promise<Head | undefined> {
    // The put cannot be aborted, so it must find the store ready.
    await this.#probe()?.verdict(this.#signal);
    const uploads = files.map(({ path }) => [path, this.#unclaimed.get(path) ?? Promise.resolve()] as const);
    for (const [path] of uploads) this.#unclaimed.delete(path);
    const takeBack = (): void => {
      for (const [path, upload] of uploads) this.#unclaimed.set(path, upload);
    };
    // The put is likely to be the last step, and a young attempt's start shows that it is alive without a lease.
    const isYoung = !this.#timeline.isStale(instantTime(this.id));
    const paused = isYoung && this.#lease.pause(FIRST_RENEWAL_MS);
    try {
      const head = await put();
      if (!head) takeBack();
      return head;
    } catch (error) {
      if (error instanceof LakegateError && error.kind === "system") takeBack();
      throw error;
    } finally {
      await paused;
    }
  }

  assertNotRolledBack({ state }: Head): void {
    if (!isFenced(state, this.id)) return;
    throw new LakegateError(
      "conflict",
      `Instant ${this.id} stalled for so long that it was rolled back. Nothing was published. Write the batch again.`,
    );
  }

  reject(report: Report): Promise<void> {
    return this.#timeline.store.put(attemptPath(this.id, "rejected"), encodeDocument({ ...this.record(), report }));
  }

  /** Removes what no commit has claimed. Never fails: cleaning finds whatever is left. */
  async end(): Promise<void> {
    await Promise.allSettled([...this.#unclaimed.values(), ...this.#loans]);
    if (this.#loans.length > 0) await this.#clearLoans().catch(() => {});
    const unclaimed = [...this.#unclaimed.keys()];
    this.#unclaimed.clear();
    await Promise.allSettled([
      unclaimed.length > 0 && this.#timeline.store.delete(unclaimed),
      this.#folder && rm(this.#folder, { recursive: true, force: true }),
      this.#lease.stop(),
      ...Array.from(this.#probes, (probe) => probe.tidy(this.#signal)),
    ]);
  }

  /** A new one, if an outage ended the last. */
  #probe(): Probe | undefined {
    const probe = (this.#timeline.store as ExpectantStore).expectCommit?.();
    if (probe) this.#probes.add(probe);
    return probe;
  }

  async #clearLoans(): Promise<void> {
    const { store } = this.#timeline;
    const files = await store.list(`${STAGING_FOLDER}/${this.id}`, { recursive: true });
    await store.delete(files.map(({ path }) => path));
  }
}
