import { BOOLEAN } from "../../types.ts";
import { as, type Forms, host } from "../template.ts";

export const CHECKING_FORMS: Forms = {
  is_json: as(host("is_json", "$0"), BOOLEAN),
  matches_json_schema: as(host("matches_json_schema", "$0", "$1"), BOOLEAN),
  is_datetime: as(host("is_datetime", "$0"), BOOLEAN),
  matches_strftime: as(host("matches_strftime", "$0", "$1"), BOOLEAN),
};
