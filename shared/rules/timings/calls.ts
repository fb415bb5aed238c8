import { API_TIMEOUT_SECONDS } from "../../topology.ts";
import { SECOND_MS } from "../durations.ts";

/** No call to the API runs longer. */
export const LONGEST_CALL_MS = (API_TIMEOUT_SECONDS + 1) * SECOND_MS;
