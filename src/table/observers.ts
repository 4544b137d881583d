/** Everyone who hears of one open table's work: its user's listeners, OpenTelemetry and alerts. */

import type { Alerts } from "../notify/alerts.ts";
import type { ReadOptions, Report } from "../plugin/index.ts";
import { folderName } from "../side/places.ts";
import { Events } from "../telemetry/events.ts";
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
  #alerts: Alerts | undefined;

  private constructor({ name, upkeep, on = {} }: TableOptions) {
    const { events } = this;
    this.#name = name;
    reportToOpenTelemetry(events);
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

  begin({ timeline, dryRun }: Writer, operation: Report["operation"], options: ReadOptions | undefined): WriteTrace {
    const { store, known } = timeline;
    const table = known?.snapshot?.metadata.name ?? this.#name ?? folderName(store);
    const write = { table, location: store.location, operation, dryRun };
    return new WriteTrace(this.events, write, known?.contract?.checks ?? [], options?.signal);
  }

  async close(): Promise<void> {
    await this.#alerts?.close();
  }
}
