const KIB = 1024;
const MIB = 1024 * KIB;

export const MAX_BODY_BYTES = MIB;
export const MAX_FORWARDED_HEADER_BYTES = 16 * KIB;
/** Of a heartbeat's `progress`, as JSON. */
export const MAX_PROGRESS_BYTES = KIB;

export const MAX_ITEMS = 1_000;
/** The whole JSON body of `/bulk` or `/declare`. */
export const MAX_BATCH_BYTES = 4 * MIB;

export const DEFAULT_PAGE_SIZE = 50;
export const MAX_PAGE_SIZE = 200;
