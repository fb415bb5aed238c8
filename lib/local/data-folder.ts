import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";

export interface TableAddress {
  endpoint: string;
  accessKeyId: string;
  tableName: string;
}

/** The small JSON files beside the database. */
interface Records {
  table: { name: string };
  admin: { projectId: string; apiKey: string };
  /** How far the test clock has been moved, and the start that it was given, as written. */
  clock: { aheadMs: number; start?: string };
  /** Present while a server runs, and after one was killed. */
  running: TableAddress;
}

export interface DataFolder {
  path: string;
  databaseDirectory: string;
  create(): void;
  read<Name extends keyof Records>(name: Name): Records[Name] | undefined;
  write<Name extends keyof Records>(name: Name, value: Records[Name]): void;
  remove(name: keyof Records): void;
}

/** Leaves alone a folder that holds someone's files already, as with `--data .`. */
function claimIfEmpty(directory: string): void {
  mkdirSync(directory, { recursive: true });
  if (readdirSync(directory).length > 0) return;
  chmodSync(directory, 0o700);
  writeFileSync(join(directory, ".gitignore"), "*\n", { mode: 0o600 });
}

export function dataFolderAt(directory: string): DataFolder {
  const path = resolve(directory);
  const state = join(path, "duecall-state");
  const fileOf = (name: keyof Records): string => join(state, `${name}.json`);
  return {
    path,
    databaseDirectory: join(state, "database"),
    create: () => {
      try {
        claimIfEmpty(path);
        claimIfEmpty(state);
      } catch (cause) {
        throw new Error(`Cannot use ${path} as the data folder: ${(cause as Error).message}`, { cause });
      }
    },
    read: (name) => (existsSync(fileOf(name)) ? JSON.parse(readFileSync(fileOf(name), "utf8")) : undefined),
    write: (name, value) => {
      // A rename, so that a kill never leaves half a file.
      const draft = `${fileOf(name)}.draft`;
      writeFileSync(draft, JSON.stringify(value), { mode: 0o600 });
      renameSync(draft, fileOf(name));
    },
    remove: (name) => rmSync(fileOf(name), { force: true }),
  };
}
