/** Runs systems on workloads. Scenarios that need the same load or the same commits share one measurement. */

import { cpSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { auditOf, requirePassed } from "./audit.ts";
import type { Job, LakegateSettings, Measured } from "./job.ts";
import { ROOT, type RunOptions, run } from "./processes.ts";
import { type Shape, STANDARD } from "./shapes.ts";
import { LAKEGATE, type System } from "./systems.ts";
import { BAD_ROWS, makeWorkload, type Workload } from "./workload.ts";

export const CACHE = join(ROOT, ".peers/bench");
export const LOAD_MEMORY = "2GiB";
const PEER_BUDGET_MS = 90_000;
const PEER_LIMIT_MINUTES = 20;

export interface Settings {
  readonly rows: number;
  readonly commits: number;
  readonly peerCommits: number;
  readonly spark: boolean;
}

export interface Trial extends Measured {
  readonly system: string;
  readonly table: string;
}

/** A peer that could not be installed or did not finish. */
export interface Absent {
  readonly system: string;
  readonly absent: string;
}

export class Lab {
  readonly settings: Settings;
  readonly #work: string;
  readonly #done = new Map<string, Promise<unknown>>();

  constructor(settings: Settings) {
    this.settings = settings;
    mkdirSync(CACHE, { recursive: true });
    this.#work = mkdtempSync(join(CACHE, "run-"));
  }

  /** The size of table for the scenarios that need no large one. */
  get smallRows(): number {
    return Math.min(this.settings.rows, 1_000_000);
  }

  /** Has one batch more than `commits`, for the warm-up. */
  workload(tableRows: number, batchRows: number, commits: number, shape: Shape = STANDARD): Promise<Workload> {
    return makeWorkload(CACHE, tableRows, batchRows, commits + 1, shape);
  }

  headline(commits = this.settings.commits): Promise<Workload> {
    return this.workload(this.settings.rows, 1000, commits);
  }

  folder(): string {
    return mkdtempSync(join(this.#work, "folder-"));
  }

  install(peer: string): Promise<unknown> {
    return this.#once(["install", peer], () =>
      run([join(ROOT, "bench/install-peer"), peer]).catch((error: Error) => {
        throw new Error(`could not be installed: ${error.message}`);
      }),
    );
  }

  /** Runs one process. */
  async job(system: System, { shape }: Workload, part: Partial<Job>, env?: RunOptions["env"]): Promise<Trial> {
    if (system.install) await this.install(system.install);
    const { key, partitionBy } = shape;
    const table = part.table ?? this.folder();
    const input: Job = { table, key, partitionBy, badRows: BAD_ROWS, batches: [], ...part };
    const limitMinutes = system === LAKEGATE ? undefined : PEER_LIMIT_MINUTES;
    return { system: system.name, table, ...JSON.parse(await run(system.command, { input, env, limitMinutes })) };
  }

  /** Its table must stay as it is: write to a `copy`. */
  load(system: System, workload: Workload, { tableType, checks }: LakegateSettings = {}): Promise<Trial> {
    const part = { base: workload.base, lakegate: { tableType, checks, memoryLimit: LOAD_MEMORY } };
    return this.#once(["load", system.name, workload.shape, part], async () => {
      await flushDisks();
      return this.job(system, workload, part);
    });
  }

  async copy(system: System, workload: Workload, lakegate?: LakegateSettings): Promise<string> {
    const table = this.folder();
    cpSync((await this.load(system, workload, lakegate)).table, table, { recursive: true });
    await flushDisks();
    return table;
  }

  /** Lakegate commits every batch, to a table that another process loaded. */
  ours(workload: Workload, lakegate: LakegateSettings = {}, loaded?: string): Promise<Trial> {
    return this.#once(["ours", workload, lakegate], async () => {
      const table = loaded ?? (await this.copy(LAKEGATE, workload, lakegate));
      const { batches } = workload;
      const trial = await this.job(LAKEGATE, workload, { table, batches, lakegate, audit: auditOf(workload) });
      await requirePassed(trial.system, workload, batches.length, trial);
      return trial;
    });
  }

  /** A peer commits the first few batches. Wrong rows are an error, and any other failure is an outcome. */
  peer(system: System, workload: Workload, commits = this.settings.peerCommits): Promise<Trial | Absent> {
    const batches = workload.batches.slice(0, commits + 1);
    return this.#once(["peer", system.name, workload.shape, workload.base, batches], async () => {
      const outcome = await orAbsent(system, async () => {
        const start = system.onJvm ? { base: workload.base } : { table: await this.copy(system, workload) };
        return this.job(system, workload, { ...start, batches, budgetMs: PEER_BUDGET_MS, audit: auditOf(workload) });
      });
      if ("absent" in outcome) return outcome;
      rmSync(outcome.table, { recursive: true });
      await requirePassed(system.name, workload, outcome.batchesDone, outcome);
      return outcome;
    });
  }

  /** For a table that other processes wrote the first `batches` to. */
  async audit(system: System, workload: Workload, table: string, batches: number, env?: RunOptions["env"]) {
    const trial = await this.job(system, workload, { table, audit: auditOf(workload) }, env);
    await requirePassed(system.name, workload, batches, trial);
    return trial;
  }

  close(): void {
    rmSync(this.#work, { recursive: true, force: true, maxRetries: 5 });
  }

  #once<T>(identity: unknown, work: () => Promise<T>): Promise<T> {
    const key = JSON.stringify(identity);
    if (!this.#done.has(key)) this.#done.set(key, work());
    return this.#done.get(key) as Promise<T>;
  }
}

export function orAbsent<T>({ name }: System, work: () => Promise<T>): Promise<T | Absent> {
  return work().catch((error: Error) => ({ system: name, absent: error.message }));
}

/** Otherwise the next system to sync a file would wait for what the last one left unwritten. */
export const flushDisks = (): Promise<unknown> => run(["sync", "--file-system", CACHE]);
