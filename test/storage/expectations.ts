import { expect } from "vitest";
import { signatureOf } from "../credentials/rig.ts";
import type { World } from "../support/world.ts";

/** Each sample has a credential and a signing secret by tag, and an OAuth 2 token that is still good. */
export function expectCredentialsSent(world: World, secret: string) {
  const [keyed] = world.target.arrivalsAt("/keyed");
  expect(keyed.headers).toMatchObject({
    "x-key": "stored-key",
    "webhook-signature": signatureOf(secret, keyed),
  });
  expect(world.target.arrivalsAt("/api")[0].headers.authorization).toBe("Bearer AccessToken1");
}
