import { type Dataset, PreCommitValidator } from "lakegate";

/** Load it with `--plugin examples/no-mass-delete.ts`. */
export class NoMassDelete extends PreCommitValidator {
  readonly name = "no-mass-delete";

  async validateRecordsBeforeAndAfter(before: Dataset, after: Dataset): Promise<void> {
    const [had, left] = await Promise.all([before.count(), after.count()]);
    if (left < had / 2) throw new Error(`only ${left} of ${had} rows would be left`);
  }
}
