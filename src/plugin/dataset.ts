import type { Table as ArrowTable, RecordBatch } from "apache-arrow";
import type { Row, Schema } from "../schema/types.ts";

/** Rows that are read only when asked for. `for await` yields them as Arrow batches, without holding them all. */
export interface Dataset<R = Row> extends AsyncIterable<RecordBatch> {
  /** A query in which this dataset is `<TABLE_NAME>`. */
  sql(query: string, options?: SqlOptions): Dataset;
  /** The rows for which a Spark SQL predicate is true. */
  filter(predicate: string): Dataset<R>;

  schema(options?: ReadOptions): Promise<Schema>;
  count(options?: ReadOptions): Promise<number>;
  toArray(options?: ReadOptions): Promise<R[]>;
  toArrow(options?: ReadOptions): Promise<ArrowTable>;
  /** Saves the rows as one local file and resolves to their count. The file appears whole or not at all. */
  toFile(path: string, options?: FileOutputOptions): Promise<number>;
}

export interface SqlOptions {
  /** Other datasets, by the names that the query uses for them. */
  readonly views?: Readonly<Record<string, Dataset>> | undefined;
  /** DuckDB's dialect goes to the engine as written and can read and write files: use it only for SQL you trust. */
  readonly dialect?: "spark" | "duckdb" | undefined;
}

export interface ReadOptions {
  readonly signal?: AbortSignal | undefined;
}

export type FileFormat = "csv" | "tsv" | "json" | "jsonl" | "parquet";

export interface FileOutputOptions extends ReadOptions {
  /** The default follows the file's extension. */
  readonly format?: FileFormat | undefined;
  /**
   * In CSV and TSV, text that a spreadsheet would run as a formula gets a leading apostrophe. Set this to write text
   * unchanged, for a file that a program will read.
   */
  readonly rawText?: boolean | undefined;
}
