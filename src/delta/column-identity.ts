/** What a column is known by through renames. */

import type { Field } from "../schema/types.ts";
import { FIELD_ID, MAPPED_ID } from "./column-mapping.ts";

/** Field metadata for a renamed column that has no id, as in another engine's table. */
export const FIRST_NAME = "lakegate.firstName";

export function idOf({ metadata }: Field): unknown {
  return metadata?.[MAPPED_ID] ?? metadata?.[FIELD_ID];
}

export function firstName({ name, metadata }: Field): string {
  return String(metadata?.[FIRST_NAME] ?? name);
}
