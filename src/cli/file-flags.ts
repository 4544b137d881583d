import { type Command, Option } from "commander";
import { FILE_FORMATS, type FileOptions } from "../dataset/files/options.ts";
import { repeated, wholeNumber } from "./flags.ts";

/** `--format` is taken: it names what `query` prints. */
export interface FileFlags extends Omit<FileOptions, "format"> {
  readonly inputFormat?: FileOptions["format"];
}

export function addFileFlags(command: Command): void {
  command
    .optionsGroup("Reading files:")
    .addOption(new Option("--input-format <format>", "default: by each file's extension").choices(FILE_FORMATS))
    .option("--delimiter <character>", "default: the comma, semicolon, tab or bar that the header uses")
    .option("--encoding <name>", "such as windows-1252 or utf-16le (default: utf-8)")
    .option("--skip-rows <n>", "lines above the header", wholeNumber(0))
    .addOption(new Option("--date-order <order>", "how to read 01/02/2026").choices(["dmy", "mdy"]))
    .addOption(new Option("--decimal-separator <mark>", "also allows thousands separators").choices([".", ","]))
    .option("--null-text <text>", "a cell that means NULL, beside the empty one (repeatable)", repeated)
    .option("--keep-empty-rows", "read a CSV row of only empty cells as a row of NULLs");
}

export function fileOptions(flags: FileFlags): FileOptions {
  const { inputFormat, delimiter, encoding, skipRows, dateOrder, decimalSeparator, nullText, keepEmptyRows } = flags;
  return { format: inputFormat, delimiter, encoding, skipRows, dateOrder, decimalSeparator, nullText, keepEmptyRows };
}
