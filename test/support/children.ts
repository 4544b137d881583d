import { fork } from "node:child_process";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { projectRoot } from "./environment.ts";

/** Runs a script of test/peers until the test ends. `next` is its next message, or undefined once it has exited. */
export function startChild(script, args, env) {
  const child = fork(join(projectRoot, "test/peers", script), args.map(String), {
    env: { ...process.env, ...env },
    execArgv: [],
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  onTestFinished(() => child.kill("SIGKILL"));
  const errors = text(child.stderr);
  const closed = new Promise((resolve) => child.once("close", resolve));
  const messages = [];
  let wake = () => {};
  child.on("message", (message) => wake(messages.push(message)));
  async function next() {
    if (messages.length === 0) {
      const arrived = new Promise((resolve) => {
        wake = resolve;
      });
      await Promise.race([arrived, closed]);
    }
    if (messages.length === 0 && child.exitCode) throw new Error(await errors);
    return messages.shift();
  }
  return { next, send: (message) => child.send(message), kill: () => child.kill("SIGKILL") };
}
