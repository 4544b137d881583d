/** Simulated time. It moves only when every process is waiting for it, so a run depends on nothing but its seed. */

import { createHook } from "node:async_hooks";
import { createHash } from "node:crypto";

/** Chance that depends on the seed, on what is asked and on how often it was, but not on the order of other questions. */
export class Dice {
  #seed;
  #asked = new Map();

  constructor(seed) {
    this.#seed = seed;
  }

  bytes(question) {
    const count = this.#asked.get(question) ?? 0;
    this.#asked.set(question, count + 1);
    return createHash("sha256").update(`${this.#seed} ${question} ${count}`).digest();
  }

  below(limit, question) {
    return this.bytes(question).readUInt32LE() % limit;
  }

  pick(choices, question) {
    return choices[this.below(choices.length, question)];
  }
}

/** Kinds of Node resource that stand for something other than one piece of work which is about to finish. */
const NOT_WORK =
  /^(PROMISE|Timeout|TickObject|Microtask|FILEHANDLE|DIRHANDLE|MESSAGEPORT|WORKER|.*WRAP|.*REQUEST|DuckDBNapiRefReaper|ScalarFunctionMain)$/;

export class Scheduler {
  now = Date.UTC(2030, 0, 1);
  #events = [];
  #running = new Map();
  #killed = [];
  #endRun;
  /** What a killed process waits for. */
  runEnded = new Promise((resolve) => {
    this.#endRun = resolve;
  });
  /** Calls to the engine and the local disk, which take real time and no simulated time. */
  #realWork = new Map();
  #wake = () => {};
  #hook = createHook({
    init: (id, type) => NOT_WORK.test(type) || this.#realWork.set(id, type),
    before: (id) => this.#realWork.delete(id) && this.#wake(),
  });

  /** `owner` is the process that waits for it, if one does. Returns a function that cancels it. */
  at(time, order, run, owner) {
    const event = { time, order, run, owner };
    this.#events.push(event);
    this.#wake();
    return () => {
      this.#events = this.#events.filter((other) => other !== event);
    };
  }

  wait(milliseconds, order, owner) {
    return new Promise((resolve) => this.at(this.now + milliseconds, order, resolve, owner));
  }

  /** Stops waiting for a process, and ends its own waits at once. */
  kill(owner) {
    this.#killed.push(this.#running.get(owner));
    this.#running.delete(owner);
    for (const event of this.#events) if (event.owner === owner) event.run();
    this.#events = this.#events.filter((event) => event.owner !== owner);
    this.#wake();
  }

  start(owner, work) {
    const ended = work().finally(() => {
      this.#running.delete(owner);
      this.#wake();
    });
    this.#running.set(owner, ended);
  }

  /** Lets the killed processes fail, so that they close their files, as the system would have done for real ones. */
  async reap() {
    this.#endRun();
    await Promise.allSettled(this.#killed);
  }

  /** Starts processes, and runs until all have ended or been killed. */
  async run(begin) {
    this.#hook.enable();
    try {
      begin();
      for (await this.#settle(); this.#running.size > 0; await this.#settle()) {
        this.#events.sort((a, b) => a.time - b.time || (a.order < b.order ? -1 : 1));
        const event = this.#events.shift();
        this.now = Math.max(this.now, event.time);
        event.run();
      }
    } finally {
      this.#hook.disable();
    }
  }

  async #settle() {
    const isWaiting = (owner) => this.#events.some((event) => event.owner === owner);
    for (;;) {
      await new Promise(setImmediate);
      if (this.#realWork.size === 0 && [...this.#running.keys()].every(isWaiting)) return;
      await new Promise((resolve, reject) => {
        const hung = setTimeout(() => {
          const busy = [...this.#running.keys()].filter((owner) => !isWaiting(owner)).map(({ name }) => name);
          reject(new Error(`The run hangs on ${[...busy, ...this.#realWork.values()].join(", ")}.`));
        }, 60_000);
        this.#wake = () => resolve(clearTimeout(hung));
      });
    }
  }
}
