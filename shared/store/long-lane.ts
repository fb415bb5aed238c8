import type { Versioned } from "../model/stored.ts";
import { soleRecord } from "./records.ts";

/** Says that a Fargate task is starting or is reading the long lane's queue, so that no other need be started. */
export interface LongLaneLease extends Versioned {
  holder: string;
  until: number;
}

const lease = soleRecord<LongLaneLease>("long-lane", () => ({ holder: "", until: 0 }));
export const { read: readLongLaneLease, save: saveLongLaneLease } = lease;
