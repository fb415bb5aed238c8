import { type ReactElement, useState } from "react";
import type { Credential } from "../../../../shared/contract/secrets.ts";
import {
  CREDENTIAL_KIND_LIST,
  CREDENTIAL_KINDS,
  type CredentialForm,
  type CredentialType,
} from "../../../../shared/rules/credential-kinds.ts";
import { api } from "../api/client.ts";
import { headersIn } from "../text/header-lines.ts";
import { Objection } from "../ui/action.ts";
import { Confirm } from "../ui/dialog.tsx";
import { Segments, TextArea, TextField } from "../ui/fields.tsx";
import { Fact } from "../ui/page.tsx";
import { When } from "../ui/time.tsx";
import { toast } from "../ui/toast.tsx";

/** By field. A kind with no fields has its header lines under `headers`. */
type Texts = Record<string, string>;

const TYPE_LABELS = Object.fromEntries(
  CREDENTIAL_KIND_LIST.map(([type, { label }]) => [type, label]),
) as Record<CredentialType, string>;

const formOf = (type: CredentialType): CredentialForm => CREDENTIAL_KINDS[type];

/** Only what was typed. */
function valuesOf(type: CredentialType, texts: Texts): Record<string, string> {
  const { fields } = formOf(type);
  if (!fields) return headersIn(texts.headers ?? "");
  return Object.fromEntries(
    Object.keys(fields).flatMap((name) => (texts[name]?.trim() ? [[name, texts[name]]] : [])),
  );
}

interface ValueFieldsProps {
  type: CredentialType;
  /** Then an empty field keeps its value. */
  isChange?: boolean;
  texts: Texts;
  onChange(texts: Texts): void;
}

function ValueFields({ type, isChange, texts, onChange }: ValueFieldsProps): ReactElement {
  const { fields } = formOf(type);
  const bind = (name: string): { value: string; onChange(value: string): void } => ({
    value: texts[name] ?? "",
    onChange: (value) => onChange({ ...texts, [name]: value }),
  });
  if (!fields) {
    const hint = `One on each line.${isChange ? " Those that you leave out are kept, and one with no value is removed." : ""}`;
    return (
      <TextArea
        label="Headers"
        rows={3}
        placeholder="Authorization: Bearer …"
        hint={hint}
        required
        {...bind("headers")}
      />
    );
  }
  return (
    <div className="field-grid">
      {Object.entries(fields).map(([name, { label, description, isOptional, isSecret }]) => (
        <TextField
          key={name}
          label={label}
          hint={description.replaceAll("`", "")}
          placeholder={isChange ? "Unchanged" : isOptional && "None"}
          required={!isChange && !isOptional}
          {...(isSecret && { type: "password", autoComplete: "new-password" })}
          {...bind(name)}
        />
      ))}
    </div>
  );
}

function CredentialFacts({ credential }: { credential: Credential }): ReactElement {
  const { urlPrefix, tag, type, headerNames, updatedAt } = credential;
  return (
    <dl className="facts inset">
      <Fact name="Prefix">{urlPrefix}</Fact>
      <Fact name="For the tag">{tag}</Fact>
      <Fact name="Adds">
        {TYPE_LABELS[type]}: {headerNames.join(", ")}
      </Fact>
      <Fact name="Changed">{updatedAt && <When at={updatedAt} />}</Fact>
    </dl>
  );
}

async function findCredential(urlPrefix: string, tag: string | null): Promise<Credential | undefined> {
  const plain = (prefix: string): string => (URL.parse(prefix)?.href ?? prefix).replace(/\/+$/, "");
  for await (const credential of api().credentials.list({ tag: tag ?? undefined }))
    if (credential.tag === tag && plain(credential.urlPrefix) === plain(urlPrefix)) return credential;
  return undefined;
}

export function SetCredentialDialog({ onClose }: { onClose(): void }): ReactElement {
  const [urlPrefix, setUrlPrefix] = useState("");
  const [typedTag, setTag] = useState("");
  const [type, setType] = useState<CredentialType>("headers");
  const [texts, setTexts] = useState<Texts>({});
  const tag = typedTag.trim() || null;

  async function put(): Promise<void> {
    await api().credentials.put({ urlPrefix, tag, [type]: valuesOf(type, texts) });
    toast("Credential saved.");
  }

  async function save(): Promise<void> {
    const current = await findCredential(urlPrefix, tag);
    if (!current) return put();
    throw new Objection({
      title: "Replace this credential whole?",
      details: (
        <>
          <CredentialFacts credential={current} />
          <p>None of its values would be kept. To change only some, press Replace on its row.</p>
        </>
      ),
      confirmLabel: "Replace it whole",
      proceed: put,
    });
  }

  return (
    <Confirm title="Set a credential" wide confirmLabel="Save credential" onConfirm={save} onClose={onClose}>
      <div className="field-row">
        <TextField
          label="URL prefix"
          inputMode="url"
          placeholder="https://api.example.com"
          required
          value={urlPrefix}
          onChange={setUrlPrefix}
        />
        <TextField label="Tag" placeholder="Any tag" value={typedTag} onChange={setTag} />
      </div>
      <Segments label="Type" options={TYPE_LABELS} value={type} onChange={setType} />
      <ValueFields type={type} texts={texts} onChange={setTexts} />
      <small>{formOf(type).description.replaceAll("`", "")} Its values are never shown again.</small>
    </Confirm>
  );
}

/** Goes by the credential's id, so it needs neither its prefix, which may be masked, nor its other values. */
export function ReplaceCredentialDialog({
  credential,
  onClose,
}: {
  credential: Credential;
  onClose(): void;
}): ReactElement {
  const { id, type } = credential;
  const [texts, setTexts] = useState<Texts>({});
  async function save(): Promise<void> {
    const changes = Object.entries(valuesOf(type, texts)).map(([name, value]) => [name, value || null]);
    if (changes.length === 0) throw new Error("Give a new value for at least one field.");
    await api().credentials.update(id, { [type]: Object.fromEntries(changes) });
    toast("Credential saved.");
  }
  return (
    <Confirm
      title="Replace a credential's values"
      wide
      confirmLabel="Save credential"
      onConfirm={save}
      onClose={onClose}
    >
      <CredentialFacts credential={credential} />
      <ValueFields type={type} isChange texts={texts} onChange={setTexts} />
    </Confirm>
  );
}
