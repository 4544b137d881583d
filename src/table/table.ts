import type { Contract } from "../contract/contract.ts";
import type { Input } from "../dataset/input.ts";
import { datasetFrom, findSnapshot, snapshotDataset } from "../dataset/open.ts";
import { LakegateError } from "../errors.ts";
import type { Dataset, Operation, ReadOptions, Report } from "../plugin/index.ts";
import { formatSchema } from "../schema/ddl.ts";
import type { Store } from "../store/store.ts";
import type { Draft } from "../timeline/draft.ts";
import { readHistory, type TimelineEntry, type TimelineOptions } from "../timeline/history.ts";
import type { Request } from "../write/request.ts";
import { Write } from "../write/write.ts";
import type { Writer } from "../write/writer.ts";
import { describeTable } from "./definition.ts";
import { type OpenMode, openWriter, tableExists } from "./open.ts";
import { assertWriteOptions, OPERATION_OF } from "./option-checks.ts";
import type { ContractChange, SnapshotOptions, TableOptions, WriteDefaults, WriteOptions } from "./options.ts";
import { setContract } from "./set-contract.ts";
import { StagedWrite } from "./staged-write.ts";
import { type Validation, validateTable } from "./validate.ts";

/** All that a table stores about itself. */
export interface TableContract extends Contract, Omit<Draft, "contract"> {
  /** Spark DDL. Null until the first accepted write, unless one was given. */
  readonly schema: string | null;
}

/** A Delta table in which a write becomes visible only if it passes the table's checks. */
export class Table {
  /** An absolute folder or a URL. */
  readonly location: string;
  readonly #writer: Writer;
  readonly #defaults: WriteDefaults;
  readonly #running = new Set<Promise<unknown>>();
  readonly #staged = new Set<StagedWrite>();
  #closed = false;

  private constructor(writer: Writer, defaults: WriteDefaults) {
    this.location = writer.timeline.store.location;
    this.#writer = writer;
    this.#defaults = defaults;
  }

  /** With a schema the table is stored at once. Without one it begins with its first accepted write. */
  static create(location: string | Store, options: TableOptions = {}): Promise<Table> {
    return Table.#open(location, options, "create");
  }

  static open(location: string | Store, options: TableOptions = {}): Promise<Table> {
    return Table.#open(location, options, "open");
  }

  /** Safe when several writers start at once. Another engine's Delta table is adopted by the first accepted write. */
  static openOrCreate(location: string | Store, options: TableOptions = {}): Promise<Table> {
    return Table.#open(location, options, "open-or-create");
  }

  static exists(location: string | Store, options: Pick<TableOptions, "s3" | "signal"> = {}): Promise<boolean> {
    return tableExists(location, options);
  }

