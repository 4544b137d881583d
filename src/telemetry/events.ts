/** What a table tells of its work. Alerts and OpenTelemetry hear the same events as any other listener. */

import { LakegateError } from "../errors.ts";
import type { Check, CheckResult, Report, ValidationFailedError } from "../plugin/index.ts";

/** One call of a verb that commits. All of its events hold this same object. */
export interface WriteInfo {
  readonly table: string;
  readonly location: string;
  readonly operation: Report["operation"];
  readonly dryRun: boolean;
}

export type Step =
  "reading" | "waiting" | "screening" | "merging" | "writing" | "checking" | "publishing" | "recording";

export interface Timed {
  readonly write: WriteInfo;
  /** Milliseconds since 1970. */
  readonly startTime: number;
  readonly durationMs: number;
}

export interface Judged extends Timed {
  readonly report: Report;
  /** The checks as they were declared, with their priorities and labels. */
  readonly declared: readonly Check[];
}

export interface TableEvents {
  start: Omit<Timed, "durationMs">;
  /** A step has ended. A write that loses a race repeats some. */
  step: Timed & { readonly step: Step };
  /** One for each check in the final report. */
  check: Timed & { readonly result: CheckResult };
  /** Follows `committed` or `passed` if a check warned. */
  warned: Judged & { readonly warnings: readonly CheckResult[] };

  // Every write ends with exactly one of these six.
  committed: Judged;
  passed: Judged;
  duplicate: Judged;
  rejected: Judged & { readonly error: ValidationFailedError };
  /**
   * Also raised, with no `start`, by a stream that stops between batches. `cancelled`: the caller's signal stopped the
   * write, other than by a time limit, and nothing was committed.
   */
  failed: Timed & { readonly error: unknown; readonly cancelled: boolean };
  /** A staged write was not published. */
  discarded: Timed;

  /** A fault that failed no write. */
  error: { readonly source: "upkeep" | "alert" | "listener"; readonly error: unknown };
}

export type EventName = keyof TableEvents;
export type Listener<Name extends EventName> = (event: TableEvents[Name]) => unknown;
export type Listeners = { readonly [Name in EventName]?: Listener<Name> | undefined };

/** Unlike Node's emitter, this one never throws at whoever emits, and ignores an error that nobody listens for. */
export class Events {
  readonly #listeners: { [Name in EventName]: readonly Listener<Name>[] } = {
    start: [],
    step: [],
    check: [],
    warned: [],
    committed: [],
    passed: [],
    duplicate: [],
    rejected: [],
    failed: [],
    discarded: [],
    error: [],
  };

  /** Gives the function that removes the listener. */
  on<Name extends EventName>(name: Name, listener: Listener<Name>): () => void {
    const all: { [Each in Name]: readonly Listener<Each>[] } = this.#listeners;
    if (!Object.hasOwn(all, name)) {
      throw new LakegateError("invalid", `There is no event "${name}". The events are ${Object.keys(all).join(", ")}.`);
    }
    if (typeof listener !== "function")
      throw new LakegateError("invalid", `A listener for ${name} must be a function.`);
    const own: Listener<Name> = (event) => listener(event);
    all[name] = [...all[name], own];
    return () => {
      all[name] = all[name].filter((other) => other !== own);
    };
  }

  onEach(listeners: Listeners): void {
    for (const [name, listener] of Object.entries(listeners)) {
      if (listener !== undefined) this.on(name as EventName, listener as Listener<EventName>);
    }
  }

  emit<Name extends EventName>(name: Name, event: TableEvents[Name]): void {
    for (const listener of this.#listeners[name]) {
      const call = async (): Promise<unknown> => listener(event);
      call().catch((error: unknown) => {
        if (name !== "error") this.emit("error", { source: "listener", error });
      });
    }
  }
}
