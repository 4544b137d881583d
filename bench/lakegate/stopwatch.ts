import { monotonicMs, type Timing } from "../job.ts";

const TICK_MS = 2;

/** Times the work, and the longest gap between the ticks of a timer that runs beside it. */
export async function timed(work: () => Promise<unknown>): Promise<Required<Timing>> {
  const startedAt = monotonicMs();
  let lastTick = startedAt;
  let stallMs = 0;
  const tick = (): void => {
    const now = monotonicMs();
    stallMs = Math.max(stallMs, now - lastTick);
    lastTick = now;
  };
  const timer = setInterval(tick, TICK_MS);
  await work().finally(() => clearInterval(timer));
  tick();
  return { ms: lastTick - startedAt, startedAt, stallMs };
}
