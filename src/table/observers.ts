/** Everyone who hears of one open table's work: its user's listeners, OpenTelemetry and alerts. */

import type { Alerts } from "../notify/alerts.ts";
import type { ReadOptions, Report } from "../plugin/index.ts";
import { folderName } from "../side/places.ts";
import { Events, type WriteInfo } from "../telemetry/events.ts";
import { reportToOpenTelemetry } from "../telemetry/open-telemetry.ts";
import { WriteTrace } from "../telemetry/trace.ts";
import type { Writer } from "../write/writer.ts";
import { assertTableOptions } from "./option-checks.ts";
import type { TableOptions } from "./options.ts";

export class Observers {
  readonly events = new Events();
  /** The table's `upkeep` option, whose failures also become events. */
  readonly upkeep: TableOptions["upkeep"];
  readonly #name: string | undefined;
  readonly #told = new WeakSet<object>();
  #alerts: Alerts | undefined;

  private constructor({ name, upkeep, on = {} }: TableOptions) {
    const { events } = this;
    this.#name = name;
    reportToOpenTelemetry(events);
    const remember = ({ error }: { readonly error: unknown }): unknown =>
      error instanceof Object && this.#told.add(error);
    events.onEach({ failed: remember, rejected: remember });
    events.onEach(on);
    this.upkeep = upkeep !== false && {
      onError(error) {
        events.emit("error", { source: "upkeep", error });
        return upkeep?.onError?.(error);
      },
    };
  }

  /** Comes before the table is opened, so that a faulty alert leaves nothing behind. */
  static async of(options: TableOptions): Promise<Observers> {
    assertTableOptions(options);
    const observers = new Observers(options);
    if (options.alerts?.length) {
      const { Alerts } = await import("../notify/alerts.ts");
      observers.#alerts = new Alerts(observers.events, options.alerts);
    }
    return observers;
  }

  begin(writer: Writer, operation: Report["operation"], options: ReadOptions | undefined): WriteTrace {
    const stored = writer.timeline.known?.contract?.checks ?? [];
    return new WriteTrace(this.events, this.#describe(writer, operation), stored, options?.signal);
  }

  /** A stream that dies between batches must be heard of too. One that dies of a write has been already. */
  streamStopped(writer: Writer, operation: Report["operation"], error: unknown): void {
    if (this.#told.has(error as object)) return;
    const write = this.#describe(writer, operation);
    this.events.emit("failed", { write, startTime: Date.now(), durationMs: 0, error, cancelled: false });
  }

  async close(): Promise<void> {
    await this.#alerts?.close();
  }

  #describe({ timeline: { store, known }, dryRun }: Writer, operation: Report["operation"]): WriteInfo {
    const table = known?.snapshot?.metadata.name ?? this.#name ?? folderName(store);
    return { table, location: store.location, operation, dryRun };
  }
}
