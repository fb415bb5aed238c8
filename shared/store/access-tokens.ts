import type { TokenState } from "../model/access-token.ts";
import { HOUR_MS } from "../rules/durations.ts";
import type { Services } from "../runtime/services.ts";
import { type Key, readRecord, saveRecord, ttlAt } from "./items.ts";
import { remover } from "./records.ts";

/** `revision` is that of the credential. */
export interface TokenName {
  projectId: string;
  revision: string;
}

const keyOf = ({ projectId, revision }: TokenName): Key<TokenState> => ({
  pk: `VT#${projectId}`,
  sk: revision,
});

export async function readTokenState(services: Services, name: TokenName): Promise<TokenState> {
  return (await readRecord(services, keyOf(name))) ?? { refusals: 0 };
}

/** Throws `LostRace`. */
export function saveTokenState(services: Services, name: TokenName, state: TokenState): Promise<TokenState> {
  const ttl = ttlAt((state.token?.usableUntil ?? services.clock.now()) + HOUR_MS);
  return saveRecord(services, keyOf(name), state, { ttl });
}

export const deleteTokenState = remover(keyOf);
