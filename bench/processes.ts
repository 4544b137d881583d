import { execFile } from "node:child_process";
import { join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "..");

export type Command = readonly [program: string, ...args: string[]];

export interface RunOptions {
  /** Sent as JSON on standard input. */
  readonly input?: unknown;
  readonly env?: Readonly<Record<string, string>> | undefined;
  readonly limitMinutes?: number | undefined;
}

export const typescript = (path: string): Command => [process.execPath, "--import", "tsx", join(ROOT, path)];

/** Resolves to the last line that the program printed. */
export function run([program, ...args]: Command, { input, env, limitMinutes }: RunOptions = {}): Promise<string> {
  const options = {
    cwd: ROOT,
    env: { ...process.env, AWS_EC2_METADATA_DISABLED: "true", ...env },
    timeout: (limitMinutes ?? 0) * 60_000,
    maxBuffer: 2 ** 28,
  };
  return new Promise((succeed, fail) => {
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) return succeed(lastLine(stdout));
      process.stderr.write(stderr.slice(-4000));
      fail(new Error(error.killed ? `stopped after ${limitMinutes} minutes` : lastLine(stderr) || error.message));
    });
    // A program that ends without reading its input is reported above.
    child.stdin?.on("error", () => {}).end(JSON.stringify(input));
  });
}

const lastLine = (text: string): string => text.trimEnd().split("\n").at(-1) as string;
