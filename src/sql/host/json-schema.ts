import { createRequire } from "node:module";
import type * as Library from "@cfworker/json-schema";
import { invalid } from "../errors.ts";
import { remembered } from "./remembered.ts";

/** Undefined for text that is not JSON. */
function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isJson(text: string): boolean {
  return parsed(text) !== undefined;
}

/** This library interprets a schema. Others compile one to code, which a stored check must never become. */
export const jsonSchemaOf = remembered((text): Library.Validator => {
  const schema = parsed(text) as Library.Schema | undefined;
  if (typeof schema !== "object" || schema === null || Array.isArray(schema)) {
    throw invalid("A JSON Schema must be a JSON object.");
  }
  const { Validator } = createRequire(import.meta.url)("@cfworker/json-schema") as typeof Library;
  try {
    // The specification makes `format` a note, and not a test.
    return new Validator(schema, { formatAssertions: false });
  } catch (error) {
    throw invalid(`The JSON Schema is not valid: ${(error as Error).message}`);
  }
});

export function matchesJsonSchema(text: string, schema: string): boolean {
  const value = parsed(text);
  return value !== undefined && jsonSchemaOf(schema).validate(value).valid;
}
