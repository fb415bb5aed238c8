type Entries = { id: string }[];

/**
 * A configuration's content is a blob, which has no format, so this is applied to every one. Release 0.1 had no
 * pauses, and before 0.3 nothing had a version.
 */
export function contentInCurrentShape<T extends { policies: Entries; pauses?: Entries }>(stored: T): T {
  const versioned = (entries: Entries = []) => entries.map((entry) => ({ version: entry.id, ...entry }));
  return {
    signingSecrets: [],
    ...stored,
    policies: versioned(stored.policies),
    pauses: versioned(stored.pauses),
  };
}
