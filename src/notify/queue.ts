/** One channel's alerts, sent in order and in the background. */

import type { LakegateError } from "../errors.ts";
import type { Alert } from "./alert.ts";
import { type Channel, deliver, rest, undelivered } from "./channel.ts";
import { TRIGGERS } from "./options.ts";

const MOST_WAITING = 100;

export class Queue {
  readonly #channel: Channel;
  readonly #timeoutMs: number;
  readonly #onError: (error: LakegateError) => void;
  readonly #waiting: Alert[] = [];
  readonly #stop = new AbortController();
  #sending: Promise<void> | undefined;
  #sentAt = Number.NEGATIVE_INFINITY;

  constructor(channel: Channel, timeoutMs: number, onError: (error: LakegateError) => void) {
    this.#channel = channel;
    this.#timeoutMs = timeoutMs;
    this.#onError = onError;
  }

  /** When the queue is full, the oldest of the least urgent alerts gives way. */
  add(alert: Alert): void {
    this.#waiting.push(alert);
    if (this.#waiting.length > MOST_WAITING) {
      const ranks = this.#waiting.map(({ trigger }) => TRIGGERS.indexOf(trigger));
      const [lost] = this.#waiting.splice(ranks.indexOf(Math.max(...ranks)), 1);
      this.#onError(undelivered(this.#channel, lost as Alert, `${MOST_WAITING} others were waiting`));
    }
    this.#sending ??= this.#drain();
  }

  /** Waits for at most the time limit. What is still unsent then is reported. */
  async close(): Promise<void> {
    const timer = setTimeout(() => this.#stop.abort(), this.#timeoutMs);
    await this.#sending;
    clearTimeout(timer);
  }

  async #drain(): Promise<void> {
    const { signal } = this.#stop;
    while (this.#waiting.length > 0) {
      // Even a pause of no length lets the write that raised the alert go on first.
      const goesOn = await rest(Math.max(0, this.#sentAt + this.#channel.spacingMs - performance.now()), signal);
      const alert = this.#waiting.shift() as Alert;
      if (goesOn) await deliver(this.#channel, alert, this.#timeoutMs, signal).catch(this.#onError);
      else this.#onError(undelivered(this.#channel, alert, "the table was closed before its turn"));
      this.#sentAt = performance.now();
    }
    this.#sending = undefined;
  }
}
