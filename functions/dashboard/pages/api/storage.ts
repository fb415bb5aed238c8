import { IS_PORTAL } from "./addresses.ts";

type Storage = Pick<globalThis.Storage, "getItem" | "setItem" | "removeItem">;

/** The portal must not come by the dashboard's key, and in a frame a browser may refuse it any storage. */
const NONE: Storage = { getItem: () => null, setItem() {}, removeItem() {} };

export const tabStorage: Storage = IS_PORTAL ? NONE : sessionStorage;
export const deviceStorage: Storage = IS_PORTAL ? NONE : localStorage;
