/** The side tables that one writer can reach, and how a parcel's contents get into them. */

import { readInput } from "../dataset/input.ts";
import type { SourcePart } from "../dataset/source.ts";
import type { Session } from "../engine/duckdb/session.ts";
import type { Relation } from "../engine/relation.ts";
import type { Store } from "../store/store.ts";
import type { Request } from "../write/request.ts";
import { ERROR_LAYOUT, MARKS_SCHEMA, packedSchema, unpackHeldRows } from "./error-rows.ts";
import { type Manifest, type Parcel, parcelRows } from "./parcel.ts";
import { folderName, type Place, type Places } from "./places.ts";
import { type SideSettings, SideTable } from "./side-table.ts";
import { STATISTICS_SUFFIX, type StatisticsRole, statisticsLayout } from "./statistics.ts";

export class SideTables {
  readonly places: Places;
  readonly #settings: SideSettings;
  readonly #open = new Map<string, SideTable>();

  constructor(places: Places, settings: SideSettings) {
    this.places = places;
    this.#settings = settings;
  }

  /** Undefined for a place that this writer was not given. */
  at(place: Place, role: "error" | StatisticsRole): SideTable | undefined {
    const id = JSON.stringify([place, role]);
    let table = this.#open.get(id);
    if (table) return table;
    const store = this.places.storeAt(place);
    if (!store) return undefined;
    if (role === "error") table = new SideTable(store, ERROR_LAYOUT, this.#settings);
    else {
      const suffix = STATISTICS_SUFFIX[role];
      table = new SideTable(
        suffix ? store.sibling(folderName(store) + suffix) : store,
        statisticsLayout(role),
        this.#settings,
      );
    }
    this.#open.set(id, table);
    return table;
  }

  /** The tables that a manifest is for. Those that this writer was not given are undefined. */
  addressed({ errors, statistics }: Manifest): (SideTable | undefined)[] {
    const roles = (Object.keys(STATISTICS_SUFFIX) as StatisticsRole[]).filter((role) => statistics?.rows[role].length);
    return [
      ...(errors ? [this.at(errors.place, "error")] : []),
      ...(statistics ? roles.map((role) => this.at(statistics.place, role)) : []),
    ];
  }
}

/** The write that takes a parcel's contents to one of the tables that it is for. */
export function deliveryTo(
  { layout }: SideTable,
  home: Store,
  parcel: Parcel,
  { errors, statistics }: Manifest,
  signal: AbortSignal | undefined,
): Request {
  const options = { idempotencyKey: parcel.instant, signal };
  if (layout.role !== "error") {
    const rows = statistics?.rows[layout.role] ?? [];
    return { operation: "insert", input: (session) => readInput(session, rows, { schema: layout.schema }), options };
  }
  const holding = errors?.holding;
  if (!holding) {
    const input = partOf(parcelRows(home, parcel, MARKS_SCHEMA));
    return { operation: "upsert", input, options: { ...options, partial: true } };
  }
  const input = partOf(unpackHeldRows(parcelRows(home, parcel, packedSchema(holding)), holding, parcel.instant));
  return { operation: "insert", input, options: { ...options, mergeSchema: true } };
}

function partOf(relation: Relation): (session: Session) => Promise<SourcePart[]> {
  return async () => [{ relation, origin: "typed", label: "the parcel" }];
}
