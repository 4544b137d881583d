import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { DuckDBConnection, DuckDBDataChunk, DuckDBMaterializedResult, DuckDBResult } from "@duckdb/node-api";
import { LakegateError } from "../../errors.ts";
import { emitDuckDb, HOST_FUNCTION } from "../../sql/index.ts";
import { untilAborted } from "../../store/concurrency.ts";
import { type Cluster, clusterFor } from "../cluster.ts";
import { fixedSource, type Need, type Relation, type SourceRelation } from "../relation.ts";
import { Remote } from "../remote.ts";
import { translateError } from "./errors.ts";
import { borrowConnection, engineFolder, returnConnection } from "./instance.ts";

export interface HeldRelation extends SourceRelation {
  readonly rowCount: number;
}

export interface StreamOptions {
  /** Lets the engine use all its threads, as it does not for a stream whose order it must keep. */
  readonly inAnyOrder?: boolean | undefined;
  readonly onStart?: ((result: DuckDBResult) => void) | undefined;
}

/** The engine forgets an interrupt that comes before its statement has started, so one is sent this often. */
const INTERRUPT_MILLISECONDS = 10;

let namesIssued = 0;

/**
 * One piece of work on the engine, and the owner of every table and file made for it. Any session can read what
 * another holds, for as long as that one is open. Calls may overlap.
 */
export class Session {
  readonly signal: AbortSignal | undefined;
  /** Where relations run that read a stored table. Without one, only those that belong to a cluster run on it. */
  readonly cluster: Cluster | undefined;
  readonly #remotes = new Map<Cluster, Remote>();
  /** The calls under way, by the connection that each is using. */
  readonly #running = new Map<DuckDBConnection, Promise<unknown>>();
  readonly #tables: string[] = [];
  readonly #cleanups: (() => unknown)[] = [];
  #closing: Promise<void> | undefined;

