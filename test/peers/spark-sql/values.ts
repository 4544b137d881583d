/** Awkward values of each type, as Spark SQL. They are the literals of generated expressions, and the rows they run on. */

import { sparkLiteral } from "../../../src/sql/index.ts";

const words = (text) => text.split(" ");
const texts = (...values) => values.map(sparkLiteral);
const casts = (type, text) => words(text).map((value) => `cast('${value}' as ${type})`);

export const VALUES = {
  bool: words("true false"),
  int: words("0 1 2 3 -1 -2 5 7 10 12 25 -15 100 255 -999 40000"),
  small: words("0Y 1Y -3Y 11Y 2S -20S 300S"),
  long: words("0L 1L -7L 86400L 1709210096L -1709210096L 3000000000L 9007199254740993L"),
  double: [
    ...words("0D 1D -1D 0.5D 2.5D -3.5D 1.005D 0.1D 0.285D 1234.5678D 1e7 1.5e-4 123456789.125D -1e15 1e300"),
    ...casts("double", "NaN Infinity -Infinity"),
  ],
  float: words("0F 1.5F -0.1F 2.5F 1234.5F 0.0001F"),
  money: casts("decimal(10,2)", "0 1 -1 0.05 2.5 -2.55 19.99 0.32 1234.56 99999999.99"),
  rate: casts("decimal(6,6)", "0 0.5 -0.125 0.000001 0.999999"),
  wide: casts("decimal(38,18)", "0 1 -0.5 3.141592653589793238 0.000000000000000001 12345678901234567890.5"),
  date: casts(
    "date",
    "2024-02-29 2024-01-31 2023-12-31 2021-01-03 2024-03-31 1970-01-01 1969-12-31 1900-03-01 1500-06-15",
  ),
  ts: casts(
    "timestamp",
    "2024-02-29T12:34:56.789 2024-01-31T00:00:00 2024-03-10T02:30:00 2023-11-05T01:30:00 1969-12-31T23:59:59.5 2024-03-31T23:59:59.999999 1900-01-01T12:00:10",
  ),
  ntz: casts("timestamp_ntz", "2024-02-29T12:34:56.5 1969-07-20T20:17:00 2024-01-31T00:00:00"),
  text: texts(
    ...[
      "",
      " ",
      "a",
      "abc",
      "Hello World",
      "  padded  ",
      "a,b,,c",
      "aaa",
      "line\n",
      "two\r\nlines",
      "\ttab",
      "Straße",
      "ΟΔΟΣ",
      "İi",
    ],
    ...[
      "cafe\u0301",
      "café",
      "茶碗 😀",
      "50%_off",
      "back\\slash",
      "it's",
      "$1",
      "AB-1234",
      "x@y.com",
      "Tymczak",
      "79927398713",
      "\u00a0x",
    ],
  ),
  numeric: texts(
    ...[
      "0",
      "1",
      "-1",
      "42",
      " 42 ",
      "+7",
      "007",
      "12.7",
      "-0.5",
      ".5",
      "5.",
      ".",
      "-",
      "1e3",
      "1E-2",
      "1.5d",
      "2f",
      "1_000",
      "1,5",
      "0x1F",
    ],
    ...[
      "NaN",
      "nan",
      "Infinity",
      "-inf",
      "2147483648",
      "9223372036854775808",
      "0.005",
      "1.995",
      "\t3\n",
      "",
      "true",
      "No",
      "y",
      "junk",
    ],
  ),
  moment: texts(
    ...[
      "2024-02-29",
      "2023-02-29",
      "2024-2-9",
      "2024-02",
      "2024",
      "20240229",
      " 2024-02-29 ",
      "2024-02-29 12:34:56",
      "2024-02-29T12:34:56.1234567",
    ],
    ...[
      "2024-02-29T12:34:56Z",
      "2024-02-29 12:34:56+05:30",
      "2024-02-29 12:34:56 America/New_York",
      "2024-02-29 12:34",
      "2024-02-29 24:00:00",
    ],
    ...[
      "2024-02-29 junk",
      "2024-02-29T",
      "02/29/2024",
      "29 Feb 2024",
      "29 FEBRUARY 2024",
      "2/9/24 1:05 PM",
      "0001-01-01",
      "2024-13-01",
      "",
      "junk",
    ],
  ),
  json: texts(
    ...[
      '{"a":1,"b":"x"}',
      '{"a":1.50,"b":null}',
      '{"a":{"b":[1, 2,3]},"c":true}',
      '{"a":[{"b":1},{"b":"two"},{}]}',
      "[1,2,3]",
      "[]",
      "{}",
    ],
    ...[
      "{'a':'single'}",
      '{"a":"\\u00e9\\n"}',
      '{"a":1e10}',
      '{"a":1,}',
      '{"a":',
      '{"a":1} extra',
      '{"A":2,"b":{"x": 1}}',
      "null",
      "7",
      "",
      "junk",
    ],
  ),
  binary: words("X'' X'00' X'616263' X'C3A9'"),
  ints: ["array(1, 2, 3)", "array(3, null, 1, 3)", "array(0)", "cast(array() as array<int>)", "array(null, -5, null)"],
  texts: ["array('a', 'b')", "array('', null, 'abc', 'a')", "cast(array() as array<string>)", "array('42', 'x', 'x')"],
  map: ["map('a', 1, 'abc', 2)", "map('', null, 'b', 0)", "cast(map() as map<string,int>)"],
  struct: [
    "named_struct('n', 1, 's', 'a')",
    "named_struct('n', int(null), 's', 'b')",
    "named_struct('n', 1, 's', string(null))",
  ],
};

const ROWS = 40;

/** Two columns of each kind, `int1` and `int2` and so on, that run through its values and NULL at different paces. */
export function sampleTable() {
  const kinds = Object.entries(VALUES);
  const rows = Array.from({ length: ROWS }, (_, row) => {
    const cells = kinds.flatMap(([, values], shift) =>
      [row + shift, row + 2 * Math.floor(row / 3) + 1].map((at) => values[at % (values.length + 1)] ?? "null"),
    );
    return `(${row}, ${cells.join(", ")})`;
  });
  return `select * from values ${rows.join(", ")} v(id, ${kinds.map(([kind]) => `${kind}1, ${kind}2`).join(", ")})`;
}
