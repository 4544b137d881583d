/** Finding, creating or adopting the table at a location. */

import { collectValidators } from "../contract/checks.ts";
import { assertPartitionsNotSensitive, keyColumns, sensitiveColumns } from "../contract/columns.ts";
import type { Contract } from "../contract/contract.ts";
import { isReachable } from "../dataset/delta-scan.ts";
import { holdsHudiTable } from "../dataset/hudi/detect.ts";
import { clusterOf } from "../dataset/spark/engine.ts";
import { shapeActions } from "../delta/metadata.ts";
import type { Snapshot } from "../delta/snapshot.ts";
import { withSession } from "../engine/duckdb/session.ts";
import { LakegateError } from "../errors.ts";
import type { Check, Schema } from "../plugin/index.ts";
import { SideOutbox } from "../side/outbox.ts";
import { Places } from "../side/places.ts";
import { SideTables } from "../side/side-tables.ts";
import { openStore } from "../store/open.ts";
import type { Store } from "../store/store.ts";
import { systemClock } from "../timeline/clock.ts";
import { type Draft, readDraft, writeDraft } from "../timeline/draft.ts";
import { Instant } from "../timeline/instant.ts";
import { INITIAL_STATE } from "../timeline/record.ts";
import { type Head, Timeline } from "../timeline/timeline.ts";
import { findVersion } from "../upkeep/find-version.ts";
import { assertRunnable, planChecks } from "../validation/plan.ts";
import { shapeFromDraft } from "../write/target-shape.ts";
import { viewSources } from "../write/views.ts";
import { type Terms, Writer } from "../write/writer.ts";
import { assertAdoptable } from "./adoption.ts";
import { assertAgrees, describeTable, draftOf, listOf, schemaOf } from "./definition.ts";
import type { TableOptions } from "./options.ts";
import { setContract } from "./set-contract.ts";

export type OpenMode = "create" | "open" | "open-or-create";

export async function openWriter(location: string | Store, options: TableOptions, mode: OpenMode): Promise<Writer> {
  const { signal, dryRun = false } = options;
  const given = collectValidators(options.validators);
  const store = await openStore(location, options);
  const cluster = clusterOf(options.engine);
  if (cluster && !isReachable(store.location)) {
    throw new LakegateError("unsupported", `A cluster cannot reach ${store.location}. Use a shared disk or S3.`);
  }
  const timeline = new Timeline(store, options.clock ?? systemClock);
  const views = viewSources(options);
  const sides = new SideTables(await Places.open(store, options), { clock: timeline.clock, upkeep: options.upkeep });
  const head = await timeline.head(signal);
  if (head.snapshot && mode === "create") throw alreadyExists(store);

  let unstored: Draft | undefined;
  if (!head.snapshot && mode !== "open") {
    if (await holdsHudiTable(store, signal)) {
      const message = `${store.location} is a Hudi table, which Lakegate only reads. Copy it with Table.import or \`lakegate import\`.`;
      throw new LakegateError("invalid", message);
    }
    const draft = draftOf(options, given.checks, store.location, await readDraft(store, signal));
    const schema = schemaOf(options);
    if (dryRun) unstored = draft;
    if (schema) {
      const created = await createWithSchema(timeline, head, draft, schema, options);
      if (!created && mode === "create") throw alreadyExists(store);
    } else if (!dryRun) await writeDraft(store, draft, signal);
  }

  const termsAt = termsReader(store, options, { checks: given.checks, mayAdopt: mode === "open-or-create", unstored });
  const terms = await termsAt(timeline.known as Head, signal);
  const writer = new Writer({
    timeline,
    queue: typeof location === "string" ? store.location : store,
    termsAt,
    findVersion,
    checks: given.checks,
    code: new Map([...collectValidators(options.available).code, ...given.code]),
    // Those that the contract names follow it from here on, through a rename for one.
    sensitive: (listOf(options.sensitive) ?? []).filter((name) => !terms.contract.sensitive.includes(name)),
    settings: Object.freeze({ ...options.settings }),
    dryRun,
    views,
    cluster,
    outbox: new SideOutbox(timeline, sides),
  });
  const known = timeline.known as Head;
  const { guarded, tableType, retention } = options;
  if (mode === "open-or-create" && known.snapshot && !known.contract && (guarded || tableType || retention)) {
    await setContract(writer, { guarded, tableType, retention, signal });
  }
  return writer;
}

