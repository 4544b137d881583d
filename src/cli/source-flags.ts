/** The flags of a command that reads rows from anywhere: how to read them, and what to run on. */

import type { Command } from "commander";
import { addClusterFlag, type ClusterFlag } from "./cluster-flag.ts";
import { addDatabaseFlags, type DatabaseFlags } from "./database-flags.ts";
import { addFileFlags, type FileFlags } from "./file-flags.ts";
import { addEngineFlags, type EngineFlags } from "./flags.ts";
import { addStoreFlags, type StoreFlags } from "./store-flags.ts";

export interface SourceFlags extends FileFlags, DatabaseFlags, StoreFlags, EngineFlags, ClusterFlag {}

export function addSourceFlags(command: Command): void {
  for (const add of [addFileFlags, addDatabaseFlags, addStoreFlags, addEngineFlags, addClusterFlag]) add(command);
}
