/** Sending one alert to one service, with retries. */

import { setTimeout as sleep } from "node:timers/promises";
import { LakegateError } from "../errors.ts";
import type { Alert } from "./alert.ts";

export interface Channel {
  readonly name: string;
  /** The pause between two alerts that keeps within the service's rate limit. */
  readonly spacingMs: number;
  /** One try. It resolves to undefined if the service took the alert, and stops when the signal fires. */
  send(alert: Alert, signal: AbortSignal): Promise<Refusal | undefined>;
}

export interface Refusal {
  /** In our own words: a server's or a library's could quote the address or a secret. */
  readonly reason: string;
  readonly mayPass: boolean;
  /** How long the service asked us to wait. */
  readonly waitMs?: number | undefined;
}

export const DEFAULT_TIMEOUT_MS = 10_000;
const TRIES = 4;
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 60_000;

/** Throws if the service refuses for good or too often, or if `stop` fires first. */
export async function deliver(channel: Channel, alert: Alert, timeoutMs: number, stop: AbortSignal): Promise<void> {
  for (let tries = 1; ; tries++) {
    const refusal = await tryOnce(channel, alert, timeoutMs, stop);
    if (!refusal) return;
    const pause = Math.max(refusal.waitMs ?? 0, FIRST_PAUSE_MS * 2 ** (tries - 1) * (0.5 + Math.random() / 2));
    const goesOn = refusal.mayPass && tries < TRIES && pause <= LONGEST_PAUSE_MS;
    if (!goesOn || !(await rest(pause, stop))) {
      throw undelivered(channel, alert, `${refusal.reason}${tries > 1 ? `, after ${tries} tries` : ""}`);
    }
  }
}

/** False if the signal cut it short. */
export function rest(milliseconds: number, signal: AbortSignal): Promise<boolean> {
  return sleep(milliseconds, true, { signal }).catch(() => false);
}

export function undelivered({ name }: Channel, { trigger }: Alert, reason: string): LakegateError {
  return new LakegateError("system", `A ${trigger} alert by ${name} was not delivered: ${reason}.`);
}

async function tryOnce(
  channel: Channel,
  alert: Alert,
  timeoutMs: number,
  stop: AbortSignal,
): Promise<Refusal | undefined> {
  const attempt = new AbortController();
  const abort = (): void => attempt.abort();
  const timer = setTimeout(abort, timeoutMs);
  stop.addEventListener("abort", abort);
  try {
    stop.throwIfAborted();
    return await channel.send(alert, attempt.signal);
  } catch (error) {
    if (attempt.signal.aborted || stop.aborted) return { reason: "there was no answer in time", mayPass: true };
    const { code = "no code" } = error as NodeJS.ErrnoException;
    return { reason: `the connection failed (${code})`, mayPass: !/CERT|SIGNATURE/.test(code) };
  } finally {
    clearTimeout(timer);
    stop.removeEventListener("abort", abort);
  }
}
