import type { Input } from "../dataset/input.ts";
import { LakegateError } from "../errors.ts";
import type { Operation } from "../plugin/index.ts";
import type { Request } from "../write/request.ts";
import { assertWriteOptions, OPERATION_OF } from "./option-checks.ts";
import type { WriteDefaults, WriteOptions } from "./options.ts";

/** A call of a writing verb, checked, and with the table's defaults filled in. */
export function requestOf(
  operation: Operation,
  input: Input | string,
  defaults: WriteDefaults,
  given: WriteOptions = {},
): Request {
  assertWriteOptions(operation, given);
  if (typeof input === "string" && operation !== "delete") {
    throw new LakegateError("invalid", `${operation} takes rows, not text. For a file, pass await Dataset.open(path).`);
  }
  const options: WriteOptions = {
    ...given,
    mergeSchema: given.mergeSchema ?? defaults.mergeSchema,
    onUnconvertible: given.onUnconvertible ?? defaults.onUnconvertible,
  };
  for (const [name, only] of Object.entries(OPERATION_OF) as [keyof typeof OPERATION_OF, Operation][]) {
    if (operation === only) Object.assign(options, { [name]: given[name] ?? defaults[name] });
  }
  return { operation, input, options };
}
