/** Where a table's side tables are. */

import type { Contract } from "../contract/contract.ts";
import type { Check } from "../plugin/index.ts";
import { openStore, type StoreOptions } from "../store/open.ts";
import { checkSiblingName } from "../store/paths.ts";
import type { Store } from "../store/store.ts";

/**
 * A plain name is a folder beside the table, and is stored in a new table's contract. A path, a URL or a store holds for
 * this writer only. `true` is the default name, and `false` is no such table.
 */
export type SideOption = string | Store | boolean;

export interface SideOptions {
  /** Where dropped and quarantined rows go. The default is `<table>_error`. */
  readonly errorTable?: SideOption | undefined;
  /** Gets a row for each attempt. The default is `<table>_stats` if some check has an `action`, and otherwise none. */
  readonly statsTable?: SideOption | undefined;
}

export type Place = { readonly sibling: string } | { readonly location: string };

const SUFFIX = { errorTable: "_error", statsTable: "_stats" } as const;

/** The part of the options that a contract can hold. */
export function storableSides(options: SideOptions): Pick<Contract, "errorTable" | "statsTable"> {
  const entries = (["errorTable", "statsTable"] as const).flatMap((name) => {
    const option = options[name];
    if (option === undefined || isLocation(option)) return [];
    return [[name, typeof option === "string" ? checkSiblingName(option) : option]];
  });
  return Object.fromEntries(entries);
}

export function folderName({ location }: Pick<Store, "location">): string {
  return location.split(/[\\/]/).findLast(Boolean) ?? location;
}

export class Places {
  readonly #home: Store;
  readonly #options: SideOptions;
  readonly #given: ReadonlyMap<SideOption, Store>;

  private constructor(home: Store, options: SideOptions, given: ReadonlyMap<SideOption, Store>) {
    this.#home = home;
    this.#options = options;
    this.#given = given;
  }

  static async open(home: Store, options: SideOptions & StoreOptions): Promise<Places> {
    const given = new Map<SideOption, Store>();
    for (const option of [options.errorTable, options.statsTable]) {
      if (option !== undefined && isLocation(option)) given.set(option, await openStore(option as string, options));
      else if (typeof option === "string") checkSiblingName(option);
    }
    return new Places(home, { errorTable: options.errorTable, statsTable: options.statsTable }, given);
  }

  errors(contract: Contract): Place | undefined {
    return this.#place("errorTable", this.#options.errorTable ?? contract.errorTable ?? true);
  }

  statistics(contract: Contract, checks: readonly Check[]): Place | undefined {
    const hasAction = checks.some((check) => check.kind !== "code" && check.action !== undefined);
    return this.#place("statsTable", this.#options.statsTable ?? contract.statsTable ?? hasAction);
  }

  /** This writer's place, the contract's and the default one, any of which may have been written to. */
  every(name: keyof SideOptions, contract: Contract): Place[] {
    const isWholeBucket = /^s3:\/\/[^/]+$/.test(this.#home.location);
    const options = new Set([this.#options[name] ?? false, contract[name] ?? false, !isWholeBucket]);
    return [...options].flatMap((option) => this.#place(name, option) ?? []);
  }

  /** Undefined for a location that this writer was not given: a table's files must not send it anywhere else. */
  storeAt(place: Place): Store | undefined {
    if ("sibling" in place) return this.#home.sibling(place.sibling);
    return [...this.#given.values()].find(({ location }) => location === place.location);
  }

  #place(name: keyof SideOptions, option: SideOption): Place | undefined {
    if (option === false) return undefined;
    if (option === true) return { sibling: folderName(this.#home) + SUFFIX[name] };
    const given = this.#given.get(option);
    return given ? { location: given.location } : { sibling: option as string };
  }
}

function isLocation(option: SideOption): boolean {
  return typeof option === "string" ? /[\\/:]/.test(option) : typeof option === "object";
}
