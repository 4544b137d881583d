import { createRequire } from "node:module";
import type * as Library from "@cfworker/json-schema";
import { jsonIn } from "../../schema/json-shape.ts";
import { invalid } from "../errors.ts";
import { remembered } from "./remembered.ts";

export function isJson(text: string): boolean {
  return jsonIn(text) !== undefined;
}

/** This library interprets a schema. Others compile one to code, which a stored check must never become. */
export const jsonSchemaOf = remembered((text): Library.Validator => {
  const schema = jsonIn(text) as Library.Schema | undefined;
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
  const value = jsonIn(text);
  return value !== undefined && jsonSchemaOf(schema).validate(value).valid;
}
