/** Loaded only once a folder is known to hold a Hudi table. */

export { hudiDataset } from "./scan.ts";
export { type HudiTable, readHudiTable } from "./table.ts";
