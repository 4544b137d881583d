/** Files as people save them, read into a declared schema. files.test.ts has the forms of a CSV file's frame. */

import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { loadSuite } from "../../src/expectations/file.ts";
import { loadRules, resolveOptions } from "../../src/index.ts";
import { readProjectFile } from "../../src/project/config.ts";
import { saved } from "../support/environment.ts";
import { failure, readFile } from "./support.ts";

const SCHEMA = "name string, day date, price double";
const ROW = { name: "Zoë", day: "2026-02-03", price: -1234.5 };
const csv = ({ name, day, price } = ROW) => `name;day;price\n${name};${day};${price}\n`;
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

describe("data", () => {
  it.each([
    ["headers in another case and order", "a.csv", "PRICE, Day ,Name\n-1234.5,2026-02-03,Zoë\n"],
    ["a year with slashes", "a.csv", csv({ ...ROW, day: "2026/2/3" })],
    ["a month's name", "a.csv", csv({ ...ROW, day: "3 Feb 2026" })],
    ["gzip, a mark and CRLF", "a.csv.gz", gzipSync(`\ufeff${csv().replaceAll("\n", "\r\n")}`)],
    [
      "gzip in two members",
      "a.csv.gz",
      Buffer.concat([csv().slice(0, 9), csv().slice(9)].map((part) => gzipSync(part))),
    ],
    ["gzipped TSV", "a.tsv.gz", gzipSync(csv().replaceAll(";", "\t"))],
    ["gzipped JSON", "a.json.gz", gzipSync(JSON.stringify([ROW]))],
    ["gzipped JSON Lines", "a.jsonl.gz", gzipSync(`${JSON.stringify(ROW)}\r\n`)],
    ["numbers as JSON strings", "a.json", JSON.stringify({ ...ROW, price: "-1234.5" })],
  ])("is the same with %s", async (_, name, content) => {
    expect((await readFile(name, content, { schema: SCHEMA })).rows).toEqual([ROW]);
  });

  it.each([
    ["the day first", "a.csv", csv({ ...ROW, day: "03/02/2026" }), { dateOrder: "dmy" }],
    ["the month first", "a.json", JSON.stringify({ ...ROW, day: "2/3/2026" }), { dateOrder: "mdy" }],
    ["a decimal comma", "a.csv", csv({ ...ROW, price: "-1.234,5" }), { decimalSeparator: "," }],
    ["thousands", "a.csv", csv({ ...ROW, price: "-1,234.5" }), { decimalSeparator: "." }],
    ["a title of two cells", "a.csv", `Prices;May\n${csv()}`, { skipRows: 1 }],
    ["Excel's Unicode text", "a.tsv", utf16(csv().replaceAll(";", "\t")), { encoding: "utf-16le" }],
    ["big-endian UTF-16", "a.csv", utf16(csv()).swap16(), { encoding: "utf-16be" }],
    ["PowerShell's UTF-16", "a.json", utf16(JSON.stringify(ROW)), { encoding: "utf-16le" }],
    ["gzipped Latin-1", "a.jsonl.gz", gzipSync(Buffer.from(JSON.stringify(ROW), "latin1")), { encoding: "latin1" }],
  ])("with %s is refused until the option that it names is set", async (_, name, content, options) => {
    const { message } = await failure(readFile(name, content, { schema: SCHEMA }));
    expect(message).toContain(Object.keys(options)[0]);
    expect((await readFile(name, content, { schema: SCHEMA, ...options })).rows).toEqual([ROW]);
  });

  it.each([
    ...["(1234.5)", "1234.5-", "−1234.5", "$1234.5", "12%", "#DIV/0!", "１２"].map((text) => ["price", text]),
    ...["46056", "03/02/26", "2026-02-30"].map((text) => ["day", text]),
  ])("is refused where %s is %s", async (column, text) => {
    const { message } = await failure(readFile("a.csv", csv({ ...ROW, [column]: text }), { schema: SCHEMA }));
    expect(message).toMatch(new RegExp(`row 1 .*"${column}"`));
  });

  it.each([
    ["a.csv", gzipSync(csv()), /End its name in .gz/],
    ["a.csv.gz", csv(), /not gzip/],
    ["a.json", `[${JSON.stringify(ROW)},]`, /Remove the comma/],
  ])("in a mistaken %s is refused with the cause", async (name, content, reason) => {
    await expect(readFile(name, content, { schema: SCHEMA })).rejects.toThrow(reason);
  });
});

const RULE = { product_id: "p", table_name: "t", rule_type: "row_dq", rule: "a", expectation: "name <> 'Zoë'" };
const SUITE = { expectations: [{ type: "expect_column_to_exist", kwargs: { column: "Zoë" } }] };
const settings = async (config) => (await resolveOptions({ config })).name;
const PROJECT = "datasources:\n  landing:\n    location: Zoë\n";

describe.each([
  ["rules.csv", loadRules, `${Object.keys(RULE)},action_if_failed\n${Object.values(RULE)},drop\n`],
  ["rules.json", loadRules, `${JSON.stringify([{ ...RULE, action_if_failed: "drop" }], null, 2)}\n`],
  ["rules.sql", loadRules, "-- Names\nCONSTRAINT a EXPECT (name <> 'Zoë')\n"],
  ["suite.json", loadSuite, `${JSON.stringify(SUITE, null, 2)}\n`],
  ["hudi.properties", settings, "# Names\nhoodie.table.name=Zoë\n"],
  ["hudi.yaml", settings, "hoodie:\n  table.name: Zoë\n"],
  ["lakegate.yml", readProjectFile, PROJECT],
])("%s", (name, read, clean) => {
  it("is the same with a byte-order mark, other line ends and blank lines", async () => {
    const expected = await read(saved(name, clean));
    expect(JSON.stringify(expected)).toContain("Zoë");
    const forms = [`\ufeff${clean}`, clean.trim(), ...["\r\n", "\r", "\n\n"].map((end) => clean.replaceAll("\n", end))];
    for (const form of forms) expect(await read(saved(name, form))).toEqual(expected);
  });

  it("is refused in another encoding", async () => {
    for (const form of [utf16(clean), Buffer.from(clean, "latin1")]) {
      await expect(read(saved(name, form))).rejects.toThrow(/not UTF-8/);
    }
  });
});

it.each([
  [`\`\`\`yaml\n${PROJECT}\`\`\`\n`, /line 1: .*backquotes/],
  ['// Ours\n{\n"datasources": {}\n}', /line 1: .*start it with #/],
  ["suites:\n  a:\u00a0a.json\n  b: b.json\n", /line 2: .*no-break/],
  ["suites:\n\ta: a.json\n", /line 2: .*Indent with spaces/],
  [`${PROJECT}${PROJECT}`, /line 4: .*duplicate key/],
  [`${PROJECT}---\n${PROJECT}`, /line 4: .*second document/],
])("names the slip in the YAML %j", async (content, reason) => {
  await expect(readProjectFile(saved("lakegate.yml", content))).rejects.toThrow(reason);
});
