import type { ReactElement } from "react";
import type { PolicySettings } from "../../../../shared/contract/replies.ts";
import { Fact } from "../ui/page.tsx";
import { flowInWords, limitsInWords, retriesInWords, timeoutInWords } from "./policy-words.ts";

export function PolicyFacts({ policy }: { policy: PolicySettings }): ReactElement {
  return (
    <dl className="facts inset">
      <Fact name="Tag">{policy.tag}</Fact>
      <Fact name="Limits">{limitsInWords(policy).join(", ") || "None"}</Fact>
      <Fact name="Timeout">{timeoutInWords(policy)}</Fact>
      <Fact name="Retries">{retriesInWords(policy)}</Fact>
      <Fact name="Flow">{flowInWords(policy) || null}</Fact>
    </dl>
  );
}
