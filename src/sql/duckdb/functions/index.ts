import type { Form } from "../template.ts";
import { ARITHMETIC } from "./arithmetic.ts";
import { CHECKING_FORMS } from "./checking.ts";
import { COLLECTIONS } from "./collections.ts";
import { DATES } from "./dates.ts";
import { JSON_FORMS } from "./json.ts";
import { LOGIC } from "./logic.ts";
import { NUMBERS } from "./numbers.ts";
import { PATTERNS } from "./patterns.ts";
import { STRINGS } from "./strings.ts";

/** The DuckDB form of every scalar call that the typed tree can hold. */
export const FORMS: ReadonlyMap<string, Form> = new Map(
  Object.entries({
    ...LOGIC,
    ...ARITHMETIC,
    ...NUMBERS,
    ...STRINGS,
    ...PATTERNS,
    ...DATES,
    ...COLLECTIONS,
    ...JSON_FORMS,
    ...CHECKING_FORMS,
  }),
);
