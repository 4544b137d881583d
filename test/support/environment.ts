import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { describe, it, onTestFinished } from "vitest";

export const projectRoot = resolve(import.meta.dirname, "../..");
export const sharedCases = resolve(projectRoot, "../shared/cases");
/** The Python that `scripts/install-peers` fills with other Delta readers. */
export const peerPython = join(projectRoot, ".peers/python/bin/python");

/** A folder that is removed when the current test ends. */
export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), "lakegate-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A suite that needs something outside the repository. Without it the suite is skipped or, under CI, fails. */
export function describeWith(path, remedy, name, suite) {
  if (existsSync(path)) return describe(name, suite);
  const reason = `${path} is missing: ${remedy}`;
  return it(name, (context) => {
    if (process.env.CI) throw new Error(reason);
    context.skip(reason);
  });
}

export function saved(name, content, folder = tempFolder()) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}
