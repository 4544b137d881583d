/** One simulated process: its own clock and its own way to the store, on which anything can go wrong. */

import { LakegateError } from "../../src/errors.ts";

const MINUTE = 60_000;
const METHODS = ["get", "readRanges", "put", "putIfAbsent", "list", "delete", "upload", "localize"];
/** Faults go where they matter most, and not mostly to the many reads. */
const WEIGHTS = { putIfAbsent: 12, upload: 10, delete: 8, get: 1 };
const FAULTS = ["error", "error", "slow", "slow", "freeze", "freeze", "outage", "late", "death"];
/** On either side of each limit in the protocol: a claim, a fresh head, a lease, the cleaning interval. */
const STALLS = [3000, 7000, 55_000, 70_000, 9 * MINUTE, 12 * MINUTE, 150 * MINUTE];
export const INJECTED = "A simulated fault";

export class Process {
  /** What it is doing, for the audit to tie commits to. */
  operation;
  #world;
  #dead = false;
  #frozenUntil = 0;
  #failures = 0;
  #timers = 0;

  constructor(world, name, onDeath) {
    const { scheduler, dice } = world;
    this.#world = world;
    this.name = name;
    this.onDeath = onDeath;
    const skew = dice.below(10_000, `${name} skew`) - 5000;
    this.clock = {
      now: () => scheduler.now + skew,
      sleep: (milliseconds) => this.#wait(Math.ceil(milliseconds), "sleep"),
      schedule: (milliseconds, callback) => {
        let cancelled = false;
        const order = `${name} timer ${this.#timers++}`;
        const fire = () => {
          if (cancelled || this.#dead) return;
          if (scheduler.now < this.#frozenUntil) scheduler.at(this.#frozenUntil, order, fire);
          else callback();
        };
        scheduler.at(scheduler.now + milliseconds, order, fire);
        return () => {
          cancelled = true;
        };
      },
      randomBytes: (count) => dice.bytes(`${name} random`).subarray(0, count),
    };
    // Caches are keyed by location, and processes must not share them.
    this.store = this.#storeAt(`table-${name}`);
  }

  /** `side` is the name of a folder beside the table. */
  #storeAt(folder, side?) {
    return {
      location: this.#world.store.location.replace(/table$/, folder),
      stagingRoot: async () => this.#world.folder,
      sibling: (name) => this.#storeAt(`${name}-${this.name}`, name.replace(`-${this.name}`, "")),
      ...Object.fromEntries(METHODS.map((method) => [method, (...given) => this.#call(method, given, side)])),
    };
  }

  async #call(method, given, side) {
    const { dice, scheduler, faultsPerThousand } = this.#world;
    const target = [given[0]].flat()[0];
    const label = `${method} ${side ? `${side}/` : ""}${target?.path ?? target}`;
    const { operation } = this;
    const apply = (...actual) => this.#world.apply(method, actual, operation, side);
    const odds = faultsPerThousand * (WEIGHTS[method] ?? 3);
    const faultAt = (side) => {
      const question = `${this.name} ${side} ${label}`;
      return dice.below(1000, question) < odds ? dice.pick(FAULTS, question) : undefined;
    };

    await this.#wait(1 + dice.below(40, `${this.name} latency ${label}`), label);
    const before = this.#failures-- > 0 ? "error" : faultAt("before");
    if (before === "late" && method === "putIfAbsent") {
      // The request times out, and reaches the store all the same.
      scheduler.at(scheduler.now + dice.pick([30, 300, 20_000], label), `${this.name} late`, () =>
        apply(given[0], given[1]),
      );
    }
    // Deletes go in any order, so one that is cut short can leave any of its files.
    if (before && method === "delete") await apply(given[0].filter(() => dice.below(2, `${this.name} ${label}`)));
    await this.#suffer(before, label);
    const result = await apply(...given);
    await this.#suffer(faultAt("after"), label);
    return result;
  }

  async #suffer(fault, label) {
    if (!fault) return;
    const { dice, scheduler } = this.#world;
    this.#world.note(`${this.name} ${fault} at ${label}`, fault);
    if (fault === "death") {
      this.#dead = true;
      scheduler.kill(this);
      this.onDeath();
      return this.#wait(0, label);
    }
    if (fault === "slow" || fault === "freeze") {
      const stall = dice.pick(STALLS, `${this.name} stall ${label}`);
      if (fault === "freeze") this.#frozenUntil = Math.max(this.#frozenUntil, scheduler.now + stall);
      return this.#wait(stall, label);
    }
    if (fault === "outage") this.#failures = 10;
    if (this.operation) this.operation.suffered = true;
    throw new LakegateError("system", `${INJECTED}.`);
  }

  async #wait(milliseconds, label) {
    const { scheduler } = this.#world;
    for (let left = milliseconds; !this.#dead; left = this.#frozenUntil - scheduler.now) {
      await scheduler.wait(left, `${this.name} ${label}`, this);
      if (!this.#dead && scheduler.now >= this.#frozenUntil) return;
    }
    await scheduler.runEnded;
    throw new Error(`${this.name} is dead.`);
  }
}
