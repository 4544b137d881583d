import { setImmediate } from "node:timers/promises";

const TURN_MILLISECONDS = 5;

/** Tasks go on one to a turn of the event loop, so that their pieces of work do not add up. */
let lastInLine: Promise<void> = Promise.resolve();

export interface Pace {
  (): Promise<void>;
  /** For loops so tight that even an idle await would show. */
  isDue(): boolean;
}

/** Makes a function to await between pieces of long synchronous work. It lets the event loop run when that is due. */
export function pacer(): Pace {
  let turnStart = performance.now();
  const isDue = (): boolean => performance.now() - turnStart >= TURN_MILLISECONDS;
  const pace = async (): Promise<void> => {
    if (!isDue()) return;
    lastInLine = lastInLine.then(() => setImmediate());
    await lastInLine;
    turnStart = performance.now();
  };
  return Object.assign(pace, { isDue });
}
