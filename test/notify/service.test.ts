import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, it, onTestFinished } from "vitest";
import { Table } from "../../src/index.ts";
import { example } from "../cli/support.ts";
import { projectRoot, tempFolder } from "../support/environment.ts";
import { rowsOf } from "../support/tables.ts";
import { hook } from "./support.ts";

it("the example service upserts, answers 422 with the report, and finishes its work on SIGTERM", async () => {
  const source = example("service/service.ts");
  expect(readFileSync(source, "utf8").split("\n").length).toBeLessThan(100);
  const [location, slack] = [join(tempFolder(), "people"), await hook(200)];
  const child = spawn(process.execPath, ["--import", "tsx", source, location, "0"], {
    cwd: projectRoot,
    env: { ...process.env, SLACK_WEBHOOK: slack.url },
    stdio: ["ignore", "pipe", "ignore"],
  });
  onTestFinished(() => child.kill("SIGKILL"));
  const exited = once(child, "exit");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const lineWith = async (start) => {
    const { value } = await lines.next();
    return value.startsWith(start) ? value : lineWith(start);
  };
  const url = `${(await lineWith("listening")).split(" ").at(-1)}/people`;
  const post = async (rows, headers = {}) => {
    const response = await fetch(url, { method: "POST", body: JSON.stringify(rows), headers });
    return [response.status, await response.json()];
  };

  const ada = [[{ id: 1, name: "Ada", age: 36 }], { "idempotency-key": "a" }];
  expect(await post(...ada)).toMatchObject([200, { outcome: "committed", rows: { inserted: 1 } }]);
  expect(await post(...ada)).toMatchObject([200, { outcome: "duplicate" }]);
  expect(await post([{ id: 2, age: 3 }])).toMatchObject([
    422,
    { checks: [{ name: "has_name", status: "failed" }, {}] },
  ]);
  expect(await post({ id: 2 })).toMatchObject([400, {}]);
  expect(await post([{ id: "two", name: "Bo", age: 3 }])).toMatchObject([400, {}]);

  const body = JSON.stringify([{ id: 3, name: "Cy", age: 50 }]);
  const late = request(url, { method: "POST", headers: { "content-length": body.length, expect: "100-continue" } });
  await once(late, "continue");
  child.kill("SIGTERM");
  await lineWith("stopping");
  const [response] = await once(late.end(body), "response");
  expect(response.resume().statusCode).toBe(200);
  expect(await exited).toEqual([0, null]);
  expect((await rowsOf(await Table.open(location))).map(({ name }) => name)).toEqual(["Ada", "Cy"]);
  expect(slack.bodies()[0].text).toContain("has_name");
});
