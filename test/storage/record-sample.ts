/** Run once for each new format, as it is released: `npx tsx test/storage/record-sample.ts`. It overwrites nothing. */
import { STORAGE_FORMAT } from "../../shared/migrations/steps/apply-steps.ts";
import { makeSample } from "./make-sample.ts";
import { sampleFile, writeSample } from "./sample.ts";

writeSample(sampleFile(STORAGE_FORMAT), await makeSample());
