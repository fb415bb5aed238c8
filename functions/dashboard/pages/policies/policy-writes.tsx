import type { PolicyChange } from "../../../../shared/client/types.ts";
import type { PolicySettings, TagPolicy } from "../../../../shared/contract/replies.ts";
import { api, isRefusal } from "../api/client.ts";
import { tookEffect, unchangedSince } from "../api/writes.ts";
import { readPause } from "../pauses/pause-dialogs.tsx";
import { FIELD_LABELS } from "../text/problems.ts";
import { Objection } from "../ui/action.ts";
import { Clash } from "../ui/clash.tsx";
import { toast } from "../ui/toast.tsx";
import { changesBetween, mergeEdits } from "./policy-changes.ts";
import { PolicyFacts } from "./policy-facts.tsx";
import { hasRateOfZero, settingInWords } from "./policy-words.ts";

/** Each write is on condition that the policy is as it was last read, and otherwise starts again from there. */

const RENAME_NOTE = "Its policy had a rate of 0, and was renamed";

/** It may have been renamed meanwhile. */
async function readAgain({ id, tag }: TagPolicy): Promise<TagPolicy | undefined> {
  const underItsTag = await api().policies.find(tag);
  if (underItsTag?.id === id) return underItsTag;
  for await (const policy of api().policies.list()) if (policy.id === id) return policy;
  return undefined;
}

function objectionTo(
  policy: TagPolicy,
  title: string,
  text: string,
  confirmLabel: string,
  proceed: () => Promise<void>,
): Objection {
  const details = (
    <>
      <p>{text}</p>
      <PolicyFacts policy={policy} />
    </>
  );
  return new Objection({ title, details, confirmLabel, proceed });
}

/** Replaces no policy but `seen`. */
export async function addPolicy(settings: PolicySettings, seen?: TagPolicy): Promise<void> {
  if (!(await tookEffect(api().policies.put(settings, unchangedSince(seen))))) {
    const current = await api().policies.find(settings.tag);
    if (!current) return addPolicy(settings);
    if (Object.keys(changesBetween(current, settings)).length > 0)
      throw objectionTo(
        current,
        `Replace the policy for ${current.tag}?`,
        "This tag already has a policy. None of its settings would be kept:",
        "Replace policy",
        () => addPolicy(settings, current),
      );
  }
  toast(`Saved the policy for ${settings.tag}.`);
}

/** A rate of 0 leaves with its policy's name, so the old tag gets a pause before its backlog could go. */
async function renameStopped(policy: TagPolicy, update: () => Promise<boolean>): Promise<boolean> {
  await tookEffect(api().pauses.put({ tag: policy.tag, note: RENAME_NOTE }, unchangedSince(undefined)));
  async function takePauseBack(): Promise<void> {
    const pause = await readPause(policy.tag);
    if (pause?.note === RENAME_NOTE && (await api().policies.find(policy.tag)))
      await tookEffect(api().pauses.delete(pause.id, unchangedSince(pause)));
  }
  const isRenamed = await update().catch(async (error) => {
    // With no reply, the rename may yet take effect.
    if (isRefusal(error)) await takePauseBack();
    throw error;
  });
  if (!isRenamed) await takePauseBack();
  return isRenamed;
}

async function updatePolicy(policy: TagPolicy, change: PolicyChange): Promise<boolean> {
  if (Object.keys(change).length === 0) return true;
  const update = (): Promise<boolean> =>
    tookEffect(api().policies.update(policy.id, change, unchangedSince(policy)));
  return change.tag !== undefined && hasRateOfZero(policy) ? renameStopped(policy, update) : update();
}

/** `overruled` is the reading that the user has agreed to overwrite. */
export async function editPolicy(
  opened: TagPolicy,
  mine: PolicySettings,
  overruled?: TagPolicy,
): Promise<void> {
  const current = await readAgain(opened);
  if (!current) throw new Error("Someone has deleted this policy since you opened it.");
  const { change, conflicts } = mergeEdits(opened, mine, current);
  if (conflicts.length > 0 && current.version !== overruled?.version) {
    const rows = conflicts.map((name) => ({
      name: FIELD_LABELS[name],
      theirs: settingInWords(name, current[name]),
      yours: settingInWords(name, mine[name]),
    }));
    throw new Objection({
      title: "Someone else has changed this policy",
      details: (
        <>
          <p>You have both changed: {rows.map(({ name }) => name).join(", ")}. </p>
          <Clash rows={rows} />
          <p>The policy now reads:</p>
          <PolicyFacts policy={current} />
          {(change.tag ?? current.tag) !== mine.tag && <p>It would keep their name, {current.tag}.</p>}
        </>
      ),
      confirmLabel: "Overwrite their change",
      proceed: () => editPolicy(opened, mine, current),
    });
  }
  if (!(await updatePolicy(current, change))) return editPolicy(opened, mine);
  toast(`Saved the policy for ${change.tag ?? current.tag}.`);
}

export async function deletePolicy(seen: TagPolicy): Promise<void> {
  const isDeleted = await tookEffect(api().policies.delete(seen.id, unchangedSince(seen)));
  const current = isDeleted ? undefined : await readAgain(seen);
  if (current)
    throw objectionTo(
      current,
      "Someone else has changed this policy",
      "It was not deleted, and now reads:",
      "Delete it anyway",
      () => deletePolicy(current),
    );
  toast(`Deleted the policy for ${seen.tag}.`);
}