  readonly #interrupt = (): void => {
    if (this.#running.size === 0) return;
    for (const connection of this.#running.keys()) connection.interrupt();
    setTimeout(this.#interrupt, INTERRUPT_MILLISECONDS).unref();
  };

  constructor(signal?: AbortSignal, cluster?: Cluster) {
    this.signal = signal;
    this.cluster = cluster;
    signal?.addEventListener("abort", this.#interrupt);
  }

  /** This session's work on a cluster. */
  remote(cluster: Cluster): Remote {
    const remote = this.#remotes.get(cluster) ?? new Remote(this, cluster);
    this.#remotes.set(cluster, remote);
    return remote;
  }

  /** The same for the cluster on which a relation runs. Undefined if it runs in this process. */
  remoteFor(relation: Relation): Remote | undefined {
    const cluster = clusterFor(relation, this.cluster);
    return cluster && this.remote(cluster);
  }

  /** The relation as a SELECT statement in DuckDB's dialect. */
  async select(relation: Relation, need: Need = {}): Promise<string> {
    if (relation.kind === "source") return relation.select(this, need);
    const sources: [string, string][] = [];
    for (const [name, view] of Object.entries(relation.views)) {
      const use = relation.query.reads.get(name);
      if (use) sources.push([name, await this.select(view, use)]);
    }
    return emitDuckDb(relation.query, Object.fromEntries(sources));
  }

  /** Lends a connection that nothing else is using. It is shared afterwards: leave no setting or transaction on it. */
  async withConnection<T>(work: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    const connection = await borrowConnection();
    let reusable = false;
    try {
      const result = await this.#track(connection, () => work(connection));
      reusable = this.#isLive();
      return result;
    } finally {
      returnConnection(connection, reusable);
    }
  }

  /** Runs a statement in DuckDB's dialect to its end. */
  run(statement: string): Promise<DuckDBMaterializedResult> {
    return this.withConnection((connection) => connection.run(statement).catch((error) => this.fail(error)));
  }

  /** The same, for one that answers with a number. That of CREATE TABLE AS is how many rows it stored. */
  async runForNumber(statement: string): Promise<number> {
    return Number((await this.run(statement)).getChunk(0).getRows()[0]?.[0]);
  }

  /** Runs a statement in DuckDB's dialect and yields its rows as they are made. */
  async *stream(statement: string, { inAnyOrder, onStart }: StreamOptions = {}): AsyncGenerator<DuckDBDataChunk> {
    const connection = await borrowConnection();
    let result: DuckDBResult | undefined;
    let next: Promise<DuckDBDataChunk | null> | undefined;
    let isOver = false;
    try {
      if (inAnyOrder)
        await this.#track(connection, () => connection.run("SET SESSION preserve_insertion_order = false"));
      const started = await this.#track(connection, () => connection.stream(statement));
      result = started;
      onStart?.(started);
      const fetch = (): Promise<DuckDBDataChunk | null> => this.#track(connection, () => started.fetchChunk());
      // Node waits at exit for a fetch under way, for ever if that is waiting for JavaScript.
      const readsAhead = !statement.includes(HOST_FUNCTION);
      for (;;) {
        const chunk = await (next ?? fetch());
        // An interrupted stream must not pass for a short one.
        this.assertLive();
        if (!chunk?.rowCount) break;
        // The engine makes the next chunk while this one is used. Its failure is thrown when it is wanted.
        next = readsAhead ? fetch() : undefined;
        next?.catch(() => {});
        yield chunk;
      }
      isOver = true;
    } catch (error) {
      this.fail(error);
    } finally {
      if (result && !isOver) await abandonQuery(connection, next);
      result?.closeSync();
      returnConnection(connection, isOver && !inAnyOrder);
    }
  }

  /** Computes a relation once and keeps its rows, in order, spilling them to disk if need be. */
  async hold(relation: Relation): Promise<HeldRelation> {
    const remote = this.remoteFor(relation);
    if (remote) return remote.hold(relation);
    const table = this.tableName();
    const rowCount = await this.runForNumber(`CREATE TABLE ${table} AS ${await this.select(relation)}`);
    return { ...fixedSource(relation.schema, `SELECT * FROM ${table}`), rowCount };
  }

  /** A name for a table that the caller creates and this session drops. */
  tableName(): string {
    const name = `lakegate_${namesIssued++}`;
    this.#tables.push(name);
    return name;
  }

  /** A new, empty, private folder that this session removes. */
  async folder(): Promise<string> {
    this.assertLive();
    const path = join(engineFolder(), String(namesIssued++));
    const made = mkdir(path);
    const remove = (): Promise<void> => rm(path, { recursive: true, force: true });
    this.onClose(() => made.then(remove, remove));
    await made;
    return path;
  }

  /** Waits for work that the session cannot interrupt, but no longer than until its signal aborts. */
  untilAborted<T>(work: Promise<T>): Promise<T> {
    return untilAborted(work, this.signal);
  }

  /** Throws if the session has been aborted or closed. */
  assertLive(): void {
    this.signal?.throwIfAborted();
    if (this.#closing) throw new LakegateError("invalid", "The work that this query belongs to has already ended.");
  }

  /** Throws an engine's error as ours, or else the reason for the interrupt that caused it. */
  fail(error: unknown): never {
    this.assertLive();
    throw translateError(error);
  }

  onClose(cleanup: () => unknown): void {
    if (this.#closing) {
      // Work that outlived the session is about to be refused, and nobody is left to hear of a failure to tidy up.
      this.#closing.then(cleanup, cleanup).catch(() => {});
    } else this.#cleanups.push(cleanup);
  }

  /** Stops the calls still under way, then frees all that the session holds. */
  close(): Promise<void> {
    this.#closing ??= this.#free();
    return this.#closing;
  }

  async #free(): Promise<void> {
    this.signal?.removeEventListener("abort", this.#interrupt);
    this.#interrupt();
    await Promise.allSettled(this.#running.values());
    const steps = [() => dropTables(this.#tables), ...this.#cleanups];
    for (const outcome of await Promise.allSettled(steps.map(async (step) => step()))) {
      if (outcome.status === "rejected") throw translateError(outcome.reason);
    }
  }

  async #track<T>(connection: DuckDBConnection, call: () => Promise<T>): Promise<T> {
    this.assertLive();
    const running = call();
    this.#running.set(connection, running);
    try {
      return await running;
    } finally {
      this.#running.delete(connection);
    }
  }

  #isLive(): boolean {
    return !this.#closing && !this.signal?.aborted;
  }
}

/**
 * A new statement makes the engine cancel the last one and wait for its threads. Closing would wait on the main thread,
 * for ever if one of them were calling a JavaScript function.
 */
async function abandonQuery(connection: DuckDBConnection, fetching: Promise<unknown> | undefined): Promise<void> {
  connection.interrupt();
  await fetching?.catch(() => {});
  // It may be the new statement that meets the interrupt.
  await connection.run("SELECT 1").catch(() => {});
}

async function dropTables(tables: readonly string[]): Promise<void> {
  if (tables.length === 0) return;
  const connection = await borrowConnection();
  try {
    await connection.run(tables.map((table) => `DROP TABLE IF EXISTS ${table}`).join(";"));
  } finally {
    returnConnection(connection, true);
  }
}

export async function withSession<T>(
  signal: AbortSignal | undefined,
  work: (session: Session) => Promise<T>,
  cluster?: Cluster,
): Promise<T> {
  const session = new Session(signal, cluster);
  try {
    return await work(session);
  } finally {
    await session.close();
  }
}
