import { type ReactElement, useState } from "react";
import { type FieldProps, SelectField, TextField } from "../ui/fields.tsx";
import type { TextEntry, TextName } from "./field-texts.ts";

/** The fields that most triggers have. The others are folded away, with the table's descriptions. */
const COMMON_HINTS: Partial<Record<TextName, string>> = {
  title: "A label for people.",
  tags: "Separated by commas.",
  customKey: "Replaces a pending trigger with this key.",
  expiresAt: "Here, now is the scheduled time, as in now | add 1h",
  callbackUrl: "Told when the trigger completes or expires.",
  weights: "What it counts in a tag's throughput, as in llm=4000",
};

type Binding = FieldProps & { placeholder?: string };

function TableField({
  entry: [name, field],
  placeholder,
  ...props
}: Binding & { entry: TextEntry }): ReactElement {
  const hint = COMMON_HINTS[name] ?? field.description.replaceAll("`", "");
  const isFlag = field.placeholder === undefined;
  if (!isFlag && !field.choices) {
    const example = name in COMMON_HINTS || !field.example ? undefined : `Such as ${field.example}`;
    return <TextField hint={hint} placeholder={placeholder ?? example} {...props} />;
  }
  const choices = (field.choices ?? [])
    .filter((choice) => choice !== field.default)
    .map((choice) => [choice, choice]);
  const options = isFlag
    ? { "": "No", true: "Yes" }
    : { "": String(field.default ?? "Not set"), ...Object.fromEntries(choices) };
  return <SelectField<string> hint={hint} options={options} {...props} />;
}

export function TableFields({
  fields,
  bind,
}: {
  fields: TextEntry[];
  bind(name: TextName): Binding;
}): ReactElement {
  const common = Object.keys(COMMON_HINTS).flatMap((wanted) => fields.filter(([name]) => name === wanted));
  const others = fields.filter(([name]) => !(name in COMMON_HINTS));
  const [isOpen, setOpen] = useState(others.some(([name]) => bind(name).value !== ""));
  const grid = (entries: TextEntry[]): ReactElement => (
    <div className="field-grid">
      {entries.map((entry) => (
        <TableField key={entry[0]} entry={entry} {...bind(entry[0])} />
      ))}
    </div>
  );
  return (
    <>
      {grid(common)}
      {others.length > 0 && (
        <details
          open={isOpen || others.some(([name]) => bind(name).error)}
          onToggle={(event) => setOpen(event.currentTarget.open)}
        >
          <summary>More settings</summary>
          {grid(others)}
        </details>
      )}
    </>
  );
}
