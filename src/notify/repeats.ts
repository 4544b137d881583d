/** A stream can raise one alert many times a second. The first goes at once, and the rest as one for each period. */

import type { Alert } from "./alert.ts";
import type { Raised } from "./compose.ts";

interface Period {
  readonly timer: NodeJS.Timeout;
  count: number;
  last: Raised | undefined;
}

export class Repeats {
  readonly #quietMs: number;
  readonly #send: (alert: Alert) => void;
  readonly #periods = new Map<string, Period>();

  constructor(quietMs: number, send: (alert: Alert) => void) {
    this.#quietMs = quietMs;
    this.#send = send;
  }

  add(alert: Raised): void {
    const { likeness } = alert;
    const period = this.#periods.get(likeness);
    if (period) {
      period.count++;
      period.last = alert;
      return;
    }
    this.#send(alert);
    if (this.#quietMs === 0) return;
    const timer = setTimeout(() => {
      if (this.#release(begun)) timer.refresh();
      else this.#periods.delete(likeness);
    }, this.#quietMs).unref();
    const begun: Period = { timer, count: 0, last: undefined };
    this.#periods.set(likeness, begun);
  }

  flush(): void {
    for (const period of this.#periods.values()) {
      clearTimeout(period.timer);
      this.#release(period);
    }
    this.#periods.clear();
  }

  /** False if nothing was held. */
  #release(period: Period): boolean {
    const { last, count } = period;
    if (!last) return false;
    Object.assign(period, { count: 0, last: undefined });
    const lines = [`This is the last of ${count} like it since the previous alert.`, ...last.lines];
    this.#send(count === 1 ? last : { ...last, lines, facts: { ...last.facts, count } });
    return true;
  }
}
