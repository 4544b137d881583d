import { type Command, InvalidArgumentError } from "commander";
import { names, repeated, usageError } from "../flags.ts";
import { signal } from "../interruption.ts";
import { addRevisionFlags, formatRevision, type RevisionFlags, runOnTable, tableCommand } from "../table-command.ts";

type ByColumn = Readonly<Record<string, string>>;

interface AlterFlags extends RevisionFlags {
  readonly retype?: ByColumn;
  readonly rename?: ByColumn;
  readonly drop?: readonly string[];
  readonly add?: readonly string[];
}

export function alterCommand(program: Command): void {
  const command = tableCommand(
    program,
    "alter",
    "retype, rename, drop or add columns",
    "lakegate alter lake/people --retype zip=string --rename mail=email",
    "lakegate alter lake/people --drop fax --add 'phone string'",
  )
    .option("--retype <column=type>", "every stored value must convert exactly (repeatable)", byColumn)
    .option("--rename <column=name>", "the key, ordering and sensitive columns follow (repeatable)", byColumn)
    .option("--drop <columns>", "remove these columns", names)
    .option("--add <ddl>", "new columns, null in stored rows (repeatable)", repeated)
    .action(alter);
  addRevisionFlags(command);
}

async function alter(location: string, flags: AlterFlags): Promise<void> {
  const { retype, rename, drop, add, force } = flags;
  if (!(retype || rename || drop || add)) throw usageError("Say what to change: --retype, --rename, --drop or --add.");
  const options = { retype, rename, drop, add: add?.join(", "), force, signal };
  await runOnTable(
    location,
    flags,
    "altering",
    (table) => table.alter(options),
    (report) => formatRevision(report, flags),
  );
}

function byColumn(pair: string, earlier: ByColumn = {}): ByColumn {
  const [, column, value] = /^([^=]+)=(.+)$/s.exec(pair) ?? [];
  if (!column || !value) throw new InvalidArgumentError("Give a column, then =, then its new type or name.");
  if (Object.hasOwn(earlier, column)) throw new InvalidArgumentError("That column is given twice.");
  return { ...earlier, [column]: value };
}
