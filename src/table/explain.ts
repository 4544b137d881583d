import { isDeepStrictEqual } from "node:util";
import { withSession } from "../engine/duckdb/session.ts";
import { LakegateError } from "../errors.ts";
import { type Explanation, explainPlan } from "../validation/explain.ts";
import { holdsKey, indexingOf } from "../write/indexing.ts";
import type { Writer } from "../write/writer.ts";

export async function explain(writer: Writer, signal: AbortSignal | undefined): Promise<Explanation[]> {
  const head = await writer.timeline.head(signal);
  const { snapshot, state } = head;
  const { contract } = await writer.termsAt(head, signal);
  if (!snapshot) {
    throw new LakegateError(
      "not-found",
      "The table has no columns yet, so its checks cannot be planned. Write to it first.",
    );
  }
  const { key, stored } = indexingOf(contract, snapshot);
  const isIndexed = (names: readonly string[]): boolean =>
    holdsKey(names, key) ||
    stored.some(({ columns }) =>
      isDeepStrictEqual(
        columns.map(({ name }) => name),
        names,
      ),
    );
  return withSession(signal, async (session) => {
    const views = await writer.views(session, writer.declaredChecks(contract, snapshot));
    const { sensitive } = writer.judging(session, contract, snapshot.schema, "");
    return explainPlan(writer.plan(contract, snapshot, views), state.metrics, isIndexed, sensitive);
  });
}
