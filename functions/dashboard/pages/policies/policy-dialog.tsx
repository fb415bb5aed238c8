import { type ReactElement, useState } from "react";
import type { TagPolicy } from "../../../../shared/contract/replies.ts";
import { Confirm } from "../ui/dialog.tsx";
import { Notice } from "../ui/states.tsx";
import { draftOf, settingsOf } from "./policy-draft.ts";
import { PolicyFacts } from "./policy-facts.tsx";
import { PolicyFields } from "./policy-fields.tsx";
import { addPolicy, deletePolicy, editPolicy } from "./policy-writes.tsx";

/** Without a policy, it adds one. */
export function PolicyDialog({ policy, onClose }: { policy?: TagPolicy; onClose(): void }): ReactElement {
  const [draft, setDraft] = useState(draftOf(policy ?? {}));
  async function save(): Promise<void> {
    await (policy ? editPolicy(policy, settingsOf(draft, policy)) : addPolicy(settingsOf(draft)));
  }
  return (
    <Confirm
      title={policy ? "Edit policy" : "Add policy"}
      wide
      backLabel="Discard"
      confirmLabel="Save policy"
      onConfirm={save}
      onClose={onClose}
    >
      {policy && draft.tag.trim() !== policy.tag && (
        <Notice tone="warning">
          Triggers tagged {policy.tag} lose these settings, and any that wait for its limits are sent. If it
          is paused or has a rate of 0, it stays paused.
        </Notice>
      )}
      <PolicyFields draft={draft} onChange={(changes) => setDraft({ ...draft, ...changes })} />
    </Confirm>
  );
}

export function DeletePolicyDialog({
  policy,
  onClose,
}: {
  policy: TagPolicy;
  onClose(): void;
}): ReactElement {
  return (
    <Confirm
      title={`Delete the policy for ${policy.tag}?`}
      confirmLabel="Delete policy"
      danger
      onConfirm={() => deletePolicy(policy)}
      onClose={onClose}
    >
      <p>Triggers that wait only on its limits are all sent at once. A pause on the tag stays.</p>
      <PolicyFacts policy={policy} />
    </Confirm>
  );
}
