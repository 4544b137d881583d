import { CONTRACT_PROPERTY, type Contract, decodeContract } from "../contract/contract.ts";
import { type Action, commitPath, encodeCommit } from "../delta/actions.ts";
import { DeltaLog } from "../delta/log.ts";
import { applyCommit, type Snapshot } from "../delta/snapshot.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "./clock.ts";
import { putCommit, unknownOutcome } from "./put-commit.ts";
import { type CarriedState, type CommitRecord, commitInfoOf, INITIAL_STATE, recordIn } from "./record.ts";

/** The newest version of a table, as of `readAt`. */
export interface Head {
  /** Undefined before the first commit. */
  readonly snapshot: Snapshot | undefined;
  /** Undefined for a Delta table that has not been adopted. */
  readonly contract: Contract | undefined;
  readonly state: CarriedState;
  readonly readAt: number;
}

/**
 * Pruning the log frees old version numbers, and a put to one of those succeeds unseen. No log is pruned this young,
 * so a head this fresh cannot have been overtaken and pruned.
 */
const FRESH_MS = 60_000;

/** A table's sequence of commits: reads the newest and adds the next. */
export class Timeline {
  readonly store: Store;
  readonly clock: Clock;
  readonly log: DeltaLog;
  #known: Head | undefined;

  constructor(store: Store, clock: Clock) {
    this.store = store;
    this.clock = clock;
    this.log = new DeltaLog(store);
  }

  /** The last head that was read or written, which may be out of date. */
  get known(): Head | undefined {
    return this.#known;
  }

  async head(signal?: AbortSignal): Promise<Head> {
    const readAt = this.clock.now();
    const snapshot = await this.log.latest(signal);
    const known = this.#known;
    if (known && known.snapshot === snapshot) return { ...known, readAt };
    const state = snapshot ? await this.stateAt(snapshot) : INITIAL_STATE;
    return this.#remember(snapshot, state, readAt);
  }

  /** The state that the last commit of ours, at or before a version, handed on. */
  async stateAt(snapshot: Snapshot): Promise<CarriedState> {
    const adopted = CONTRACT_PROPERTY in snapshot.metadata.configuration;
    for (let version = snapshot.version; version >= 0; version--) {
      const actions = await this.log.commit(version);
      const state = actions && recordIn(actions)?.state;
      // Another engine has changed rows since, so the answers about them are out of date.
      if (state) return version === snapshot.version ? state : { ...state, metrics: {} };
      if (!actions || !adopted) break;
    }
    return INITIAL_STATE;
  }

  /** Commits the version after `base`. Resolves to the new head, or to undefined if another writer took it. */
  async publish(base: Head, record: CommitRecord, changes: readonly Action[]): Promise<Head | undefined> {
    let { readAt } = base;
    if (this.#isStale(readAt)) {
      const current = await this.head();
      if (current.snapshot?.version !== base.snapshot?.version) return undefined;
      readAt = current.readAt;
    }
    const version = (base.snapshot?.version ?? -1) + 1;
    const actions = [commitInfoOf(record, base.snapshot?.version), ...changes];
    const commit = { version, instant: record.instant, bytes: encodeCommit(actions) };
    const won = await putCommit(this.store, this.clock, commit);
    if (this.#isStale(readAt) && !(await this.#followsOn(version))) {
      throw unknownOutcome(this.store, commit, "this writer stalled, and the log may have been pruned meanwhile");
    }
    if (!won) return undefined;
    const snapshot = applyCommit(base.snapshot, version, actions);
    this.log.accept(snapshot);
    return this.#remember(snapshot, record.state, readAt);
  }

  #isStale(readAt: number): boolean {
    return this.clock.now() - readAt > FRESH_MS;
  }

  /** Pruning goes oldest first, so a version whose predecessor is there was never freed. */
  async #followsOn(version: number): Promise<boolean> {
    const witness = commitPath(version === 0 ? 1 : version - 1);
    try {
      if (await this.store.get(witness)) return true;
      return version === 0 && (await this.log.versions()).length === 1;
    } catch {
      return false;
    }
  }

  #remember(snapshot: Snapshot | undefined, state: CarriedState, readAt: number): Head {
    const known = this.#known;
    const text = snapshot?.metadata.configuration[CONTRACT_PROPERTY];
    // Plans are cached on the contract's identity, so keep it while its text stays the same.
    const unchanged = known && known.snapshot?.metadata.configuration[CONTRACT_PROPERTY] === text;
    const contract = unchanged ? known.contract : text ? decodeContract(text) : undefined;
    this.#known = { snapshot, contract, state, readAt };
    return this.#known;
  }
}