  static async #open(location: string | Store, options: TableOptions, mode: OpenMode): Promise<Table> {
    return new Table(await openWriter(location, options, mode), options.write ?? {});
  }

  /** Adds rows with new keys and replaces those with stored ones. Throws `ValidationFailedError` if a check fails. */
  upsert(rows: Input, options?: WriteOptions): Promise<Report> {
    return this.#write("upsert", rows, options);
  }

  /** Adds rows. In a table with a key, one that is already stored rejects the write. */
  insert(rows: Input, options?: WriteOptions): Promise<Report> {
    return this.#write("insert", rows, options);
  }

  /** Replaces the table's rows or, with `replace: "partitions"`, those of the batch's partitions. */
  overwrite(rows: Input, options?: WriteOptions): Promise<Report> {
    return this.#write("overwrite", rows, options);
  }

  /** Deletes the keys of the given rows, or the rows for which a Spark SQL predicate is true. */
  delete(keysOrPredicate: Input | string, options?: WriteOptions): Promise<Report> {
    return this.#write("delete", keysOrPredicate, options);
  }

  /** The operation that this writer's settings name or, if they name none, upsert with a key and insert without. */
  async write(rows: Input, options?: WriteOptions): Promise<Report> {
    const operation = this.#defaults.operation ?? ((await this.contract(options)).key.length > 0 ? "upsert" : "insert");
    return this.#write(operation, rows, options);
  }

  /** Stages and checks a write without publishing it. A failed check shows in its report, and does not throw. */
  stage(operation: Operation, data: Input | string, options?: WriteOptions): Promise<StagedWrite> {
    return this.#track(async () => {
      const write = await Write.begin(this.#writer, this.#request(operation, data, options), "now");
      try {
        const verdict = await write.check();
        const staged: StagedWrite = new StagedWrite(write, verdict, await this.#current(options), () => {
          this.#staged.delete(staged);
          return write.end();
        });
        this.#staged.add(staged);
        return staged;
      } catch (error) {
        await write.end();
        throw error;
      }
    });
  }

  /** The rows of one version, by default the newest. Later writes do not change them. */
  async snapshot(options: SnapshotOptions = {}): Promise<Dataset> {
    if (options.version === undefined && options.asOf === undefined) return this.#current(options);
    const { store, log } = this.#writer.timeline;
    return snapshotDataset(store, await findSnapshot(log, options));
  }

  /** Commits and failed attempts, oldest first. */
  timeline(options: TimelineOptions = {}): Promise<TimelineEntry[]> {
    return readHistory(this.#writer.timeline, options);
  }

  async contract({ signal }: ReadOptions = {}): Promise<TableContract> {
    const head = await this.#writer.timeline.head(signal);
    const terms = await this.#writer.termsAt(head, signal);
    const { snapshot } = head;
    const { contract, name, ...layout } = snapshot
      ? describeTable(snapshot, terms.contract, this.location)
      : (terms.draft as Draft);
    return structuredClone({ name, schema: snapshot ? formatSchema(snapshot.schema) : null, ...layout, ...contract });
  }

  /** Adds, replaces or removes stored checks. Throws `ValidationFailedError` if the stored rows break an added one. */
  setContract(change: ContractChange): Promise<Report> {
    return this.#track(() => setContract(this.#writer, change));
  }

  /** Runs the table's checks on its stored rows, leaving out those that judge a batch or a change. */
  validate({ signal }: ReadOptions = {}): Promise<Validation> {
    return validateTable(this.#writer, signal);
  }

  /** Waits for running writes, discards staged ones, and refuses new ones. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled(this.#running);
    await Promise.all([...this.#staged].map((staged) => staged.discard()));
  }

  #write(operation: Operation, input: Input | string, options: WriteOptions | undefined): Promise<Report> {
    return this.#track(async () => {
      const write = await Write.begin(this.#writer, this.#request(operation, input, options), "if-slow");
      try {
        return await write.publish();
      } finally {
        await write.end();
      }
    });
  }

  #request(operation: Operation, input: Input | string, given: WriteOptions = {}): Request {
    assertWriteOptions(operation, given);
    if (typeof input === "string" && operation !== "delete") {
      throw new LakegateError(
        "invalid",
        `${operation} takes rows, not text. For a file, pass await Dataset.open(path).`,
      );
    }
    const defaults = this.#defaults;
    const options: WriteOptions = { ...given, mergeSchema: given.mergeSchema ?? defaults.mergeSchema };
    for (const [name, only] of Object.entries(OPERATION_OF) as [keyof typeof OPERATION_OF, Operation][]) {
      if (operation === only) Object.assign(options, { [name]: given[name] ?? defaults[name] });
    }
    return { operation, input, options };
  }

  async #current({ signal }: ReadOptions = {}): Promise<Dataset> {
    const head = await this.#writer.timeline.head(signal);
    if (head.snapshot) return snapshotDataset(this.#writer.timeline.store, head.snapshot);
    await this.#writer.termsAt(head, signal);
    return datasetFrom([]);
  }

  async #track<T>(work: () => Promise<T>): Promise<T> {
    if (this.#closed) throw new LakegateError("invalid", `The table at ${this.location} was closed. Open it again.`);
    const running = work();
    this.#running.add(running);
    try {
      return await running;
    } finally {
      this.#running.delete(running);
    }
  }
}
