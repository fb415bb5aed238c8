import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { digestOf } from "./items.ts";

/** A place in a file: after `rows` rows, whose digest is `digest`. */
export interface Position {
  rows: number;
  digest: string;
}

/** How far one file's import into one project has come. It holds nothing of the rows but digests. */
export interface Checkpoint {
  /** Part of each idempotency key. Empty for a file's first import, so that any machine derives the same keys. */
  salt: string;
  stored: Position;
  /** The end of a batch that was sent, and that the API has neither confirmed nor refused. */
  inDoubt?: Position & { sentAt: number };
  isFinished: boolean;
  /** The fingerprints of the first rows, which tell a new file under an old name from an edited one. */
  sample: string[];
  /** Among the stored rows. */
  skipped: number;
  firstSkippedLine?: number;
  replaced: number;
  unchanged?: number;
}

export function newCheckpoint(salt: string): Checkpoint {
  return { salt, stored: { rows: 0, digest: "" }, isFinished: false, sample: [], skipped: 0, replaced: 0 };
}

export function checkpointPath(projectId: string, file: string): string {
  const stateHome = process.env.XDG_STATE_HOME || join(homedir(), ".local", "state");
  return join(stateHome, "duecall", "imports", `${digestOf(`${projectId} ${realpathSync(file)}`)}.json`);
}

export function loadCheckpoint(path: string): Checkpoint | undefined {
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
}

export function saveCheckpoint(path: string, checkpoint: Checkpoint): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, JSON.stringify(checkpoint), { flush: true });
  renameSync(draft, path);
}
