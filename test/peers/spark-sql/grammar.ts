/** Typed expressions from a seed. In a shape, `{kind}` stands for an expression of that kind or for one of its choices. */

import { sparkLiteral } from "../../../src/sql/index.ts";
import { VALUES } from "./values.ts";

const shapes = (text) => text.trim().split(/\s*[;\n]\s*/);
const words = (text) => text.split(" ");
const quoted = (...values) => values.map(sparkLiteral);

const CHOICES = {
  whole: words("{int} {int} {long} {small}"),
  decimal: words("{money} {money} {rate} {wide} 0.5 100.0 -1.25"),
  number: words("{whole} {whole} {double} {decimal} {float}"),
  loose: words("{number} {number} {numeric}"),
  string: words("{text} {text} {text} {numeric} {moment}"),
  time: words("{date} {ts} {moment} {ntz}"),
  scalar: words("{number} {string} {date} {ts} {bool}"),
  any: words("{scalar} {scalar} {ints} {texts} {map} {struct} {ntz}"),
  compare: words("= != < <= > >= <=>"),
  few: words("0 1 2 3 -1 -2 5 small1"),
  places: words("0 1 2 -1 -2 4"),
  unit: words("year quarter month week day hour minute second millisecond"),
  span: [
    "1 day",
    "-3 days",
    "2 weeks",
    "1 month",
    "'13' month",
    "1 year",
    "36 hours",
    "1 day 2 hours",
    "'90 minutes'",
    "1.5 seconds",
  ],
  zone: quoted("UTC", "America/New_York", "Asia/Kolkata", "+02:00", "GMT-3"),
  like: quoted("%", "a%", "%a%", "_", "a_c", "%\\%%", "%\\_%", "%\\\\%", "", "____", "H%d", "%\n"),
  regex: [
    ...quoted(
      "a",
      "^a",
      "a$",
      "^$",
      "\\d+",
      "^\\d+$",
      "\\D",
      "\\w+",
      "\\W",
      "\\s",
      "^\\S+$",
      ".",
      "^.+$",
      "(?s)^.+$",
      "(?m)^\\w+$",
      "[a-c]+",
      "[^a-z]",
    ),
    ...quoted(
      "(?i)HELLO|É",
      "\\bc",
      "e\\b",
      "\\p{L}+",
      "\\p{Lu}",
      "\\P{Alpha}",
      "\\p{IsLatin}",
      "\\p{Punct}",
      "a*",
      "a+?",
      "a*+a",
      "(?>a+)b",
      "",
      ",",
    ),
    ...quoted(
      "(?=.*\\d)\\w",
      "^(?=.*\\d)(?!.*[a-z]$).{2,}$",
      "^(?!a)",
      "(?<!a)b",
      "(?<=\\d)-",
      "(.)\\1",
      "[a-z&&[^aeiou]]",
      "[\\d.-]",
      "[]a]",
      "\\Q$1\\E",
      "\\x41|\\u00e9",
      "a{2,}",
      "\\h",
      "e\\Z",
      "\\d\\z",
    ),
  ],
  grouped: quoted("(\\d+)", "(a)|b", "(\\w)(\\w)", "^(.*)$", "([a-z]*)", "(?<x>\\d)-?", "(\\s+)$", "(.)(?=\\1)"),
  replacement: quoted("", "X", "[$0]", "$1$1", "\\$", "\\\\", "$10"),
  written: quoted(
    "yyyy-MM-dd",
    "yy/M/d",
    "HH:mm:ss.SSS",
    "h:mm a",
    "EEE, d MMM yyyy",
    "EEEE MMMM",
    "D Q k K",
    "yyyyMMdd'T'HHmmssXXX",
    "SSSSSS Z z",
    "y G ''",
  ),
  read: quoted(
    ...[
      "yyyy-MM-dd",
      "yyyy-M-d",
      "yyyyMMdd",
      "yyyy-MM",
      "yyyy",
      "MM/dd/yyyy",
      "dd MMM yyyy",
      "d MMMM yyyy",
      "M/d/yy h:mm a",
      "yyyy-MM-dd HH:mm:ss",
    ],
    ...["yyyy-MM-dd'T'HH:mm:ssX", "yyyy-MM-dd HH:mm:ssXXX", "yyyy-MM-dd[ HH:mm[:ss]]", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSS"],
  ),
  path: quoted("$", "$.a", "$.b", "$.a.b", "$.a.b[1]", "$['a']", "$[0]", "$[*]", "$.a[*].b", "$.a[1].b", "a"),
};

const SHAPES = {
  bool: shapes(`
    {number} {compare} {number}; {number} {compare} {numeric}; decimal({int}) {compare} {numeric}; {string} {compare} {string}; {time} {compare} {time}; {bool} = {whole}; {bool} = {numeric}
    {ints} {compare} {ints}; {struct} {compare} {struct}; {binary} {compare} {binary}; {loose} between {number} and {number}; {date} not between {moment} and {ts}
    {loose} in ({whole}, {money}); {int} not in ({int}, null); {text} in ({text}, {text}); {date} in ({moment}, {date}); {any} is null; {any} is not null
    {bool} and {bool}; {bool} or {bool}; not {bool}; {bool} is true; {bool} is not false; {int} is distinct from {long}; isnan({loose})
    {string} like {like}; {string} not ilike {like}; {text} like any ({like}, {like}); {text} like all ({like}, {like}); {text} ilike any ({like}); {text} ilike all ({like})
    {text} like '%!%%' escape '!'; {string} rlike {regex}; {string} rlike {regex}; {string} rlike {regex}; contains({string}, {text}); startswith({string}, {text})
    endswith({string}, {text}); luhn_check({string}); boolean({loose}); try_cast({numeric} as boolean); array_contains({ints}, {whole}); array_contains({texts}, {text})
    arrays_overlap({ints}, {ints}); map_contains_key({map}, {text}); exists({ints}, x -> x > {int}); forall({texts}, x -> x != {text})
    {date} - {date} > interval 30 days; {ts} - {date} <= interval 36 hours`),
  int: shapes(`
    {int} + {int}; {int} - {small}; {int} * {few}; {int} % {int}; pmod({int}, {int}); - {int}; + {int}; abs({int}); {int} & {int}; {int} | {int}; {int} ^ {int}; ~ {int}
    shiftleft({int}, {int}); shiftright({int}, {few}); shiftrightunsigned({int}, {few}); try_add({int}, 2147483640); try_subtract({int}, {int}); try_multiply({int}, 100000)
    int({numeric}); int({double}); int({money}); int({bool}); try_cast({loose} as int); round({int}, {places}); bround({int}, {places}); length({scalar}); octet_length({string})
    bit_length({binary}); instr({string}, {text}); locate({text}, {string}, {few}); position('a' in {text}); find_in_set({text}, {text}); ascii({text}); levenshtein({text}, {text})
    regexp_count({string}, {regex}); regexp_instr({string}, {regex}); year({time}); quarter({time}); month({time}); weekofyear({time}); day({time}); dayofweek({time}); weekday({time})
    dayofyear({time}); hour({time}); minute({time}); second({time}); extract(week from {date}); date_part('dow_iso', {ts}); extract(yearofweek from {date}); datediff({time}, {time})
    unix_date({date}); int({date} - {date}); size({ints}); size({map}); array_size({texts}); {ints}[{few}]; get({ints}, {few}); element_at({ints}, -1); try_element_at({ints}, 2); {map}[{text}]
    element_at({map}, 'a'); {struct}.n; array_min({ints}); array_max({ints}); aggregate({ints}, {int}, (a, x) -> a + x); json_array_length({json}); nullif({int}, {loose})
    nullifzero({int}); zeroifnull({int}); nvl2({any}, {int}, {small}); case {int} when 1 then {int} when {numeric} then 2 end; from_json({json}, 'a int, b string').a`),
  small: shapes(
    "tinyint({numeric}); smallint({numeric}); try_cast({number} as tinyint); {small} % {small}; abs({small})",
  ),
  long: shapes(`
    {long} + {whole}; {long} - {long}; {long} % {whole}; {whole} div {whole}; {money} div {money}; bigint({loose}); bigint({ts}); try_cast({loose} as bigint); floor({double}); ceil({numeric})
    ceil({whole}); unix_timestamp({time}); unix_timestamp({moment}, {read}); unix_seconds({ts}); unix_millis({ts}); unix_micros({ts}); timestampdiff({unit}, {ts}, {time})
    array_position({ints}, {int}); shiftleft({long}, {few}); shiftrightunsigned({long}, {few}); coalesce({long}, {int}); aggregate({texts}, 0L, (a, x) -> a + length(x), a -> a * 2)`),
  double: shapes(`
    {double} + {loose}; {loose} - {double}; {numeric} * {number}; {whole} / {loose}; {double} / {number}; {double} % {loose}; pmod({double}, {number}); - {numeric}; abs({double})
    double({loose}); double({ts}); try_cast({numeric} as double); round({double}, {places}); round({numeric}); bround({double}, {places}); rint({loose}); sign({loose}); sqrt({loose})
    nanvl({double}, {number}); greatest({double}, {number}); least({double}, {number}, {number}); months_between({time}, {time}); months_between({ts}, {ts}, false); pi(); e()`),
  float: shapes(
    "float({loose}); {float} + {small}; {float} * {float}; round({float}, {places}); if({bool}, {float}, {small})",
  ),
  money: shapes(`
    {decimal} + {decimal}; {decimal} - {whole}; {decimal} * {decimal}; {whole} * {decimal}; {decimal} / {decimal}; {decimal} / {whole}; {decimal} % {decimal}; pmod({money}, {whole})
    - {money}; abs({decimal}); round({decimal}, {places}); bround({decimal}, {places}); floor({decimal}); ceil({decimal}); cast({loose} as decimal(10,2)); decimal({loose})
    try_cast({loose} as decimal(5,3)); coalesce({decimal}, {whole}); greatest({decimal}, {decimal}); extract(second from {ts})`),
  wide: shapes("cast({loose} as decimal(38,18)); {wide} + {decimal}; {wide} * {decimal}; {wide} / {decimal}"),
  date: shapes(`
    date({time}); to_date({time}); to_date({moment}, {read}); try_cast({moment} as date); date_add({time}, {int}); date_sub({date}, {small}); {date} + {int}; {date} - {int}
    add_months({time}, {few}); last_day({time}); next_day({date}, 'Tue'); trunc({time}, 'MM'); trunc({date}, 'week'); trunc({date}, 'day'); make_date(2024, {int}, {int})
    date_from_unix_date({int}); least({date}, {date}); date '2024-02-29'`),
  ts: shapes(`
    timestamp({time}); to_timestamp({moment}); to_timestamp({moment}, {read}); try_to_timestamp({moment}, {read}); timestamp({int}); timestamp({money}); {ts} + interval {span}
    {date} - interval {span}; {ts} + {few} * interval 1 day; date_trunc('{unit}', {time}); timestampadd({unit}, {few}, {ts}); timestamp_seconds({int}); timestamp_millis({int})
    timestamp_micros({long}); from_utc_timestamp({ts}, {zone}); to_utc_timestamp({ts}, {zone}); coalesce({date}, {ts}); make_timestamp(2024, 2, {int}, {few}, {int}, {money})`),
  ntz: shapes("cast({time} as timestamp_ntz); to_timestamp_ntz({moment}); {ntz} + interval {span}"),
  text: shapes(`
    string({any}); lower({string}); upper({string}); initcap({text}); trim({string}); ltrim({text}); rtrim({text}); trim(both 'a ' from {text}); trim(leading {text} from {text})
    btrim({text}, 'ac'); substring({scalar}, {few}); substr({string}, {int}, {few}); substring({text} from 2 for 3); left({string}, {few}); right({string}, {few})
    substring_index({string}, {text}, {few}); split_part({string}, {text}, -1); split_part({text}, ',', 2); overlay({text} placing {text} from {few}); overlay({text}, 'X', 2, {few})
    {scalar} || {scalar}; concat({text}, {text}, {int}); concat_ws({text}, {scalar}, {texts}); lpad({scalar}, {few}, {text}); rpad({text}, 7); repeat({text}, {few}); space({few})
    reverse({string}); replace({string}, {text}, {text}); replace({text}, 'a'); translate({string}, {text}, {text}); chr({whole}); soundex({text}); format_number({number}, {places})
    hex({whole}); hex({text}); hex({binary}); base64({binary}); base64(repeat({text}, 20)); md5({string}); sha1({text}); sha2({binary}, 256); typeof({scalar})
    regexp_extract({string}, {grouped}); regexp_extract({string}, {regex}, 0); regexp_substr({string}, {regex}); regexp_replace({string}, {regex}, '_')
    regexp_replace({string}, {grouped}, {replacement}); date_format({time}, {written}); from_unixtime({int}); from_unixtime({int}, {written}); dayname({date}); monthname({date})
    array_join({texts}, {text}); array_join({texts}, '-', {text}); {struct}.s; get_json_object({json}, {path}); get_json_object({json}, {path}); to_json(struct({scalar} as v, {ints} as w))
    to_json({map}); coalesce({text}, {number}); if({bool}, {date}, {text}); case when {bool} then {text} when {bool} then {int} end; {moment} + interval 1 day
    elt({places}, {text}, {int}); str_to_map({text}, '@', ',')['a']`),
  binary: shapes("binary({text}); unhex(hex({text})); unbase64(base64({binary})); {binary} || {binary}"),
  ints: shapes(`
    array({int}, {small}); array_remove({ints}, {int}); array_append({ints}, {int}); array_prepend({ints}, {int}); array_union({ints}, {ints}); array_intersect({ints}, {ints})
    array_except({ints}, {ints}); array_distinct({ints}); array_compact({ints}); sort_array({ints}); sort_array({ints}, false); array_sort({ints}); array_repeat({int}, {places})
    slice({ints}, 2, 2); slice({ints}, -2, 5); flatten(array({ints}, {ints})); sequence(1, {few}); sequence(0, 6, 2); reverse({ints}); concat({ints}, {ints}); map_values({map})
    transform({ints}, (x, i) -> x * i + {int}); filter({ints}, x -> x < {int}); zip_with({ints}, {texts}, (x, y) -> x + length(y)); cast({texts} as array<int>)
    array({struct}, {struct}).n; sort_array(array({struct}, {struct})).n; from_json({json}, 'array<int>')`),
  texts: shapes(`
    array({text}, {int}); split({string}, {regex}); split({text}, ','); split({text}, ''); split({moment}, '[-: ]', {few}); regexp_extract_all({string}, {grouped}); map_keys({map})
    json_object_keys({json}); sort_array({texts}); array_distinct({texts}); transform({ints}, x -> string(x)); map_entries({map}).key; map_values(from_json({json}, 'map<string,string>'))`),
  map: shapes(`
    map('k', {int}); map_from_arrays(array('x', 'y'), array({int}, {int})); map_from_entries(map_entries({map})); map_concat(map1, map('z', {int}))
    map_filter({map}, (k, v) -> v > {int}); transform_keys({map}, (k, v) -> k || '!'); transform_values({map}, (k, v) -> v + length(k))`),
  struct: shapes(`
    named_struct('n', {int}, 's', {text}); struct({int} as n, {text} as s); cast(struct({numeric} as a, {int} as b) as struct<n:int,s:string>); greatest({struct}, {struct})`),
};

/** Libraries differ in the last digit of these, so they stand only at the top, where a tolerance can absorb that. */
const INEXACT = shapes(`
  cbrt({loose}); exp({loose}); ln({loose}); log({loose}, {loose}); log2({loose}); log10({loose}); pow({loose}, {loose}); sin({money}); cos({money}); tan({money})
  asin({loose}); acos({loose}); atan({loose}); atan2({loose}, {loose}); degrees({loose}); radians({loose})`);

/** Every shape takes its turn at the top, with random operands to a depth of three. */
export function generateExpressions(seed, count) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const pick = (items) => items[below(items.length)];
  const expand = (shape, depth) => shape.replace(/(?<![a-zA-Z])\{([a-z]+)\}/g, (_, kind) => operand(kind, depth));
  const operand = (kind, depth) => {
    if (CHOICES[kind]) return expand(pick(CHOICES[kind]), depth);
    if (SHAPES[kind] && depth > 0 && below(10) < 3) return `(${expand(pick(SHAPES[kind]), depth - 1)})`;
    return below(4) === 0 ? `(${pick(VALUES[kind])})` : `${kind}${1 + below(2)}`;
  };
  const tops = [...Object.values(SHAPES).flat(), ...INEXACT];
  return Array.from({ length: count }, (_, index) => expand(tops[index % tops.length], 2));
}
