import { type Command, Option } from "commander";
import type { Dataset, SqlOptions } from "../../plugin/index.ts";
import type { S3Options } from "../../store/s3/options.ts";
import { engineFromFlag, openWhereReadable } from "../cluster-flag.ts";
import { databaseOptions } from "../database-flags.ts";
import { fileOptions } from "../file-flags.ts";
import { addJsonFlag, addSnapshotFlags, examples, repeated, type SnapshotFlags } from "../flags.ts";
import { addUnmaskFlag, maskedIfHeld, type UnmaskFlag } from "../held-values.ts";
import { signal } from "../interruption.ts";
import { type Library, loadLibraryAndEngine } from "../library.ts";
import { withProgress } from "../progress.ts";
import { addOutputFlags, type OutputFlags, senderFor } from "../row-output.ts";
import { viewLocations } from "../side-flags.ts";
import { addSourceFlags, type SourceFlags } from "../source-flags.ts";
import { s3Options } from "../store-flags.ts";

interface QueryFlags extends Pick<SqlOptions, "dialect">, SnapshotFlags, SourceFlags, UnmaskFlag, OutputFlags {
  readonly schema?: string;
  readonly view?: readonly string[];
}

export function queryCommand(program: Command): void {
  const command = program
    .command("query")
    .description("run SQL on a table, a file, a folder of files or a database")
    .argument("<source>", "what the query calls <TABLE_NAME>")
    .argument("[sql]", "one Spark SQL query (default: every row)")
    .option("--schema <ddl>", "the columns of a file (default: inferred)")
    .option("--view <name=source>", "another table or file, under this name (repeatable)", repeated)
    .addOption(
      new Option("--dialect <dialect>", "duckdb runs the SQL as written, with access to your files").choices([
        "spark",
        "duckdb",
      ]),
    )
    .addHelpText(
      "after",
      examples(
        "lakegate query lake/people 'select region, count(*) from <TABLE_NAME> group by region'",
        "lakegate query lake/people --version 3 --output people.parquet",
        "lakegate query new.csv 'select * from <TABLE_NAME> left anti join stored using (id)' --view stored=lake/people",
      ),
    )
    .action(query);
  for (const add of [addOutputFlags, addUnmaskFlag, addSnapshotFlags, addSourceFlags, addJsonFlag]) add(command);
}

async function query(source: string, sql: string | undefined, flags: QueryFlags): Promise<void> {
  const { schema, version, asOf, dialect } = flags;
  const send = senderFor(flags);
  const s3 = s3Options(flags);
  const library = await loadLibraryAndEngine(flags);
  const rows = await withProgress("reading", async () => {
    const opened = await library.Dataset.open(source, {
      ...fileOptions(flags),
      ...databaseOptions(flags),
      schema,
      version,
      asOf,
      s3,
      engine: engineFromFlag(library, flags),
      signal,
    });
    const dataset = await maskedIfHeld(opened, flags);
    const views = await openViews(library, flags, s3);
    return sql === undefined ? dataset : dataset.sql(sql, { views, dialect });
  });
  await send(rows);
}

async function openViews(library: Library, flags: QueryFlags, s3: S3Options): Promise<Record<string, Dataset>> {
  const engine = engineFromFlag(library, flags);
  const views = new Map<string, Dataset>();
  for (const [name, source] of Object.entries(viewLocations(flags.view))) {
    views.set(name, await maskedIfHeld(await openWhereReadable(library, source, { s3, engine, signal }), flags));
  }
  return Object.fromEntries(views);
}