export async function tableExists(location: string | Store, options: TableOptions): Promise<boolean> {
  const store = await openStore(location, options);
  const { snapshot } = await new Timeline(store, systemClock).head(options.signal);
  return snapshot !== undefined || (await readDraft(store, options.signal)) !== undefined;
}

/** Resolves to false if another writer created the table first. */
async function createWithSchema(
  timeline: Timeline,
  head: Head,
  draft: Draft,
  schema: Schema,
  { dryRun, signal }: TableOptions,
): Promise<boolean> {
  const instant = new Instant(timeline, "create");
  const shape = shapeFromDraft(draft, schema, instant.id);
  keyColumns(draft.contract, shape.schema, shape.partitionColumns);
  sensitiveColumns(draft.contract.sensitive, shape.schema);
  assertPartitionsNotSensitive(draft.contract, shape.partitionColumns, shape.schema);
  assertRunnable(planChecks(draft.contract.checks, shape.schema));
  if (dryRun) return true;
  const record = { ...instant.record(), state: INITIAL_STATE };
  instant.expectCommit(signal);
  const publish = (): Promise<Head | undefined> => timeline.publish(head, record, shapeActions(undefined, shape));
  if (await instant.committing([], publish).finally(() => instant.end())) return true;
  await timeline.head();
  return false;
}

/** The stored terms, joined with this writer's options. Their identity is kept for as long as the metadata's is. */
function termsReader(
  store: Store,
  options: TableOptions,
  own: { readonly checks: readonly Check[]; readonly mayAdopt: boolean; readonly unstored: Draft | undefined },
): Writer["termsAt"] {
  const { location } = store;
  let last: { readonly metadata: unknown; readonly terms: Terms } | undefined;
  /** The id of the table whose stored contract the options were found to agree with. */
  let agreed: string | undefined;
  let adoptable: Snapshot | undefined;
  return async ({ snapshot, contract: stored }, signal) => {
    if (!snapshot) {
      const draft = own.unstored ?? (await readDraft(store, signal));
      if (!draft) {
        throw new LakegateError(
          "not-found",
          `There is no table at ${location}. Check the path, or create one with Table.create or \`lakegate write\`.`,
        );
      }
      assertAgrees(options, draft, undefined, location);
      return { contract: draft.contract, draft, schema: schemaOf(options) };
    }
    if (last?.metadata !== snapshot.metadata) {
      const contract: Contract = stored ?? draftOf(options, own.mayAdopt ? own.checks : [], location).contract;
      const adopts = !stored && own.mayAdopt && contract.key.length + contract.checks.length > 0;
      // An adoption changes these two, and once the options have agreed the table is free to be altered.
      const expected = !stored && own.mayAdopt ? { ...options, tableType: undefined, retention: undefined } : options;
      if (!stored || agreed !== snapshot.metadata.id) {
        assertAgrees(expected, describeTable(snapshot, contract, location), snapshot.schema, location);
      }
      if (stored) agreed = snapshot.metadata.id;
      last = { metadata: snapshot.metadata, terms: { contract, adopts } };
    }
    const { terms } = last;
    if (terms.adopts && adoptable !== snapshot) {
      await withSession(signal, (session) => assertAdoptable(session, store, snapshot, terms.contract));
      adoptable = snapshot;
    }
    return terms;
  };
}

function alreadyExists({ location }: Store): LakegateError {
  return new LakegateError("invalid", `A table already exists at ${location}. Use Table.open or Table.openOrCreate.`);
}
