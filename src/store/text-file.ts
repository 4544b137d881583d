/** Small files that people write. */

import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { LakegateError, messageOf } from "../errors.ts";

export async function readText(path: string, holding: string, mostMiB = 1): Promise<string> {
  const most = mostMiB * 2 ** 20;
  const bytes = await buffer(createReadStream(path, { end: most })).catch((cause: NodeJS.ErrnoException) => {
    throw cause.code === "ENOENT"
      ? new LakegateError("not-found", `There is no ${holding} file at ${path}.`, { cause })
      : new LakegateError("invalid", `Cannot read the ${holding} file ${path}: ${messageOf(cause)}`, { cause });
  });
  if (bytes.length > most)
    throw new LakegateError(
      "invalid",
      `${path} is over the ${mostMiB} MiB limit for ${holding === "suite" ? "a suite" : holding}.`,
    );
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new LakegateError("invalid", `${path} is not UTF-8 text. Save it as UTF-8.`, { cause });
  }
}

/** JSON is YAML. The failsafe schema keeps every scalar as it was written, so `0123` keeps its zero. */
export async function parseTree(
  text: string,
  path: string,
  schema: "failsafe" | "core" = "failsafe",
): Promise<unknown> {
  const { parseDocument } = await import("yaml");
  // The parser does not take a lone carriage return for a line break, though both formats do.
  const document = parseDocument(text.replace(/\r\n?/g, "\n"), {
    schema,
    intAsBigInt: true,
    customTags: ["null"],
    merge: true,
  });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    // The parser's own message quotes the line, which may hold a secret.
    const cause = problem.code.toLowerCase().replaceAll("_", " ");
    throw new LakegateError(
      "invalid",
      `${path}, line ${problem.linePos?.[0].line}: not valid JSON or YAML (${cause}).`,
    );
  }
  try {
    return document.toJS({
      reviver: (_, value) => (typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : value),
    });
  } catch {
    throw new LakegateError("invalid", `${path} has a YAML alias that is undefined or used too often.`);
  }
}
