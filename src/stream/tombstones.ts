import { isUtf8 } from "node:buffer";
import { DELETE_MARKER } from "../contract/columns.ts";
import { jsonIn } from "../schema/json-shape.ts";

/**
 * A tombstone as the JSON of a row that deletes its key. The message's key is an object with the key's columns or, if
 * there is only one, its value as JSON or bare text. Undefined if it is neither.
 */
export function deleteMarkerFor(
  messageKey: Uint8Array | null | undefined,
  key: readonly string[],
): Uint8Array | undefined {
  const [column] = key;
  if (!messageKey?.length || column === undefined || !isUtf8(messageKey)) return undefined;
  const text = Buffer.from(messageKey).toString();
  // Parsed only to tell its kind. The text itself is passed on, with all of its digits.
  const parsed = jsonIn(text);
  const marked = (members: string): Uint8Array => Buffer.from(`{"${DELETE_MARKER}":true,${members}`);
  if (typeof parsed === "object" && parsed !== null) {
    return key.every((name) => hasValue(parsed, name.split("."))) ? marked(text.trimStart().slice(1)) : undefined;
  }
  // Control characters are the mark of a binary serializer.
  if (key.length > 1 || column.includes(".") || /\p{Cc}/u.test(text)) return undefined;
  const isLiteral = typeof parsed === "string" || /^-?(0|[1-9]\d*)$/.test(text);
  return marked(`${JSON.stringify(column)}:${isLiteral ? text : JSON.stringify(text)}}`);
}

function hasValue(value: unknown, [name, ...inner]: readonly string[]): boolean {
  if (value === null || value === undefined) return false;
  if (name === undefined) return true;
  return hasValue(Object.entries(value).find(([member]) => member.toLowerCase() === name.toLowerCase())?.[1], inner);
}
