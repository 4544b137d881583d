/** Listens to a table's events, and sends the alerts that its writer asked for. */

import type { Events, WriteInfo } from "../telemetry/events.ts";
import { DEFAULT_TIMEOUT_MS } from "./channel.ts";
import { failureAlert, type Policy, type Raised, startAlert, verdictAlert } from "./compose.ts";
import { checkedAlert } from "./option-checks.ts";
import type { AlertOptions, Trigger } from "./options.ts";
import { Queue } from "./queue.ts";
import { Repeats } from "./repeats.ts";
import { channelOf } from "./services.ts";

const URGENT: readonly Trigger[] = ["failure", "rejection", "drop"];
const QUIET_MS = 60_000;
/** Whoever changes a contract or restores a table is there to see how it went. */
const INGESTS = ["upsert", "insert", "overwrite", "delete", "replay"];

export class Alerts {
  readonly #routes: readonly { readonly policy: Policy; readonly repeats: Repeats; readonly queue: Queue }[];

  constructor(events: Events, alerts: readonly AlertOptions[]) {
    this.#routes = alerts.map((given) => {
      const options = checkedAlert(given);
      const { type, timeoutMs = DEFAULT_TIMEOUT_MS, quietMs = type === "webhook" ? 0 : QUIET_MS } = options;
      const { on = type === "pagerduty" ? URGENT : [...URGENT, "warning" as const] } = options;
      const queue = new Queue(channelOf(options), timeoutMs, (error) =>
        events.emit("error", { source: "alert", error }),
      );
      return { policy: { ...options, on }, queue, repeats: new Repeats(quietMs, (alert) => queue.add(alert)) };
    });
    const verdict = this.#listener(verdictAlert);
    events.onEach({
      start: this.#listener(startAlert),
      failed: this.#listener(failureAlert),
      committed: verdict,
      passed: verdict,
      duplicate: verdict,
      rejected: verdict,
    });
  }

  async close(): Promise<void> {
    for (const { repeats } of this.#routes) repeats.flush();
    await Promise.all(this.#routes.map(({ queue }) => queue.close()));
  }

  #listener<Event extends { readonly write: WriteInfo }>(
    compose: (event: Event, policy: Policy) => Raised | undefined,
  ): (event: Event) => void {
    return (event) => {
      if (event.write.dryRun || !INGESTS.includes(event.write.operation)) return;
      for (const { policy, repeats } of this.#routes) {
        const alert = compose(event, policy);
        if (alert) repeats.add(alert);
      }
    };
  }
}
