import { type Command, Option } from "commander";
import { describeMonitor } from "../../../validators/drift/words.ts";
import type { ContractChange, TableContract } from "../../index.ts";
import type { Check } from "../../plugin/index.ts";
import { addCheckFlags, type CheckFlags, optionsFromFlags } from "../check-flags.ts";
import {
  addEngineFlags,
  addJsonFlag,
  type EngineFlags,
  examples,
  type JsonFlag,
  names,
  repeated,
  usageError,
} from "../flags.ts";
import { signal } from "../interruption.ts";
import { loadLibrary, using } from "../library.ts";
import { addMonitorFlags } from "../monitor-flags.ts";
import { withProgress } from "../progress.ts";
import { indent } from "../render/words.ts";
import { addStoreFlags, type StoreFlags, s3Options } from "../store-flags.ts";
import { escapeControls, print, printJson } from "../terminal.ts";

interface SetFlags
  extends Pick<ContractChange, "key" | "keyScope" | "ordering" | "tableType" | "retention">,
    CheckFlags,
    EngineFlags,
    StoreFlags,
    JsonFlag {
  readonly remove?: readonly string[];
  readonly replace?: boolean;
  readonly fromNowOn?: boolean;
  readonly guard?: boolean;
  readonly unmask?: readonly string[];
}

export function contractCommand(program: Command): void {
  const showExample = "lakegate contract show lake/people";
  const setExample = "lakegate contract set lake/people --check 'select count(*) from <TABLE_NAME> where age < 0#0'";
  const contract = program
    .command("contract")
    .description("show or change the key and checks that a table stores")
    .addHelpText("after", examples(showExample, setExample));

  const showCommand = contract
    .command("show")
    .description("show a table's schema, key and checks")
    .argument("<table>", "the table's folder")
    .addOption(new Option("--typescript [name]", "print the type of its rows instead").preset("Row").conflicts("json"))
    .addHelpText("after", examples(showExample, `${showExample} --typescript Person`))
    .action(show);
  for (const add of [addStoreFlags, addJsonFlag]) add(showCommand);

  const exportCommand = contract
    .command("export")
    .description("print, as JSON, all that lakegate/preflight needs to check rows before they are sent")
    .argument("<table>", "the table's folder")
    .addHelpText("after", examples("lakegate contract export lake/people"))
    .action(exportContract);
  for (const add of [addStoreFlags, addJsonFlag]) add(exportCommand);

  const setCommand = contract
    .command("set")
    .summary("change checks and settings, or adopt another engine's Delta table")
    .description("Add, replace or remove checks. The stored rows must pass a check before it is added.")
    .argument("<table>", "the table's folder")
    .option("--remove <name>", "remove the check with this name (repeatable)", repeated)
    .option("--replace", "remove every stored check that is not given again")
    .option("--from-now-on", "do not run the added checks on the stored rows")
    .option("--unmask <columns>", "stop masking these columns", names)
    .option("--key <columns>", "give a key to a table that has none; stored rows must obey it", names)
    .addOption(new Option("--key-scope <scope>", "where that key is unique").choices(["table", "partition"]))
    .option("--ordering <columns>", "with --key: of two rows with one key, the higher value here wins", names)
    .addOption(new Option("--table-type <type>", "how rows are replaced").choices(["merge-on-read", "copy-on-write"]))
    .option("--retention <time>", "how long old versions are kept, such as '30 days'")
    .option("--error-table <name>", "the folder beside the table that gets held rows")
    .option("--no-error-table", "keep no dropped rows")
    .option("--stats-table <name>", "the folder beside the table that gets a row per attempt")
    .option("--no-stats-table", "record no attempts")
    .option("--guard", "make other engines refuse to write to the table")
    .option("--no-guard", "let other engines write to the table, unchecked")
    .addHelpText(
      "after",
      examples(
        setExample,
        "lakegate contract set lake/people --config hudi.properties --replace",
        "lakegate contract set lake/from-spark --key id --ordering ts --guard",
        "lakegate contract set lake/people --remove no-mass-delete --sensitive email,phone",
      ),
    )
    .action(set);
  for (const add of [addCheckFlags, addMonitorFlags, addStoreFlags, addEngineFlags, addJsonFlag]) add(setCommand);
}

