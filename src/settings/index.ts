/** Turns Hudi's settings and plugin modules into a table's options. */

import type { TableOptions } from "../table/options.ts";
import { readSettingsFile } from "./file.ts";
import { loadPlugins } from "./plugins.ts";
import { Settings } from "./settings.ts";
import { tableOptions } from "./table-keys.ts";
import { reviewUnreadKeys } from "./unread-keys.ts";
import { validatorOptions } from "./validator-keys.ts";

export interface SettingsSources {
  /** A `.properties`, `.json` or `.yaml` file. */
  readonly config?: string | undefined;
  /** These win over the file's. */
  readonly settings?: Readonly<Record<string, string | number | boolean>> | undefined;
  /** Files or npm packages that export validators. Loading one runs its code. */
  readonly plugins?: readonly string[] | undefined;
  /** Told of settings that are ignored or work differently here. The default is `process.emitWarning`. */
  readonly onNotice?: ((message: string) => void) | undefined;
}

/** Options for `Table.create`, `open` or `openOrCreate`. Every fault in the settings is found here, before any write. */
export async function resolveOptions(sources: SettingsSources = {}): Promise<TableOptions> {
  const { config, plugins = [], onNotice = (message) => process.emitWarning(message, "LakegateNotice") } = sources;
  const fromFile = config === undefined ? [] : await readSettingsFile(config);
  const settings = new Settings([...fromFile, ...Object.entries(sources.settings ?? {})], onNotice);

  const table = tableOptions(settings);
  const resolveValidators = validatorOptions(settings);
  // A misspelt key explains a missing one, so it is reported first.
  reviewUnreadKeys(settings, plugins.length > 0);
  return { ...table, ...resolveValidators(await loadPlugins(plugins)), settings: settings.toObject() };
}
