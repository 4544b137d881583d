import { setImmediate } from "node:timers/promises";

const TURN_MILLISECONDS = 8;

/** Makes a function to await between pieces of long synchronous work. It lets the event loop run when that is due. */
export function pacer(): () => Promise<void> {
  let turnStart = performance.now();
  return async () => {
    if (performance.now() - turnStart < TURN_MILLISECONDS) return;
    await setImmediate();
    turnStart = performance.now();
  };
}
