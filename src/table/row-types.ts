/** What `Table<R>` accepts and gives. With no row type, `R` is `object` and nothing is narrowed. */

import type { Row } from "../schema/types.ts";
import type { AlterOptions } from "../upkeep/alter.ts";

type Typed<R, Known, Unknown> = [keyof R] extends [never] ? Unknown : Known;

export type ColumnName<R> = Typed<R, keyof R & string, string>;

/** A column, or a field inside one. Only the column's name is checked. */
export type ColumnPath<R> = Typed<R, (keyof R & string) | `${keyof R & string}.${string}`, string>;

/** Mapped, so that a row typed by an interface also passes for a `Row`. */
export type ReadRow<R> = Typed<R, { [Name in keyof R]: R[Name] }, Row>;

/** A `bigint` column also takes a number, which is converted exactly or fails the write. */
type Written<Value> = Value extends bigint ? Value | number : Value;

/** A key, or a row of a partial update. */
export type PartOfRow<R> = Typed<R, { readonly [Name in keyof R]?: Written<R[Name]> | undefined }, object>;

/** Only the columns that may be null can be left out. */
export type WholeRow<R> = Typed<
  R,
  PartOfRow<R> & { readonly [Name in keyof R as null extends R[Name] ? never : Name]: Written<R[Name]> },
  object
>;

/** A whole row, or the key of a row to delete. */
export type UpsertedRow<R> = Typed<
  R,
  (WholeRow<R> & { readonly _hoodie_is_deleted?: boolean }) | (PartOfRow<R> & { readonly _hoodie_is_deleted: true }),
  object
>;

export type AlterOptionsFor<R> = Typed<
  R,
  Omit<AlterOptions, "retype" | "rename" | "drop"> & {
    readonly retype?: { readonly [Name in keyof R]?: string } | undefined;
    readonly rename?: { readonly [Name in keyof R]?: string } | undefined;
    readonly drop?: keyof R | readonly (keyof R)[] | undefined;
  },
  AlterOptions
>;
