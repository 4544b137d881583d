import { describe, expect, it } from "vitest";
import { PreCommitValidator } from "../../src/plugin/index.ts";
import { saved, tempFolder } from "../support/environment.ts";
import { COUNT, LIST, resolve } from "./support.ts";

const METHOD = "validateRecordsBeforeAndAfter() {}";
const IMPORT = 'import { PreCommitValidator, singleResult } from "lakegate";';
const REQUIRE = 'const { PreCommitValidator } = require("lakegate");';
const classNamed = (type, name) => `class ${type} extends PreCommitValidator { name = "${name}"; ${METHOD} }`;
const names = (validators) => validators.map(({ name }) => name);

describe("plugins", () => {
  it.each([
    ["a.ts", `${IMPORT} const n: number = 1; export ${classNamed("A", "a")}`],
    ["a.mjs", `${IMPORT} await null; export default ${classNamed("A", "a")}`],
    ["a.js", `${IMPORT} export default [new (${classNamed("A", "a")})()];`],
    ["a.cjs", `${REQUIRE} module.exports = ${classNamed("A", "a")};`],
    ["b.cjs", `${REQUIRE} module.exports = { A: ${classNamed("A", "a")}, helper() {} };`],
  ])("loads %s against this copy of the package, even beside another", async (file, source) => {
    const folder = tempFolder();
    saved("node_modules/lakegate/index.js", "exports.PreCommitValidator = class {};", folder);
    const { validators } = await resolve({ plugins: [saved(file, source, folder)] });
    expect(names(validators)).toEqual(["a"]);
    expect(validators[0]).toBeInstanceOf(PreCommitValidator);
  });

  it.each([
    ["ts", `${IMPORT} export ${classNamed("A", "a")}`, 'export * from "./inner.ts";'],
    ["mjs", `${IMPORT} export ${classNamed("A", "a")}`, 'export * from "./inner.mjs";'],
    ["cjs", `${REQUIRE} exports.A = ${classNamed("A", "a")}`, 'module.exports = require("./inner.cjs");'],
  ])("gives the package to a .%s file that the plugin imports", async (extension, inner, entry) => {
    const folder = tempFolder();
    saved(`inner.${extension}`, inner, folder);
    const { validators } = await resolve({ plugins: [saved(`entry.${extension}`, entry, folder)] });
    expect(validators[0]).toBeInstanceOf(PreCommitValidator);
  });

  it("takes instances, plain objects and checks, and passes over base classes", async () => {
    const source = `${IMPORT}
      export { PreCommitValidator };
      export abstract class Base extends PreCommitValidator { ${METHOD} }
      export class Limit extends Base { constructor(n) { super(); this.name = "limit-" + n.toFixed(); } }
      export const limit = new Limit(5);
      export const plain = { name: "plain", ${METHOD} };
      export const rules = singleResult("${COUNT}#0", { name: "rule" });`;
    const plugin = saved("a.ts", source);
    expect(names((await resolve({ plugins: [plugin, plugin] })).validators)).toEqual(["rule", "limit-5", "plain"]);
  });

  it("takes every kind of plain check, and gives them the SQL tools", async () => {
    const source = `import { drift, expect } from "lakegate"; import { sparkName } from "lakegate/sql";
      export const checks = [drift(), expect("named", sparkName("a b") + " > 0")];`;
    const { validators } = await resolve({ plugins: [saved("a.ts", source)] });
    expect(validators).toMatchObject([{ kind: "monitor" }, { predicate: "`a b` > 0" }]);
  });

  it("runs the listed validators and keeps the rest available", async () => {
    const source = `${IMPORT} ${["A", "B", "C"].map((type) => `export ${classNamed(type, `my.${type}-check`)}`).join("\n")}`;
    const settings = { [LIST]: "com.example.A, my.C-check", [`${LIST}.a.threshold`]: 3 };
    const options = await resolve({ plugins: [saved("a.ts", source)], settings });
    expect([names(options.validators), names(options.available)]).toEqual([
      ["my.A-check", "my.C-check"],
      ["my.B-check"],
    ]);
  });

  it.each([
    ["export const x = 1;", /exports no validator/],
    [`export class A { ${METHOD} }`, /A needs a name/],
    [
      `${IMPORT} export class A extends PreCommitValidator { name = "a"; validate() {} }`,
      /A needs a name and validate/,
    ],
    [`${IMPORT} export ${classNamed("A", "a")} export ${classNamed("B", "a")}`, /Two validators are named a/],
    ['throw new Error("boom");', /Cannot load the plugin .*boom/],
    ["export class {", /Cannot load the plugin/],
  ])("refuses %s", async (source, message) => {
    await expect(resolve({ plugins: [saved("a.ts", source)] })).rejects.toThrow(message);
  });

  it("says when there is no such module", async () => {
    await expect(resolve({ plugins: ["./nowhere.ts"] })).rejects.toMatchObject({ kind: "not-found" });
  });
});
