import { describe, expect, it } from "vitest";
import { saved } from "../support/environment.ts";
import { COUNT, LIST, QUERIES, resolve, SINGLE } from "./support.ts";

const FIRST = `${COUNT} where name = 'Zoë'#0`;
const SECOND = String.raw`${COUNT} where phone rlike '\\D--'#0`;
const HEAD = `${LIST}=${SINGLE}\n`;
const PROPERTIES = String.raw`# rules
${HEAD}${QUERIES} = ${COUNT} \
    where name = 'Zoë'#0; \
    ${COUNT} where phone rlike '\\\\D--' \
    #0
hoodie.table.name: 0123
`;

describe("settings files", () => {
  it.each([
    ["a.properties", PROPERTIES],
    ["windows.properties", `\uFEFF${PROPERTIES.replaceAll("\n", "\r\n")}`],
    ["java.properties", PROPERTIES.replace("ë", "\\u00eb").replace("name = '", "name \\= '")],
    ["hudi-defaults.conf", PROPERTIES.replace(`${LIST}=`, `${LIST}   `)],
    ["a.json", JSON.stringify({ [LIST]: SINGLE, [QUERIES]: [FIRST, SECOND], "hoodie.table.name": "0123" }, null, "\t")],
    ["a.yaml", `${LIST}: [${SINGLE}]\n${QUERIES}: |\n  ${FIRST};\n  ${SECOND}\nhoodie:\n  table:\n    name: 0123\n`],
  ])("reads %s", async (name, content) => {
    const options = await resolve({ config: saved(name, content) });
    expect(options.validators.map((check) => check.name)).toEqual([FIRST, SECOND]);
    expect(options).toMatchObject({ name: "0123", notices: [] });
  });

  it("lets given settings win over the file's", async () => {
    const config = saved("a.properties", PROPERTIES);
    expect((await resolve({ config, settings: { "hoodie.table.name": "b" } })).name).toBe("b");
  });

  it.each([
    ["no continuation mark", `${HEAD}${QUERIES}=${COUNT}\n  where a = 1#0`, /line 3: .*end that line with a backslash/],
    ["a second query with no mark", `${HEAD}${QUERIES}=${COUNT}#0;\n${COUNT}#1`, /line 3: .*backslash/],
    ["a second class with no mark", `${LIST}=${SINGLE},\n  com.example.Mine`, /line 2: .*backslash/],
    ["a space after the mark", `${HEAD}${QUERIES}=${COUNT} \\ \n  where a = 1#0`, /nothing after it/],
    ["one mark too many", `${QUERIES}=${COUNT}#0 \\\n${HEAD}`, /joins the next setting/],
    ["a single backslash", `${HEAD}${QUERIES}=${COUNT} where a rlike '\\d'#0`, /line 2: .*needs four/],
    ["a line comment", `${HEAD}${QUERIES}=${COUNT} -- all \\\n where a = 1#0`, /-- comment/],
    ["a quoted value", 'hoodie.table.name="t"', /is in quotes/],
    ["a repeated key", `${HEAD}${QUERIES}=${COUNT}#0\n${QUERIES}=${COUNT}#1`, /twice/],
    ["UTF-16", Buffer.from(`\uFEFF${PROPERTIES}`, "utf16le"), /Save it as UTF-8/],
    ["nothing in it", "# to do\n", /holds no settings/],
    ["too much in it", `a.b=${"x".repeat(2 ** 20)}`, /1 MiB/],
  ])("names the cause for a properties file with %s", async (_, content, message) => {
    await expect(resolve({ config: saved("a.properties", content) })).rejects.toThrow(message);
  });

  it.each([
    ["a.properties", "my.password=hunter2\\uZZ"],
    ["a.properties", "my.password=\nhunter2"],
    ["a.properties", "hoodie.index.type=hunter2"],
    ["a.json", '{"my.password": "hunter2" "b": 1}'],
    ["a.yaml", "my.password: *hunter2"],
    ["a.yaml", "my.password: !hunter2 x"],
    ["a.yaml", "a: &hunter2\n  b: *hunter2"],
    ["a.yaml", "hunter2"],
  ])("refuses a broken %s without quoting its values: %j", async (name, content) => {
    const error = await resolve({ config: saved(name, content) }).catch((thrown) => thrown);
    expect(error.name).toBe("LakegateError");
    expect(`${error.message} ${error.cause}`).not.toContain("hunter2");
  });

  it("says when the file is missing", async () => {
    await expect(resolve({ config: "nowhere.properties" })).rejects.toMatchObject({ kind: "not-found" });
  });
});
