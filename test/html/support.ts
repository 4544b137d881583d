import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { runInNewContext } from "node:vm";

/** A site as its page sees it, and all the text of its data. */
export function siteOf(files) {
  const read = (name) => {
    const currentScript = {};
    runInNewContext(files.get(name), { document: { currentScript } });
    return JSON.parse(currentScript.json);
  };
  const index = read(/data-index="([^"]+)"/.exec(files.get("index.html"))[1]);
  const shards = index.shards.map(read);
  const load = ([shard, place]) => shards[shard][place];
  const resultOf = (attempt, name) =>
    load(attempt.detail).results.find(({ check }) => index.checks[check].name === name);
  return { index, load, resultOf, text: JSON.stringify([index, shards]) };
}

export function readSite(path) {
  const assets = readdirSync(join(dirname(path), "lakegate-report")).map((name) => `lakegate-report/${name}`);
  return siteOf(
    new Map(["index.html", ...assets].map((name) => [name, readFileSync(join(dirname(path), name), "utf8")])),
  );
}

export const rejection = (write) =>
  write.then(
    () => Promise.reject(new Error("The write was accepted.")),
    (error) => (error.kind === "rejected" ? error : Promise.reject(error)),
  );
