import { type ErrorKind, LakegateError, messageOf } from "../../errors.ts";
import { RAISED_PREFIX } from "../../sql/errors.ts";

/** DuckDB's error classes whose text can quote a row's value, and what to say in its place. */
const QUOTING_VALUES: Record<string, string> = {
  Conversion: "A value could not be converted to the type that the query needs",
  "Out of Range": "A value is out of range for its type",
  "Invalid Input": "The engine could not use a value or file that it was given",
};

const USERS_MISTAKES = new Set(["Parser", "Binder", "Catalog", "Syntax", "Permission", "Not implemented"]);

/** The bindings give only text, so this is the one place that reads an engine message to tell its kind. */
export function translateError(error: unknown): LakegateError {
  if (error instanceof LakegateError) return error;
  const text = messageOf(error).split("\n\nLINE ")[0] ?? "";
  const [, errorClass = "", rest = text] = /^(?:.*?: )??([A-Z][A-Za-z ]*) Error: (.*)$/s.exec(text) ?? [];
  if (rest.startsWith(RAISED_PREFIX)) return new LakegateError("invalid", rest.slice(RAISED_PREFIX.length));
  const summary = QUOTING_VALUES[errorClass];
  if (summary) return new LakegateError("invalid", `${summary}.`, { detail: rest });
  if (errorClass === "Out of Memory") {
    return new LakegateError(
      "system",
      `The engine ran out of memory. Raise its memory limit. (${rest.split("\n")[0]})`,
    );
  }
  const kind: ErrorKind = USERS_MISTAKES.has(errorClass) ? "invalid" : "system";
  return new LakegateError(kind, text, { cause: error });
}
