/** Results go to standard output, and everything else to standard error. */

import { LakegateError } from "../errors.ts";

const { stdout, stderr } = process;

// Each write's own callback gets the error. With no listener, Node would also throw it.
for (const stream of [stdout, stderr]) stream.on("error", () => {});

/** Control characters, and the marks that reorder text. Either lets a row's value forge what a terminal shows. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}]/gu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

export function escapeControls(text: string, keep = ""): string {
  return text.replace(UNSAFE, (character) => {
    if (keep.includes(character)) return character;
    return SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

/** Exact in a pipe or file, and escaped on a terminal. Resolves to false once the reader has gone, as `head` does. */
export function write(text: string): Promise<boolean> {
  clearStatus();
  return new Promise((resolve, reject) => {
    stdout.write(stdout.isTTY ? escapeControls(text, "\n\t") : text, (error?: NodeJS.ErrnoException | null) => {
      if (!error || error.code === "EPIPE") resolve(!error);
      else reject(new LakegateError("system", `Cannot write to standard output: ${error.message}`, { cause: error }));
    });
  });
}

export async function print(text: string): Promise<void> {
  await write(`${text}\n`);
}

export function printJson(value: unknown): Promise<void> {
  return print(JSON.stringify(value, undefined, 2));
}

export function tell(message: string): void {
  clearStatus();
  stderr.write(`${escapeControls(message, "\n")}\n`);
}

export function notice(message: string): void {
  tell(`notice: ${message}`);
}

const ERASE_LINE = "\r\x1b[K";
let statusShown = false;

/** One line that is redrawn in place, and gives way to any other output. */
export function showStatus(line: string): void {
  stderr.write(ERASE_LINE + line.slice(0, (stderr.columns || 80) - 1));
  statusShown = true;
}

export function clearStatus(): void {
  if (statusShown) stderr.write(ERASE_LINE);
  statusShown = false;
}

export async function flush(): Promise<void> {
  await Promise.all([stdout, stderr].map((stream) => new Promise((resolve) => stream.write("", resolve))));
}
