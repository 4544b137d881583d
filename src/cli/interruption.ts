import { constants } from "node:os";

const controller = new AbortController();

/** Fires on Ctrl-C or SIGTERM. Its reason is an `Interrupted`. */
export const signal: AbortSignal = controller.signal;

export class Interrupted extends Error {
  /** As a shell reports a process that this signal ended. */
  readonly status: number;

  constructor(name: NodeJS.Signals) {
    super(`Stopped by ${name}.`);
    this.status = 128 + constants.signals[name];
  }
}

/** The first signal lets the work clean up after itself. A second one does not wait. */
export function abortOnSignals(): void {
  for (const name of ["SIGINT", "SIGTERM"] as const) {
    process.on(name, () => {
      const interrupted = new Interrupted(name);
      if (signal.aborted) process.exit(interrupted.status);
      controller.abort(interrupted);
    });
  }
}
