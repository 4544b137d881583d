import { createReadStream } from "node:fs";
import { extname } from "node:path";
import { buffer } from "node:stream/consumers";
import { LakegateError, messageOf } from "../errors.ts";
import { parseProperties } from "./properties.ts";
import { isQueryKey } from "./validator-keys.ts";

const MAX_BYTES = 2 ** 20;
const MAX_DEPTH = 16;

/** A file's keys and values, in order. Anything but JSON and YAML is read as Java properties. */
export async function readSettingsFile(path: string): Promise<[string, string][]> {
  const text = await readText(path);
  const entries = /^\.(json|ya?ml)$/i.test(extname(path))
    ? await parseTree(text, path)
    : await parseProperties(text, path);
  if (entries.length === 0) throw new LakegateError("invalid", `${path} holds no settings.`);
  assertNoLostValidators(entries, path);
  return entries;
}

/** The last of two equal keys wins, which for a validator's key would drop checks without a word. */
export function assertNoLostValidators(entries: readonly (readonly [string, string])[], source: string): void {
  const seen = new Map<string, string>();
  for (const [key, value] of entries) {
    if (key.includes("hoodie.precommit.") && (seen.get(key) ?? value) !== value) {
      throw new LakegateError(
        "invalid",
        `${source} sets ${key} twice. Join the values with ${isQueryKey(key) ? ";" : "commas"} under one key.`,
      );
    }
    seen.set(key, value);
  }
}

async function readText(path: string): Promise<string> {
  const bytes = await buffer(createReadStream(path, { end: MAX_BYTES })).catch((cause: NodeJS.ErrnoException) => {
    throw cause.code === "ENOENT"
      ? new LakegateError("not-found", `There is no settings file at ${path}.`, { cause })
      : new LakegateError("invalid", `Cannot read the settings file ${path}: ${messageOf(cause)}`, { cause });
  });
  if (bytes.length > MAX_BYTES) throw new LakegateError("invalid", `${path} is over the 1 MiB limit for settings.`);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new LakegateError("invalid", `${path} is not UTF-8 text. Save it as UTF-8.`, { cause });
  }
}

/** JSON is YAML. The failsafe schema keeps every scalar as it was written, so `0123` keeps its zero. */
async function parseTree(text: string, path: string): Promise<[string, string][]> {
  const { parseDocument } = await import("yaml");
  const document = parseDocument(text, { schema: "failsafe", customTags: ["null"], merge: true });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    // The parser's own message quotes the line, which may hold a secret.
    const cause = problem.code.toLowerCase().replaceAll("_", " ");
    throw new LakegateError(
      "invalid",
      `${path}, line ${problem.linePos?.[0].line}: not valid JSON or YAML (${cause}).`,
    );
  }
  let tree: unknown;
  try {
    tree = document.toJS();
  } catch {
    throw new LakegateError("invalid", `${path} has a YAML alias that is undefined or used too often.`);
  }
  if (typeof tree !== "object" || Array.isArray(tree)) {
    throw new LakegateError("invalid", `${path} must hold one object, whose keys are settings.`);
  }
  return flatten(tree, [], path);
}

function flatten(value: unknown, names: readonly string[], path: string): [string, string][] {
  const key = names.join(".");
  if (typeof value === "string") return [[key, value]];
  if (Array.isArray(value)) {
    if (value.some((item) => typeof item !== "string")) {
      throw new LakegateError("invalid", `${path}: the list under ${key} may hold only text. Quote each item.`);
    }
    // The line break ends any comment that a query finishes with.
    return [[key, value.join(isQueryKey(key) ? "\n;" : ",")]];
  }
  if (names.length > MAX_DEPTH) throw new LakegateError("invalid", `${path} nests more than ${MAX_DEPTH} levels deep.`);
  return Object.entries(value ?? {}).flatMap(([name, member]) => flatten(member, [...names, name], path));
}
