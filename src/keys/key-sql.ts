/** Narrow relations call a key's columns k0, k1… and its ordering columns o0, o1…, whatever the table calls them. */

import type { Column, KeyColumns } from "../contract/columns.ts";
import { field, type Schema } from "../schema/types.ts";

export function keyNames({ identity }: KeyColumns): string[] {
  return identity.map((_, index) => `k${index}`);
}

export function orderingNames({ ordering }: KeyColumns): string[] {
  return ordering.map((_, index) => `o${index}`);
}

export function narrowSchema(keys: KeyColumns): Schema {
  const columns = [...keys.identity, ...keys.ordering];
  return [...keyNames(keys), ...orderingNames(keys)].map((name, index) => field(name, (columns[index] as Column).type));
}

/** The select list that narrows the table's rows, which the query calls `alias`. */
export function narrow(keys: KeyColumns, alias: string): string {
  const columns = [...keys.identity, ...keys.ordering];
  return narrowSchema(keys)
    .map(({ name }, index) => `${alias}.${columns[index]?.sql} as ${name}`)
    .join(", ");
}

/** The condition that two narrow rows have one key or, with `wide`, that a table's row has a narrow row's key. */
export function sameKey(keys: KeyColumns, left: string, right: string, leftIs: "narrow" | "wide" = "narrow"): string {
  return keys.identity
    .map(({ sql }, index) => {
      const equals = index < keys.key.length ? "=" : "<=>";
      return `${left}.${leftIs === "wide" ? sql : `k${index}`} ${equals} ${right}.k${index}`;
    })
    .join(" and ");
}
