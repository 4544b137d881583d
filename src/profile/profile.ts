import type { SuiteJson } from "../../validators/expectations/model.ts";
import { sensitiveColumns } from "../contract/columns.ts";
import { relationOf } from "../dataset/dataset.ts";
import { withSession } from "../engine/duckdb/session.ts";
import type { Dataset, ReadOptions } from "../plugin/index.ts";
import { type ColumnProfile, describeColumns } from "./describe.ts";
import { proposeExpectations } from "./propose.ts";

export interface ProfileOptions extends ReadOptions {
  /** The suite's name. The default is `profile`. */
  readonly name?: string | undefined;
  /** Columns that are only counted: none of their values appears in the profile or the suite. */
  readonly sensitive?: readonly string[] | undefined;
}

export interface Profile {
  readonly rowCount: number;
  readonly columns: readonly ColumnProfile[];
  /** Passes on these rows, and leaves room for the next ordinary batch. Read it before you rely on it. */
  readonly suite: SuiteJson;
}

/** Describes each column, and proposes a suite. */
export function profile(
  dataset: Dataset,
  { name = "profile", sensitive = [], signal }: ProfileOptions = {},
): Promise<Profile> {
  return withSession(signal, async (session) => {
    const relation = await relationOf(dataset, session);
    const hidden = sensitiveColumns(sensitive, relation.schema);
    const { rowCount, columns } = await describeColumns(session, relation, hidden);
    const expectations = proposeExpectations(rowCount, columns);
    return { rowCount, columns, suite: { name, id: null, expectations, meta: {}, notes: null } };
  });
}
