import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { DuckDBConnection, DuckDBDataChunk, DuckDBMaterializedResult } from "@duckdb/node-api";
import { emitDuckDb } from "../../sql/index.ts";
import { fixedSource, type Need, type Relation, type SourceRelation } from "../relation.ts";
import { translateError } from "./errors.ts";
import { connect, scratchFolder } from "./instance.ts";

export interface HeldRelation extends SourceRelation {
  readonly rowCount: number;
}

let namesIssued = 0;

/**
 * One piece of work on the engine, and the owner of every table and file made for it. Any session can read what
 * another holds, for as long as that one is open. Calls may overlap.
 */
export class Session {
  readonly signal: AbortSignal | undefined;
  readonly #idle: DuckDBConnection[] = [];
  readonly #busy = new Set<DuckDBConnection>();
  readonly #tables: string[] = [];
  readonly #cleanups: (() => unknown)[] = [];
  readonly #interrupt = (): void => {
    for (const connection of this.#busy) connection.interrupt();
  };
  #closed = false;

  constructor(signal?: AbortSignal) {
    this.signal = signal;
    signal?.addEventListener("abort", this.#interrupt);
  }

  /** The relation as a SELECT statement. */
  async select(relation: Relation, need: Need = {}): Promise<string> {
    if (relation.kind === "source") return relation.select(this, need);
    const sources: Record<string, string> = {};
    for (const [name, view] of Object.entries(relation.views)) {
      const use = relation.query.reads.get(name);
      if (use) sources[name] = await this.select(view, use);
    }
    return emitDuckDb(relation.query, sources);
  }

  /** Lends a connection that nothing else is using, for appenders and the like. */
  async withConnection<T>(work: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    const connection = await this.#borrow();
    try {
      return await work(connection);
    } finally {
      this.#giveBack(connection);
    }
  }

  /** Runs a statement in DuckDB's dialect to its end. */
  run(statement: string): Promise<DuckDBMaterializedResult> {
    return this.withConnection((connection) => connection.run(statement).catch((error) => this.#fail(error)));
  }

  /** Runs a statement in DuckDB's dialect and yields its rows as they are made. */
  async *stream(statement: string): AsyncGenerator<DuckDBDataChunk> {
    const connection = await this.#borrow();
    try {
      const result = await connection.stream(statement);
      for (let chunk = await result.fetchChunk(); chunk?.rowCount; chunk = await result.fetchChunk()) {
        yield chunk;
        this.signal?.throwIfAborted();
      }
      this.signal?.throwIfAborted();
    } catch (error) {
      this.#fail(error);
    } finally {
      this.#giveBack(connection);
    }
  }

  /** Computes a relation once and keeps its rows, in order, spilling them to disk if need be. */
  async hold(relation: Relation): Promise<HeldRelation> {
    const table = this.tableName();
    const created = await this.run(`CREATE TABLE ${table} AS ${await this.select(relation)}`);
    const rowCount = Number(created.getChunk(0).getRows()[0]?.[0]);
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
    const path = join(scratchFolder(), String(namesIssued++));
    this.onClose(() => rm(path, { recursive: true, force: true }));
    await mkdir(path);
    return path;
  }

  onClose(cleanup: () => unknown): void {
    this.#cleanups.push(cleanup);
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    this.signal?.removeEventListener("abort", this.#interrupt);
    this.#interrupt();
    if (this.#tables.length > 0) {
      const connection = this.#idle[0] ?? (await connect());
      this.#idle[0] = connection;
      await connection.run(this.#tables.map((table) => `DROP TABLE IF EXISTS ${table}`).join(";"));
    }
    for (const connection of this.#idle.splice(0)) connection.closeSync();
    await Promise.all(this.#cleanups.map((cleanup) => cleanup()));
  }

  async #borrow(): Promise<DuckDBConnection> {
    this.signal?.throwIfAborted();
    const connection = this.#idle.pop() ?? (await connect());
    this.#busy.add(connection);
    return connection;
  }

  #giveBack(connection: DuckDBConnection): void {
    this.#busy.delete(connection);
    if (this.#closed) connection.closeSync();
    else this.#idle.push(connection);
  }

  #fail(error: unknown): never {
    this.signal?.throwIfAborted();
    throw translateError(error);
  }
}

export async function withSession<T>(
  signal: AbortSignal | undefined,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const session = new Session(signal);
  try {
    return await work(session);
  } finally {
    await session.close();
  }
}
