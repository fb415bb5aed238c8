import { type ReactElement, useState } from "react";
import { TIME_UNIT_LABELS } from "../text/quantities.ts";
import { SelectField, TextField } from "../ui/fields.tsx";

const OTHER = "other";

const LENGTH_LABELS = {
  "": "Until resumed",
  "15m": "15 minutes",
  "1h": "1 hour",
  "4h": "4 hours",
  "24h": "24 hours",
  "7d": "7 days",
  [OTHER]: "Another length…",
};

/** The fields that ask how long a pause lasts, and the `until` that they stand for. */
export function usePauseLength(): { until: string | undefined; fields: ReactElement } {
  const [choice, setChoice] = useState("");
  const [amount, setAmount] = useState("10");
  const [unit, setUnit] = useState("m");
  const length = choice === OTHER ? `${Number(amount)}${unit}` : choice;
  return {
    until: length === "" ? undefined : `now | add ${length}`,
    fields: (
      <>
        <SelectField<string> label="For" options={LENGTH_LABELS} value={choice} onChange={setChoice} />
        {choice === OTHER && (
          <div className="field-row">
            <TextField label="Length" type="number" min={1} required value={amount} onChange={setAmount} />
            <SelectField<string> label="Unit" options={TIME_UNIT_LABELS} value={unit} onChange={setUnit} />
          </div>
        )}
      </>
    ),
  };
}
