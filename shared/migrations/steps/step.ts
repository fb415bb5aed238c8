/** One change to the shape or meaning of what is stored. It is pure, and declares the old shape itself. */
export interface Step {
  /** The format that it leads to. It is applied to whatever is of an earlier one. */
  format: number;
  /** The start of the item's partition key up to the first `#`, such as `T`; or `wake-up`. */
  kind: string;
  /** The partition keys of other items that `up` needs. Only `readRecords` provides them. */
  alsoReads?(old: object): string[];
  up(old: object, context: StepContext): object;
  /**
   * Undoes `up`, for a trigger or gate that an earlier release's executor must still report to. That executor keeps
   * the fields that it doesn't know, so `up` must keep them too, and only what it reads needs undoing.
   */
  down?(current: object): object;
}

export interface StepContext {
  sortKey: string;
  /** The records that `alsoReads` named, by partition key. */
  others: Record<string, object | undefined>;
}