async function show(location: string, flags: StoreFlags & JsonFlag & { readonly typescript?: string }): Promise<void> {
  const { Table } = await loadLibrary();
  await using(Table.open(location, { s3: s3Options(flags), signal }), async (table) => {
    if (flags.typescript !== undefined) return print(await table.rowType(flags.typescript));
    const contract = await table.contract();
    await (flags.json ? printJson(contract) : print(formatContract(contract)));
  });
}

async function exportContract(location: string, flags: StoreFlags): Promise<void> {
  const { Table } = await loadLibrary();
  await using(Table.open(location, { s3: s3Options(flags), signal }), async (table) =>
    printJson(await table.exportContract({ signal })),
  );
}

async function set(location: string, flags: SetFlags): Promise<void> {
  const library = await loadLibrary(flags);
  const { remove, replace, fromNowOn, guard: guarded, unmask } = flags;
  // The validators are the change, so the table is opened without them. The rest of the settings must agree with it.
  const { validators = [], sensitive: _, ...options } = await optionsFromFlags(library, flags, { location });
  const masks = flags.sensitive !== undefined || unmask !== undefined;
  const settings = {
    key: flags.key ?? options.key,
    keyScope: flags.keyScope ?? options.keyScope,
    ordering: flags.ordering ?? options.ordering,
    tableType: flags.tableType,
    retention: flags.retention,
    errorTable: flags.errorTable,
    statsTable: flags.statsTable,
    guarded,
  };
  const sets = Object.values(settings).some((value) => value !== undefined);
  if (validators.length === 0 && !remove && !replace && !masks && !sets) {
    throw usageError(
      "Say what to change: --check, --rules, --suite, --drift, --config, --plugin, --remove, --sensitive, --key or another of --help.",
    );
  }
  await using(library.Table.open(location, { ...options, s3: s3Options(flags) }), async (table) => {
    const sensitive = masks ? maskedColumns((await table.contract()).sensitive, flags) : undefined;
    const change = { ...settings, validators, remove, replace, sensitive, fromNowOn, signal };
    const report = await withProgress("checking", () => table.setContract(change));
    if (flags.json) return printJson(report);
    const headline = report.outcome === "committed" ? `Committed version ${report.version}.` : "No new version.";
    await print(`${headline} The contract is now:\n\n${formatContract(await table.contract())}`);
  });
}

/** `--sensitive` only adds, so that masking one column never uncovers another. */
function maskedColumns(stored: readonly string[], { sensitive = [], unmask = [] }: SetFlags): string[] {
  const columns = new Map([...stored, ...sensitive].map((name) => [name.toLowerCase(), name]));
  for (const name of unmask) {
    if (!columns.delete(name.toLowerCase())) throw usageError(`The column ${name} is not masked.`);
  }
  return [...columns.values()];
}

function formatContract(contract: TableContract): string {
  const { key, keyScope, checks } = contract;
  const list = (columns: readonly string[]) => columns.join(", ") || "none";
  const facts = {
    name: contract.name,
    schema: contract.schema ?? "inferred from the first accepted write",
    key: key.length > 0 ? `${list(key)} (unique in ${keyScope === "table" ? "the table" : "each partition"})` : "none",
    ordering: list(contract.ordering),
    partitions: list(contract.partitionBy),
    type: contract.tableType,
    guarded: contract.guarded ? "yes" : "no: other engines can write, unchecked",
    retention: contract.retention,
    sensitive: list(contract.sensitive),
    checks: checks.length || "none",
  };
  const lines = Object.entries(facts).map(([label, value]) => escapeControls(`${label.padEnd(12)}${value}`));
  return [...lines, ...checks.map(formatCheck).map(indent)].join("\n");
}

function formatCheck(check: Check): string {
  const meaning = meaningOf(check);
  const name = escapeControls(check.name);
  return meaning === undefined ? name : `${name}\n${indent(escapeControls(meaning))}`;
}

function meaningOf(check: Check): string | undefined {
  if (check.kind === "code") return "a custom validator, which each writer must load";
  if (check.kind === "row") return `every row: ${check.predicate} (else ${check.action ?? "fail"})`;
  if (check.kind === "monitor") return describeMonitor(check) + (check.test ? ` (else ${check.action ?? "fail"})` : "");
  // A default name says all there is to say.
  if (check.name.includes(check.sql)) return undefined;
  const { sql, expect, scope, labels, action = "fail" } = check;
  if (expect.kind === "verdict") return `${labels?.expectation ?? sql} (else ${action}; scope: ${scope})`;
  return `${sql} (must be ${expect.kind === "value" ? expect.value : expect.kind}; scope: ${scope})`;
}
